"""The stage times against δ, beside the lower bound of Cai et al.'s Theorem 1."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import TYPE_CHECKING

import numpy as np

from precise_dynamics.engine.checker.balls import RealBalls
from precise_dynamics.engine.programs.program import Program
from precise_dynamics.engine.programs.values import constant
from precise_dynamics.figures.recipe import Recipe
from precise_dynamics.games import forgetfulness as paper
from precise_dynamics.learners import OFTRL
from precise_dynamics.regularizers import to_regularizer
from precise_dynamics.runs.stages import StageTimes, stage_times

if TYPE_CHECKING:
    from matplotlib.figure import Figure

ETA, DIGITS = Fraction(1, 10), 20
POWERS = range(2, 13, 2)
LIPSCHITZ = {
    **dict.fromkeys(("entropy", "log", "euclidean"), paper.STATED_LIPSCHITZ),
    "tsallis:1/2": paper.tsallis_lipschitz(Fraction(1, 2)),
}
"""The L that the paper's Lemmas 5 to 8 choose."""
_SECONDS_PER_DECADE = {"entropy": 0.04, "log": 0.4, "euclidean": 0.01, "tsallis:1/2": 0.5}


@dataclass(frozen=True)
class Point:
    regularizer: str
    power: int

    @property
    def delta(self) -> Fraction:
        return Fraction(1, 10**self.power)

    @property
    def cost(self) -> float:
        return _SECONDS_PER_DECADE[self.regularizer] * self.power

    def compute(self) -> "Times":
        stages = stage_times(self.delta, OFTRL(self.regularizer, ETA), digits=DIGITS)
        bound = lower_bound(self.regularizer, LIPSCHITZ[self.regularizer], ETA, self.delta)
        return Times(self, stages, bound)


@dataclass(frozen=True)
class Times:
    point: Point
    stages: StageTimes
    bound: float


def lower_bound(regularizer: str, lipschitz: Fraction, eta: Fraction, delta: Fraction) -> float:
    """Return the round from which Theorem 1 promises a large gap."""
    c1 = paper.c1(lambda E: to_regularizer(regularizer).choose(constant(E))[0], lipschitz)
    earliest = paper.earliest_round(c1, eta, lipschitz, delta)
    balls = RealBalls(128)
    with balls.active():
        bound = balls.compile(Program((), [[earliest]]))([])[0][0]
    return float(bound)


def recipe(name: str, digits: int) -> Recipe:
    """Stage times are exact at any number of digits, so `digits` plays no part."""
    return Recipe([Point(r, power) for r in LIPSCHITZ for power in POWERS], _draw, _table)


def _draw(data: Sequence[Times]) -> "Figure":
    # Workers import this module, and have no use for matplotlib.
    from precise_dynamics.figures import style

    bound_label = r"Theorem 1's lower bound for small $\delta$: $c_1/(3\eta L\delta)$"
    with style.new_figure(10, 5.2) as figure:
        grid = figure.subplots(2, len(LIPSCHITZ), sharex=True, height_ratios=(3, 2))
        for regularizer, (times, scaled) in zip(LIPSCHITZ, grid.T, strict=True):
            own = [row for row in data if row.point.regularizer == regularizer]
            deltas = np.array([float(row.point.delta) for row in own])
            curves = [
                (f"$T_{name[1]}$", [getattr(row.stages, name) for row in own], look)
                for name, look in style.STAGE_MARKS.items()
            ]
            curves += [(bound_label, [row.bound for row in own], {"c": style.INK, "ls": "--"})]
            for label, rounds, look in curves:
                times.loglog(deltas, rounds, label=label, linewidth=0.9, **look)
                scaled.semilogx(deltas, deltas * rounds, linewidth=0.9, **look)
            times.set_title(f"OFTRL, {style.REGULARIZER_TITLES[regularizer]}")
            times.sharey(grid[0, 0])
            scaled.set(xlabel=r"$\delta$", xticks=deltas, xlim=(4 * deltas[0], deltas[-1] / 4))
            scaled.margins(y=0.1)
            scaled.minorticks_off()
        grid[0, 0].set_ylabel("rounds")
        grid[1, 0].set_ylabel(r"rounds $\times\ \delta$")
        style.legend_below(figure, grid[0], rf"$\eta = {float(ETA)}$")
    return figure


def _table(data: Sequence[Times]) -> Iterator[Sequence[object]]:
    yield "regularizer", "delta", *data[0].stages.as_text(), "L", "lower_bound"
    for row in data:
        name, delta = row.point.regularizer, f"1e-{row.point.power}"
        yield name, delta, *row.stages.as_text().values(), float(LIPSCHITZ[name]), row.bound
