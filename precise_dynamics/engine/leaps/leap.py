"""A proved leap: the state in any of its rounds, and the first one that meets a watch."""

from dataclasses import dataclass

import numpy as np
from flint import arb

from precise_dynamics.checker.balls import RealBalls
from precise_dynamics.engine.dynamics import Dynamics, Watch
from precise_dynamics.engine.leaps.fit import Fit
from precise_dynamics.engine.record import Record, round_numbers
from precise_dynamics.engine.walker import Checkpoint, is_met
from precise_dynamics.errors import Undecided

_MAX_SEARCH = 20_000
_SAMPLES = 8
# A plot needs a point in every such part of the run, however long one leap is.
_SAMPLES_PER_RUN = 2000


@dataclass(frozen=True)
class Leap:
    """In the rounds from `origin` to `end`, the true state is within `error` of the curve."""

    dynamics: Dynamics
    balls: RealBalls
    fit: Fit
    error: list[arb]
    origin: int
    end: int

    def enclose(self, first: int, last: int) -> list[arb]:
        """Enclose the states of all rounds from first to last."""
        values = self.fit.curve.over(first - self.origin, last - self.origin)
        return [value + error for value, error in zip(values, self.error, strict=True)]

    def checkpoint(self, t: int) -> Checkpoint:
        with self.balls.active():
            return Checkpoint(t, self.enclose(t, t), self)

    def cross(
        self, t: int, stop: int, watch: Watch | None, record: Record | None
    ) -> tuple[int, bool]:
        """Go from t towards `stop`. Return the round reached, and whether it meets the watch."""
        reached = min(stop, self.end)
        found = self._first(watch, t, reached - 1) if watch else None
        reached = reached if found is None else found
        if record is not None and reached > t:
            self._sample(
                t, reached - 1, record, max(_SAMPLES, _SAMPLES_PER_RUN * (reached - t) // stop)
            )
        return reached, found is not None

    def _first(self, watch: Watch, first: int, last: int) -> int | None:
        """Bisect, earliest part first. Drop a part only if its whole range fails the watch."""
        quantity = self.balls.compile(self.dynamics.evaluation(watch.quantity))
        pending = [(first, last)]
        for _ in range(_MAX_SEARCH + 4 * last.bit_length()):
            if not pending:
                return None
            low, high = pending.pop()
            try:
                if is_met(self.balls, watch, quantity(self.enclose(low, high))[0][0]):
                    return low
            except Undecided:
                if low == high:
                    raise
                middle = (low + high) // 2
                pending += [(middle + 1, high), (low, middle)]
        raise Undecided("a watched quantity stays too near its threshold")

    def _sample(self, first: int, last: int, record: Record, count: int) -> None:
        """Record evenly spaced rounds, and close in on each peak and trough of the gap."""
        observe = self.balls.compile(self.dynamics.observe)
        rows: dict[int, list[arb]] = {}

        def gap(t: int) -> arb:
            if t not in rows:
                rows[t] = observe(self.fit.curve.over(t - self.origin, t - self.origin))[0]
            return rows[t][0].mid()

        even = {first + (last - first) * index // count for index in range(count + 1)}
        rounds = sorted(even | {min(first + 1, last), max(last - 1, first)})
        gaps = list(map(gap, rounds))
        for index in range(1, len(rounds) - 1):
            for sign in (1, -1):
                if sign * gaps[index - 1] < sign * gaps[index] >= sign * gaps[index + 1]:
                    low, high = rounds[index - 1], rounds[index + 1]
                    while high - low > 1:
                        middle = (low + high) // 2
                        is_rising = sign * gap(middle + 1) > sign * gap(middle)
                        low, high = (middle, high) if is_rising else (low, middle)
        rounds = sorted(rows)
        table = np.array([list(map(float, rows[t])) for t in rounds])
        record.add_samples(round_numbers(rounds), table)
