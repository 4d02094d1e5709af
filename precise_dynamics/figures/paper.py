"""The figures of Cai et al. Figure 1's η is ours."""

import math
from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction
from functools import partial
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from precise_dynamics.base.numbers.exact import Exact
from precise_dynamics.base.numbers.floats import Floats
from precise_dynamics.base.parallel import report_progress
from precise_dynamics.figures.recipe import Line, Recipe, Task
from precise_dynamics.games import a_delta
from precise_dynamics.games.forgetfulness import y_star
from precise_dynamics.learners import OFTRL, OGDA, OMWU, Adaptive
from precise_dynamics.play.setup import Setup
from precise_dynamics.runs.first_cycle import find_stages
from precise_dynamics.runs.iterate import Iterate
from precise_dynamics.runs.plots import panels, style
from precise_dynamics.runs.plots.scales import time_axis
from precise_dynamics.runs.plots.thinning import along_path, outline
from precise_dynamics.runs.trajectory import Trajectory, new_orbit

ETA, EPSILON, DELTA = Fraction(1, 10), Fraction(1, 10), Fraction(1, 100)
_COLUMNS = "rule", "delta", "t", "x1", "x2", "y1", "y2", "gap", "mark", "proved_gap"
_LINE = "#3D4F63"
_GAP_RANGES = {"log": (1e-5, 1.5), "linear": (-0.02, 0.52)}
_INSET = (0.25, 0.62, 0.45, 0.35)
_CONSTANT, _ADAPTIVE = rf"$\eta = {float(ETA)}$", rf"adaptive steps, $\epsilon = {float(EPSILON)}$"
_STAGES = {"Stage I": style.COLOURS[4], "Stage II": style.COLOURS[5], "Stage III": style.COLOURS[3]}


class Curves(NamedTuple):
    """A proved run on A_δ, with the stage times that were found on the way."""

    delta: Fraction
    rule: OFTRL | OGDA
    rows: Floats
    """t, x[1], x[2], y[1], y[2] and the gap, in enough rounds to show every turn and peak."""
    marks: dict[str, Iterate]
    """The rounds Ts, T1, T2, T3 and the last, with all their digits."""


def recipes(digits: int) -> dict[str, Recipe]:
    """The numbers of rounds are ours."""
    run, adaptive = partial(run_task, digits), Adaptive(EPSILON)

    def four_rules(eta: Exact, log_barrier_steps: int) -> list[Task]:
        slow = [run(OMWU(eta), 20_000), run(OFTRL("log", eta), log_barrier_steps)]
        return [*slow, run(OFTRL("euclidean", eta), 8_000), run(OGDA(eta), 8_000)]

    constant = four_rules(ETA, 100_000)
    deltas = [run(OMWU(ETA), 20_000, Fraction(1, n)) for n in (20, 100, 200)]
    return {
        "figure1": Recipe(constant, partial(draw_rules, _CONSTANT), table),
        "figure2": Recipe(deltas, draw_deltas, table),
        "figure3": Recipe(constant[:1], draw_stages, table),
        "figure4": Recipe(four_rules(adaptive, 625_000), partial(draw_rules, _ADAPTIVE), table),
        "log-x2": Recipe(constant[:1], draw_small_weight, table),
    }


def run_task(digits: int, rule: OFTRL | OGDA, steps: int, delta: Fraction = DELTA) -> Task:
    seconds_per_round = 1e-5 + 3e-5 * math.pow(digits / 1000, 1.5)
    return Task(_played, (rule, delta, digits, steps), steps * seconds_per_round)


def _played(rule: OFTRL | OGDA, delta: Fraction, digits: int, steps: int) -> Curves:
    orbit = new_orbit(Setup.checked(a_delta(delta), rule), steps, digits, "arb")
    orbit.progress = lambda t, _: report_progress(t, steps)
    stages = find_stages(orbit)
    orbit.horizon = max(steps, orbit.front.t)
    run = Trajectory(orbit)
    marks = {name: run.at(t) for name, t in stages.times.items()} | {"last": run.last}

    t, xs, ys, gaps = run.rounds.astype(float), run.xs, run.ys, run.gaps
    kept = np.union1d(outline(t, gaps, xs[:, 1], ys[:, 0]), along_path(xs[:, 0], ys[:, 0]))
    sampled = np.column_stack([t[kept], xs[kept], ys[kept], gaps[kept]])
    marked = np.array([(mark.t, *mark.x, *mark.y, mark.gap) for mark in marks.values()], float)
    rows = np.concatenate([marked, sampled])
    return Curves(delta, rule, rows[np.unique(rows[:, 0], return_index=True)[1]], marks)


