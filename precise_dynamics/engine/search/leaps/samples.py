"""The points of a leap that plots use. They are not proved."""

from collections.abc import Sequence

import numpy as np
from flint import arb

from precise_dynamics.engine.arithmetics.record import Record, round_numbers
from precise_dynamics.engine.checker import Stretch
from precise_dynamics.engine.programs import stepping
from precise_dynamics.engine.programs.arithmetic import Arithmetic
from precise_dynamics.engine.programs.values import Value

# A plot needs a few points to show a leap's bend, and one in every such part of the whole run.
_SAMPLES, _SAMPLES_PER_RUN = 8, 2000


def sample_leap(
    stretch: Stretch, balls: Arithmetic, sampled: Sequence[Value], record: Record, horizon: int
) -> None:
    """Record evenly spaced rounds, and close in on each peak and trough of the first value."""
    leap, system = stretch.end.leap, stretch.end.system
    assert leap is not None
    first, last = stretch.first, stretch.end.t - 1
    count = max(_SAMPLES, _SAMPLES_PER_RUN * (last - first) // horizon)
    even = {first + (last - first) * index // count for index in range(count + 1)}
    leads: dict[int, arb] = {}

    def lead(t: int) -> arb:
        if t not in leads:
            leads[t] = leap.value(sampled[0], t)
        return leads[t]

    with balls.active():
        rounds = sorted(even | {min(first + 1, last), max(last - 1, first)})
        values = list(map(lead, rounds))
        for index in range(1, len(rounds) - 1):
            before, here, after = values[index - 1 : index + 2]
            for sign in (1, -1):
                if sign * before < sign * here and not sign * here < sign * after:
                    low, high = rounds[index - 1], rounds[index + 1]
                    while high - low > 1:
                        middle = (low + high) // 2
                        is_rising = sign * lead(middle + 1).mid() > sign * lead(middle).mid()
                        low, high = (middle, high) if is_rising else (low, middle)
        rounds, rows = sorted(leads), []
        # A least value is followed through the samples alone: a proof for each would be slow.
        tallies = leap.numbers(first)[system.dimension :]
        kinds = [tally.kind for tally in system.tallies for _ in range(tally.term.size or 1)]
        updated = [tally.updated for tally in system.tallies]
        for t in rounds:
            for index, kind in enumerate(kinds):
                tallies[index] = leap.tally(index, t) if kind == "sum" else tallies[index]
            numbers = [*leap.flowpipe.state(t), *tallies]
            row = stepping.evaluate(balls, system, t, numbers, [*updated, *sampled])
            tallies = row[: len(kinds)]
            rows.append(list(map(float, row[len(kinds) :])))
    record.add_samples(round_numbers(rounds), np.array(rows))
