"""Cai et al.'s open questions on A_δ: other iterates than the last, and decreasing steps."""

import math
from collections.abc import Iterable, Sequence
from fractions import Fraction
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from precise_dynamics.figures.recipe import Line, Recipe, Task
from precise_dynamics.games import a_delta
from precise_dynamics.learners import OFTRL, OMWU, OOMD, Decaying, Rule
from precise_dynamics.play.setup import Setup
from precise_dynamics.runs.first_cycle import find_stages, stage_orbit
from precise_dynamics.runs.plots import style

POWERS = range(2, 13, 2)
CONSTANT, MIRROR, LEADER = (
    "OMWU, constant steps",
    "OOMD, decreasing steps",
    "OFTRL, decreasing steps",
)
RULES: dict[str, Rule] = {
    CONSTANT: OMWU("1/10"),
    MIRROR: OOMD("entropy", Decaying("1/10", "1/4")),
    LEADER: OFTRL("entropy", Decaying("1/10", "1/4")),
}
ITERATES = {
    "gap": ("last iterate (the gap in round $t$)", r"comes back after a time like $1/\delta$"),
    "best": ("best iterate (the least gap so far)", r"falls below $\delta$ early, and stalls"),
    "random": ("random iterate (the mean of the gaps)", "comes back with the last iterate"),
    "average": ("average iterate (the gap of the mean)", r"falls like $1/t$ for each $\delta$"),
}
"""Each column of the table, with what it is and what its panel shows."""
_DECREASING_TITLES = {
    MIRROR: "OOMD's last iterate\ncomes back as far for each $\\delta$",
    LEADER: "OFTRL's last iterate\ncomes back less far as $\\delta$ shrinks",
}
_MEASURES = ("best", "random", "average")
# Each round is a replay, and these are enough for a smooth curve.
_ROUNDS_PER_DECADE, _EVEN_ROUNDS = 8, 40


def first_cycle(rule: str, power: int) -> list[Line]:
    """Play from round 1 to T3 on A_δ, for δ = 10^−power."""
    measures = _MEASURES if rule == CONSTANT else ()
    setup = Setup.checked(a_delta(Fraction(1, 10**power)), RULES[rule], measures=measures)
    # Gaps are proved to so many decimal places, and fall to about δ.
    orbit = stage_orbit(setup, power + 4)
    stages, lines = find_stages(orbit), list[Line]()
    marks = {stages.T1: "T1", stages.T2: "T2", stages.T3: "T3"}
    for t in sorted({*marks, *_spread(stages.T3)}):
        text = orbit.iterate(t).as_text()
        gaps = {name: text.get(name, "") for name in ITERATES}
        lines.append(
            {"rule": rule, "delta": f"1e-{power}", "t": t, **gaps, "mark": marks.get(t, "")}
        )
    return lines


def _spread(last: int) -> Iterable[int]:
    """Return rounds before the last that cover both a logarithmic and a linear axis."""
    count = int(_ROUNDS_PER_DECADE * math.log10(last))
    yield from (int(10 ** (k / _ROUNDS_PER_DECADE)) for k in range(count))
    yield from (last * k // _EVEN_ROUNDS for k in range(1, _EVEN_ROUNDS))


def _draw(data: Sequence[list[Line]]) -> Figure:
    runs = {rule: [run for run in data if run[0]["rule"] == rule] for rule in RULES}
    with style.new_figure(11.5, 7) as figure:
        upper, lower = figure.subfigures(2, 1, squeeze=False, hspace=0.04)[:, 0]
        upper.suptitle(
            r"Which iterate converges fast?  OMWU on $A_\delta$ with $\eta = 0.1$", size=12
        )
        lower.suptitle(
            r"Do decreasing steps help?  Entropy on $A_\delta$ with $\eta_t = 0.1/t^{1/4}$", size=12
        )
        iterates = upper.subplots(1, 4, sharex=True, sharey=True)
        for axes, (name, lines) in zip(iterates, ITERATES.items(), strict=True):
            _draw_curves(axes, runs[CONSTANT], name, "\n".join(lines))
            axes.set(yscale="log", ylim=(1e-13, 3), yticks=np.logspace(-12, 0, 5))
        iterates[0].set_ylabel("duality gap")
        *curves, gaps, times = lower.subplots(1, 4)
        for axes, (rule, title) in zip(curves, _DECREASING_TITLES.items(), strict=True):
            _draw_curves(axes, runs[rule], "gap", title)
            axes.set(ylim=(-0.01, 0.46), ylabel="duality gap")
        _draw_against_delta(gaps, times, runs)
        style.legend_below(
            figure,
            iterates,
            r"Each run ends at a square, in round $T_3$, when $y$ has overshot the equilibrium.",
        )
    return figure


def _draw_curves(axes: Axes, runs: Sequence[list[Line]], name: str, title: str) -> None:
    # The runs agree at first, so the shorter ones are drawn on top.
    for run in runs:
        power = int(run[0]["delta"].removeprefix("1e-"))
        look: dict[str, Any] = {"marker": "s", "ms": 4, "markevery": [-1], "zorder": 20 - power}
        label = rf"$\delta = 10^{{-{power}}}$"
        axes.semilogx(_column(run, "t"), _column(run, name), label=label, **look)
    axes.set(title=title, xlabel="round $t$")


def _draw_against_delta(gaps: Axes, times: Axes, runs: dict[str, list[list[Line]]]) -> None:
    looks: list[dict[str, Any]] = [
        {"c": "0.65", "lw": 3.5},
        {"c": "0.1", "marker": "o", "ms": 4},
        {"c": "0.1", "marker": "^", "ms": 5, "mfc": "white", "ls": "--"},
    ]
    for (rule, own), look in zip(runs.items(), looks, strict=True):
        ends = [run[-1] for run in own]
        gaps.loglog(_column(ends, "delta"), _column(ends, "gap"), label=rule, **look)
        times.loglog(_column(ends, "delta"), _column(ends, "t"), label=rule, **look)
    gaps.set(title="how large the gap comes back", ylabel="duality gap in round $T_3$")
    times.set(title="how late it comes back", ylabel="round $T_3$")
    for axes in (gaps, times):
        axes.set(xlabel=r"$\delta$", xticks=[10.0**-power for power in POWERS])
        axes.invert_xaxis()
    gaps.legend(loc="lower left", fontsize=8)
    times.legend(loc="upper left", fontsize=8)


def _column(lines: Iterable[Line], name: str) -> list[float]:
    return [float(line[name]) for line in lines]


RECIPE = Recipe(
    [
        Task(first_cycle, (rule, power), (0.07 if rule == CONSTANT else 0.2) * power)
        for rule in RULES
        for power in POWERS
    ],
    _draw,
)