def table(data: Sequence[Curves]) -> Iterator[Line]:
    for delta, rule, rows, marks in data:
        proved = {mark.t: (name, mark.as_text()["gap"]) for name, mark in marks.items()}
        panel = rule.name, float(delta)
        for t, *numbers in rows.tolist():
            cells = *panel, int(t), *numbers, *proved.get(t, ("", ""))
            yield dict(zip(_COLUMNS, cells, strict=True))


def draw_rules(steps: str, data: Sequence[Curves]) -> Figure:
    titles = []
    for curves in data:
        rule = curves.rule
        oftrl = f"OFTRL, {style.REGULARIZER_TITLES[rule.regularizer.name]}"
        own_name = " (OMWU)" * (rule.name == "OMWU")
        titles.append(oftrl + own_name if isinstance(rule, OFTRL) else rule.name)
    return _draw_pairs(data, titles, rf"$\delta = {float(DELTA)}$, {steps}", "log")


def draw_deltas(data: Sequence[Curves]) -> Figure:
    titles = [
        rf"$\delta = {float(delta)}$:  $T_2 - T_1$ = {marks['T2'].t - marks['T1'].t:,}"
        for delta, _, _, marks in data
    ]
    return _draw_pairs(data, titles, f"OMWU, {_CONSTANT}", "linear")


def draw_stages(data: Sequence[Curves]) -> Figure:
    """Colour the first cycle by stage, and say what happens in each."""
    (curves,) = data
    marks, delta = curves.marks, float(curves.delta)
    t, x, _, y, _, gap = curves.rows[curves.rows[:, 0] <= 1.12 * marks["T3"].t].T
    ends = [1, *(marks[name].t for name in style.STAGE_MARKS)]
    stories = ("$x[1]$ rises, $y[1]$ falls", "$y[1]$ creeps back", "$y[1]$ overshoots")
    with style.new_figure(8, 4) as figure:
        layout: Any = [["path", "weights"], ["path", "gap"]]
        axes = figure.subplot_mosaic(layout, width_ratios=(1, 1.3))
        path, weights, gaps = axes["path"], axes["weights"], axes["gap"]
        _draw_right_half(path, t, x, y, "#BBBBBB")
        path.set_title(rf"OMWU, $\delta = {delta}$, {_CONSTANT}")
        weights.plot(t, x, color=_LINE, label="$x^t[1]$")
        weights.plot(t, y, color=_LINE, linestyle="--", label="$y^t[1]$")
        gaps.plot(t, gap, color=_LINE)
        for (name, colour), (first, last), story in zip(
            _STAGES.items(), pairwise(ends), stories, strict=True
        ):
            during = (first <= t) & (t <= last)
            path.plot(x[during], y[during], color=colour, linewidth=2.6, label=f"{name}: {story}")
            for panel in (weights, gaps):
                panel.axvspan(first, last, color=colour, alpha=0.22, linewidth=0)
            above = weights.get_xaxis_transform()
            short = name.removeprefix("Stage ")
            weights.text((first + last) / 2, 1.03, short, transform=above, ha="center")
        path.axhline(y_star(delta), color=style.GREY, linewidth=0.5, linestyle=":")
        _mark_path(path, curves)
        _mark_stages(gaps, curves, lambda mark: (mark.t, mark.gap))
        path.plot(*_on_path(marks["Ts"]), marker="D", color=style.INK, ms=3.5, **panels.POINT)
        offsets = {"Ts": (-6, -10), "T1": (-9, -13), "T2": (-9, -14), "T3": (-9, 5)}
        for name, offset in offsets.items():
            text = f"$T_{name[1]}$ = {marks[name].t:,}"
            path.annotate(
                text, _on_path(marks[name]), offset, textcoords="offset points", ha="right"
            )
        path.annotate(
            "equilibrium", _equilibrium(curves), (-9, 6), textcoords="offset points", ha="right"
        )
        for panel in (weights, gaps):
            time_axis(panel, t[-1])
        weights.set(xlabel="", ylabel="probability", ylim=(-0.03, 1.05))
        weights.tick_params(labelbottom=False)
        weights.legend(loc="center", bbox_to_anchor=(0.22, 0.66))
        gaps.set(ylabel="duality gap", ylim=(0, None))
        stages = [line for line in path.lines if str(line.get_label()).startswith("Stage")]
        figure.legend(handles=stages, loc="outside lower center", ncols=len(stages))
    return figure


