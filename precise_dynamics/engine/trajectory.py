"""`simulate`, and the trajectory that it returns."""

from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import chain
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from precise_dynamics.engine import snapshot
from precise_dynamics.engine.iterate import Iterate, iterate_at
from precise_dynamics.engine.orbit import Limits, Orbit
from precise_dynamics.engine.pace import Progress
from precise_dynamics.engine.record import Record, round_numbers
from precise_dynamics.engine.replay import replay
from precise_dynamics.engine.setup import Setup
from precise_dynamics.games import MatrixGame
from precise_dynamics.learners import Rule, rule_name
from precise_dynamics.numbers.digits import MAX_DIGITS
from precise_dynamics.numbers.exact import Exact, count_text, to_count
from precise_dynamics.numbers.floats import Floats

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MAX_STEPS = 10**100


class Trajectory:
    """Rounds 1 to `steps` of a run. Only checkpoints are kept; `at` replays from the nearest."""

    def __init__(
        self, orbit: Orbit, steps: int, ending: tuple[Iterate, Record] | None = None
    ) -> None:
        """Play the rounds, unless the last one and the record are known."""
        self.orbit, self.steps = orbit, steps
        self.setup = orbit.dynamics.setup
        self.game, self.digits, self.arithmetic = self.setup.game, orbit.digits, orbit.arithmetic
        self.certified = orbit.is_proved
        """Whether the digits of `last` and of every `at(t)` are proved."""
        last, record = ending or (iterate_at(orbit, steps), orbit.front.record)
        assert record is not None
        self.last, self.record = last, record
        # A later replay may start the orbit again, and with it a new record.
        orbit.front.record = orbit.progress = None

    @property
    def label(self) -> str:
        """The rule's short name, or both players' if they differ."""
        return " against ".join(dict.fromkeys(map(rule_name, self.setup.rules)))

    def at(self, t: Exact) -> Iterate:
        """Return round t, counted from 1, with all its digits."""
        t = to_count(t, "the round", self.steps)
        return self.last if t == self.steps else iterate_at(self.orbit, t)

    def __iter__(self) -> Iterator[Iterate]:
        return self.every(1)

    def every(self, k: Exact) -> Iterator[Iterate]:
        """Yield rounds 1, k, 2k, … and the last, with all their digits."""
        k = to_count(k, "every", MAX_STEPS)
        return self.through(chain([1] if k > 1 else [], range(k, self.steps, k), [self.steps]))

    def through(self, rounds: Iterable[int]) -> Iterator[Iterate]:
        """Yield these rounds, each once, which is quickest if they rise."""
        iterate, previous = replay(self.orbit), 0
        for t in rounds:
            if t != previous:
                yield iterate(t) if 0 < t < self.steps else self.at(t)
            previous = t

    def repeat(self) -> "Trajectory":
        """Play the same run again from round 1, which trusts nothing that was loaded."""
        orbit = new_orbit(self.setup, self.steps, self.digits, self.arithmetic, self.orbit.limits)
        return Trajectory(orbit, self.steps)

    def plot(self) -> "Figure":
        """Draw the path of the strategies, the gap and the measures."""
        from precise_dynamics.figures.runs import plot_run

        return plot_run(self)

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

    @cached_property
    def curves(self) -> dict[str, Floats]:
        """Each measure at `rounds`. Every point covers all rounds up to its own."""
        first = 1 + sum(self.game.shape)
        names = self.orbit.dynamics.measure_names
        curves = dict(zip(names, self._table[1][:, first:].T, strict=True))
        if "distance" in self.setup.measures:
            curves["distance"] = self.game.distance_to_equilibrium(self.xs, self.ys)
        return curves

    @cached_property
    def _table(self) -> tuple[NDArray[Any], Floats]:
        last = self.last
        totals = [last.measures[name] for name in self.orbit.dynamics.measure_names]
        row = [float(v) for v in (last.gap, *last.x, *last.y, *totals)]
        return self.record.table(then=(round_numbers([self.steps]), np.array([row])))

    def as_text(self) -> dict[str, Any]:
        """Return the last round as `Iterate.as_text` does, with `digits` and `certified`."""
        return result_text(self.orbit, self.last)

    def __reduce__(self) -> tuple[Any, ...]:
        """Balls and compiled programs do not pickle, so the orbit goes as a snapshot."""
        parameters = self.setup, self.steps, self.digits, self.arithmetic, self.orbit.limits
        return _unpickle, (parameters, snapshot.dump_orbit(self.orbit), self.last, self.record)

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
    `measures` may name last, best, random, average, regret and distance.
    """
    setup = Setup.checked(
        game,
        rule,
        rule_y=rule_y,
        start_x=start_x,
        start_y=start_y,
        alternate=alternate,
        measures=measures,
    )
    orbit = new_orbit(setup, steps, digits, arithmetic, limits)
    orbit.progress = progress
    return Trajectory(orbit, orbit.horizon)


def new_orbit(
    setup: Setup, steps: Exact, digits: Exact, arithmetic: str, limits: Limits | None = None
) -> Orbit:
    """Check what is left to check, and return a recording orbit whose horizon is the last round."""
    steps, digits = to_count(steps, "steps", MAX_STEPS), to_count(digits, "digits", MAX_DIGITS)
    if "distance" in setup.measures:
        _ = setup.game.equilibria  # A game too large to solve is refused before the run.
    return Orbit(setup, digits, steps, arithmetic=arithmetic, limits=limits, record=True)


def result_text(orbit: Orbit, last: Iterate) -> dict[str, Any]:
    digits = None if orbit.arithmetic == "float64" else orbit.digits
    return {**last.as_text(), "digits": digits, "certified": orbit.is_proved}


def _unpickle(
    parameters: tuple[Any, ...], states: snapshot.Json, last: Iterate, record: Record
) -> Trajectory:
    orbit = new_orbit(*parameters)
    snapshot.restore_orbit(orbit, states)
    return Trajectory(orbit, orbit.horizon, (last, record))
