"""The stage times against δ, beside the lower bound of Cai et al.'s Theorem 1."""

from collections.abc import Sequence
from fractions import Fraction

import numpy as np
from matplotlib.figure import Figure

from precise_dynamics.engine.checker.balls import RealBalls
from precise_dynamics.engine.programs.program import Program
from precise_dynamics.engine.programs.values import constant
from precise_dynamics.figures.recipe import Line, Recipe, Task
from precise_dynamics.games import forgetfulness as paper
from precise_dynamics.learners import OFTRL
from precise_dynamics.regularizers import to_regularizer
from precise_dynamics.runs.first_cycle import stage_times
from precise_dynamics.runs.plots import style

ETA = Fraction(1, 10)
POWERS = range(2, 13, 2)
LIPSCHITZ = {
    **dict.fromkeys(("entropy", "log", "euclidean"), paper.STATED_LIPSCHITZ),
    "tsallis:1/2": paper.tsallis_lipschitz(Fraction(1, 2)),
}
"""The L that the paper's Lemmas 5 to 8 choose."""
# Rough measurements, which only order the tasks.
_SECONDS_PER_DECADE = {"entropy": 0.04, "log": 0.4, "euclidean": 0.01, "tsallis:1/2": 0.5}


def _line(regularizer: str, power: int) -> list[Line]:
    delta, lipschitz = Fraction(1, 10**power), LIPSCHITZ[regularizer]
    stages = stage_times(delta, OFTRL(regularizer, ETA)).as_text()
    bound = {"L": float(lipschitz), "lower_bound": lower_bound(regularizer, lipschitz, ETA, delta)}
    return [{"regularizer": regularizer, "delta": f"1e-{power}", **stages, **bound}]


def lower_bound(regularizer: str, lipschitz: Fraction, eta: Fraction, delta: Fraction) -> float:
    """Return the round from which Theorem 1 promises a large gap."""
    c1 = paper.c1(lambda E: to_regularizer(regularizer).choose(constant(E))[0], lipschitz)
    earliest = paper.earliest_round(c1, eta, lipschitz, delta)
    balls = RealBalls(128)
    with balls.active():
        bound = balls.compile(Program((), [[earliest]]))([])[0][0]
    return float(bound)


def _draw(data: Sequence[list[Line]]) -> Figure:
    bound_label = r"Theorem 1's lower bound for small $\delta$: $c_1/(3\eta L\delta)$"
    with style.new_figure(10, 5.2) as figure:
        grid = figure.subplots(2, len(LIPSCHITZ), sharex=True, height_ratios=(3, 2))
        for regularizer, (times, scaled) in zip(LIPSCHITZ, grid.T, strict=True):
            own = [line for (line,) in data if line["regularizer"] == regularizer]
            deltas = np.array([float(line["delta"]) for line in own])
            curves = [
                (f"$T_{name[1]}$", [line[name] for line in own], look)
                for name, look in style.STAGE_MARKS.items()
            ]
            bounds = [line["lower_bound"] for line in own]
            curves += [(bound_label, bounds, {"c": style.INK, "ls": "--"})]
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


RECIPE = Recipe(
    [
        Task(_line, (name, power), _SECONDS_PER_DECADE[name] * power)
        for name in LIPSCHITZ
        for power in POWERS
    ],
    _draw,
)
