"""`simulate`, and the trajectory that it returns."""

from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from precise_dynamics.engine.iterate import Iterate, iterate_at
from precise_dynamics.engine.orbit import Limits, Orbit
from precise_dynamics.engine.pace import Progress
from precise_dynamics.engine.record import Floats, round_numbers
from precise_dynamics.engine.setup import Setup
from precise_dynamics.games import MatrixGame
from precise_dynamics.learners import Rule, rule_name
from precise_dynamics.numbers.digits import MAX_DIGITS
from precise_dynamics.numbers.exact import Exact, count_text, to_count

MAX_STEPS = 10**100


class Trajectory:
    """Rounds 1 to `steps` of a run. Only checkpoints are kept; `at` replays from the nearest."""

    def __init__(self, orbit: Orbit, steps: int) -> None:
        self.orbit, self.steps = orbit, steps
        self.setup = orbit.dynamics.setup
        self.game, self.digits, self.arithmetic = self.setup.game, orbit.digits, orbit.arithmetic
        self.certified = orbit.is_proved
        """Whether the digits of `last` and of every `at(t)` are proved."""
        self.last = iterate_at(orbit, steps)
        # A later replay may start the orbit again, and with it a new record.
        self.record, orbit.front.record = orbit.front.record, None

    @property
    def label(self) -> str:
        """The rule's short name, or both players' if they differ."""
        return " against ".join(dict.fromkeys(map(rule_name, self.setup.rules)))

    def at(self, t: Exact) -> Iterate:
        """Return round t, counted from 1, with all its digits."""
        t = to_count(t, "the round", self.steps)
        return self.last if t == self.steps else iterate_at(self.orbit, t)

    def __iter__(self) -> Iterator[Iterate]:
        return map(self.at, range(1, self.steps + 1))

    @property
    def rounds(self) -> NDArray[Any]:
        """The rounds of `gaps`, `xs` and `ys`: all, or on a long run a sample with every peak."""
        return self._table[0]

    @property
    def gaps(self) -> Floats:
        """For plots: float64, and not proved."""
        return np.maximum(self._table[1][:, 0], 0)

    @property
    def xs(self) -> Floats:
        return self._table[1][:, 1 : 1 + len(self.last.x)]

    @property
    def ys(self) -> Floats:
        first = 1 + len(self.last.x)
        return self._table[1][:, first : first + len(self.last.y)]

    @property
    def curves(self) -> dict[str, Floats]:
        """Each measure at `rounds`. Every point covers all rounds up to its own."""
        first = 1 + sum(self.game.shape)
        return dict(zip(self.last.measures, self._table[1][:, first:].T, strict=True))

    @cached_property
    def _table(self) -> tuple[NDArray[Any], Floats]:
        assert self.record is not None
        last = self.last
        row = [float(v) for v in (last.gap, *last.x, *last.y, *last.measures.values())]
        return self.record.table(then=(round_numbers([self.steps]), np.array([row])))

    def __repr__(self) -> str:
        kind = "float64" if self.arithmetic == "float64" else f"{self.digits:,} digits"
        proof = "proved" if self.certified else "not proved"
        return (
            f"<Trajectory of {self.label} on {self.game!r}: "
            f"{count_text(self.steps)} rounds, {kind}, {proof}>"
        )


def simulate(
    game: MatrixGame,
    rule: Rule,
    steps: Exact,
    *,
    digits: Exact = 1000,
    arithmetic: str = "arb",
    rule_y: Rule | None = None,
    start_x: Iterable[Exact] | None = None,
    start_y: Iterable[Exact] | None = None,
    alternate: bool = False,
    measures: Iterable[str] = (),
    limits: Limits | None = None,
    progress: Progress | None = None,
) -> Trajectory:
    """Play `steps` rounds, with both players on `rule` unless y has a `rule_y`.

    With the arithmetic `arb` the digits are proved; `mpmath` and `float64` prove nothing.
    `measures` may name best, random, average and regret.
    """
    steps = to_count(steps, "steps", MAX_STEPS)
    setup = Setup.checked(
        game,
        rule,
        rule_y=rule_y,
        start_x=start_x,
        start_y=start_y,
        alternate=alternate,
        measures=measures,
    )
    digits = to_count(digits, "digits", MAX_DIGITS)
    orbit = Orbit(
        setup, digits, steps, arithmetic=arithmetic, limits=limits, record=True, progress=progress
    )
    run = Trajectory(orbit, steps)
    orbit.progress = None
    return run