def draw_small_weight(data: Sequence[Curves]) -> Figure:
    """Show how near the boundary x comes: too near for 1 − x[1] to show it in float64."""
    (curves,) = data
    t, logarithm = curves.rows[:, 0], np.log(curves.rows[:, 2])
    with style.new_figure(6.4, 3.3) as figure:
        axes = figure.subplots()
        axes.plot(t, logarithm, color=_LINE)
        label = "below this, $x^t[1]$ rounds to 1 in float64"
        axes.axhline(
            np.log(np.finfo(float).epsneg / 2), color=style.GREY, ls="--", lw=0.7, label=label
        )
        _mark_stages(axes, curves, lambda mark: (mark.t, np.log(float(mark.x[1]))))
        first_cycle = logarithm[t <= curves.marks["T3"].t]
        trough = t[first_cycle.argmin()], first_cycle.min()
        text = f"$x^t[2] = e^{{{trough[1]:.1f}}}$"
        axes.annotate(text, trough, (0, -15), textcoords="offset points", ha="center")
        time_axis(axes, t[-1])
        axes.set(ylabel=r"$\log\, x^t[2]$", ylim=(1.17 * logarithm.min(), 3))
        axes.set_title(rf"{curves.rule.name}, $\delta = {float(curves.delta)}$, {_CONSTANT}")
        style.legend_below(figure, [axes])
    return figure


def _draw_pairs(data: Sequence[Curves], titles: Sequence[str], note: str, scale: str) -> Figure:
    with style.new_figure(2.4 * len(data) + 0.4, 4.9) as figure:
        paths, gaps = figure.subplots(2, len(data), sharey="row", height_ratios=(1.35, 1))
        for curves, title, path, below in zip(data, titles, paths, gaps, strict=True):
            t, x, _, y, _, gap = curves.rows.T
            _draw_right_half(path, t, x, y, _LINE)
            _mark_path(path, curves)
            path.set_title(title)
            if y.max() < _INSET[1]:
                _magnify_equilibrium(path, curves)
            below.plot(t, gap, color=_LINE, linewidth=0.9)
            _mark_stages(below, curves, lambda mark: (mark.t, mark.gap))
            time_axis(below, t[-1])
            below.grid(axis="y", color="#E6E6E6", linewidth=0.5)
        gaps[0].set(ylabel="duality gap", yscale=scale, ylim=_GAP_RANGES[scale])
        for path in paths[1:]:
            path.set_ylabel("")
        style.legend_below(figure, paths, note)
    return figure


def _draw_right_half(axes: Axes, t: Floats, x: Floats, y: Floats, colour: str) -> None:
    """On A_δ, x[1] never falls much below 1/2."""
    panels.draw_square(axes, t, x, y, colour)
    axes.set_box_aspect(None)
    axes.set_xticks([0.5, 0.75, 1], ["0.5", "0.75", "1"])
    axes.set_xlim(0.45, 1.04)


def _magnify_equilibrium(axes: Axes, curves: Curves) -> None:
    """Show the path from T2 on in an inset."""
    t, x, _, y, _, _ = curves.rows.T
    inset = axes.inset_axes(_INSET, xticks=[], yticks=[])
    inset.plot(x, y, color=_LINE, linewidth=0.4)
    _mark_path(inset, curves)
    for line in inset.lines:
        line.set_clip_on(True)
    later = t >= curves.marks["T2"].t
    across, up = map(_around, (x[later], y[later]), _equilibrium(curves))
    inset.set(xlim=across, ylim=up)
    inset.spines[:].set(visible=True, color=style.GREY, linewidth=0.5)
    axes.indicate_inset_zoom(inset, edgecolor=style.GREY, linewidth=0.5)


def _around(values: Floats, centre: float) -> tuple[float, float]:
    low, high = min(values.min(), centre), max(values.max(), centre)
    return low - 0.15 * (high - low), high + 0.15 * (high - low)


def _mark_path(axes: Axes, curves: Curves) -> None:
    axes.plot(*_equilibrium(curves), label="equilibrium", **panels.EQUILIBRIUM)
    _mark_stages(axes, curves, _on_path)


def _mark_stages(axes: Axes, curves: Curves, place: Callable[[Any], tuple[Any, Any]]) -> None:
    for name, look in style.STAGE_MARKS.items():
        across, up = map(float, place(curves.marks[name]))
        axes.plot(across, up, label=f"$T_{name[1]}$", **panels.POINT, **look)


def _on_path(mark: Any) -> tuple[float, float]:
    return float(mark.x[0]), float(mark.y[0])


def _equilibrium(curves: Curves) -> tuple[float, float]:
    return _on_path(a_delta(curves.delta).equilibrium())
