"""Plots of any run. Each returns a matplotlib Figure."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from precise_dynamics.errors import InputError, LimitError
from precise_dynamics.figures import panels
from precise_dynamics.figures.style import (
    COLOURS,
    legend_below,
    new_figure,
    panel_grid,
    plain,
    save_figure,
)
from precise_dynamics.figures.sweeps import plot_sweep
from precise_dynamics.games import require_zero_sum
from precise_dynamics.learners import rule_options
from precise_dynamics.numbers.exact import count_text
from precise_dynamics.numbers.floats import Floats
from precise_dynamics.runs.trajectory import Trajectory
from precise_dynamics.text import abbreviate

__all__ = ["plot_comparison", "plot_run", "plot_sweep", "save_figure"]

MAX_COMPARED = 12
_GAPS = {"best": "best iterate", "random": "random iterate", "average": "average strategies"}
_REGRETS = {"regret_x": "player $x$", "regret_y": "player $y$"}
_PLAYERS = ("row player $x$", "column player $y$")


def plot_run(run: Trajectory) -> Figure:
    """Plot the strategies, the gap, and whatever measures the run has."""
    views = _strategy_views(run) + _time_views([run])
    with panel_grid(len(views), 3.6, 3.1, extra_height=0.4) as (figure, grid):
        for view, axes in zip(views, grid, strict=True):
            _draw(view, axes, run)
        rounds = f"{count_text(run.steps)} round{'s' * (run.steps > 1)}"
        figure.suptitle(f"{plain(abbreviate(run.label, 60))}, {rounds}", size=11)
        legend_below(figure, grid[: len(_strategy_views(run))])
    return figure


def plot_comparison(
    runs: Iterable[Trajectory] | Mapping[Any, Trajectory], labels: Iterable[object] | None = None
) -> Figure:
    """Plot runs side by side, with their gaps on one scale. A mapping's keys are its labels."""
    if isinstance(runs, Mapping):
        labels = list(runs) if labels is None else labels
        runs = runs.values()
    runs = [runs] if isinstance(runs, Trajectory) else list(runs)
    if not 1 <= len(runs) <= MAX_COMPARED or not all(isinstance(r, Trajectory) for r in runs):
        raise InputError(f"give from 1 to {MAX_COMPARED} runs, each a result of simulate")
    titles = _distinct_labels(runs) if labels is None else list(map(str, labels))
    if len(titles) != len(runs):
        raise InputError(f"there are {len(runs)} runs and {len(titles)} labels; give one for each")
    depth, curves = max(len(_strategy_views(run)) for run in runs), _time_views(runs)
    width = 2.7 if max(max(run.game.shape) for run in runs) <= 3 else 3.4
    with new_figure(width * len(runs) + 0.3, 2.4 * (depth + len(curves)) + 0.5) as figure:
        grid = figure.subplots(depth + len(curves), len(runs), squeeze=False)
        for column, run, title in zip(grid.T, runs, titles, strict=True):
            shown = dict(enumerate(_strategy_views(run)))
            shown |= {depth + i: v for i, v in enumerate(curves) if v in _time_views([run])}
            for row, axes in enumerate(column):
                if row in shown:
                    _draw(shown[row], axes, run)
                else:
                    axes.set_axis_off()
            heading = [plain(abbreviate(title, 40)), column[0].get_title()]
            column[0].set_title("\n".join(filter(None, heading)))
        for row in grid[depth:]:
            _share_scale([axes for axes in row if axes.axison])
        legend_below(figure, grid[:depth].flat)
    return figure


def _strategy_views(run: Trajectory) -> list[str]:
    return ["square"] if run.game.shape == (2, 2) else ["x", "y"]


def _time_views(runs: Sequence[Trajectory]) -> list[str]:
    measured = {name for run in runs for name in run.last.measures}
    extras = {"measures": _GAPS, "regret": _REGRETS, "distance": ["distance"]}
    return ["gap", *(view for view, names in extras.items() if measured.intersection(names))]


def _draw(view: str, axes: Axes, run: Trajectory) -> None:
    t = run.rounds.astype(float)
    if view == "square":
        _draw_both_players(axes, run, t)
    elif view in ("x", "y"):
        _draw_player(axes, run, t, "xy".index(view))
    elif view == "regret":
        for name, label in _REGRETS.items():
            panels.draw_curve(axes, t, run.curves[name], label=label)
        panels.time_axis(axes, t[-1])
        axes.set_ylabel("regret")
        axes.legend()
    else:
        _draw_convergence(view, axes, run, t)


def _draw_convergence(view: str, axes: Axes, run: Trajectory, t: Floats) -> None:
    """The measures fall like powers of t, so they get a logarithmic time axis."""
    if view == "measures":
        measures = {_GAPS[name]: curve for name, curve in run.curves.items() if name in _GAPS}
        curves = {"last iterate": run.gaps} | measures
    else:
        curves = {"": run.gaps if view == "gap" else run.curves[view]}
    panels.draw_gaps(axes, t, curves, None if run.arithmetic == "float64" else run.digits)
    (panels.log_time_axis if view == "measures" else panels.time_axis)(axes, t[-1])
    axes.set_ylabel("distance to equilibrium" if view == "distance" else "duality gap")
    if axes.get_legend_handles_labels()[0]:
        axes.legend(loc="lower left" if view == "measures" else "upper right")


def _draw_both_players(axes: Axes, run: Trajectory, t: Floats) -> None:
    panels.draw_square(axes, t, run.xs[:, 0], run.ys[:, 0])
    if rows := run.game.labels[0]:
        axes.set_xlabel(f"row player's weight on {plain(abbreviate(rows[0], 18))}")
    if columns := run.game.labels[1]:
        axes.set_ylabel(f"column player's weight on {plain(abbreviate(columns[0], 18))}")
    for x, y in _equilibria(run):
        axes.plot(x[0], y[0], label="equilibrium", **panels.EQUILIBRIUM)


def _draw_player(axes: Axes, run: Trajectory, t: Floats, player: int) -> None:
    strategies = run.ys if player else run.xs
    count, labels = strategies.shape[1], run.game.labels[player]
    names = [plain(abbreviate(label, 18)) for label in labels or ()]
    names = names or [f"${'xy'[player]}[{action + 1}]$" for action in range(count)]
    axes.set_title(_PLAYERS[player])
    if count != 3:
        panels.draw_probabilities(axes, t, strategies, names)
        return
    panels.draw_simplex(axes, t, strategies, names, COLOURS[player])
    for profile in _equilibria(run):
        axes.plot(*panels.in_triangle(profile[player]), label="equilibrium", **panels.EQUILIBRIUM)


def _equilibria(run: Trajectory) -> list[tuple[Floats, Floats]]:
    """Return one equilibrium, or none if the game is too large to solve."""
    with suppress(LimitError, InputError):
        found = require_zero_sum(run.game, "an equilibrium").equilibrium()
        return [(np.array(found.x, float), np.array(found.y, float))]
    return []


def _distinct_labels(runs: Sequence[Trajectory]) -> list[str]:
    """Return each rule's name, and then the settings in which the runs differ."""
    settings = []
    for run in runs:
        options = rule_options(run.setup.rules[0]) or {}
        steps = {
            "η": options.get("eta"),
            "ε": options.get("adaptive"),
            "δ": getattr(run.game, "delta", None),
        }
        named = [f"{name} = {value}" for name, value in steps.items() if value]
        decay = [f"decay {options['decay']}"] if "decay" in options else []
        settings.append(named + decay + ["alternating"] * run.setup.alternate)
    return [
        ", ".join([run.label, *(s for s in own if not all(s in other for other in settings))])
        for run, own in zip(runs, settings, strict=True)
    ]


def _share_scale(row: Sequence[Axes]) -> None:
    for scale in ("log", "linear"):
        alike = [axes for axes in row if axes.get_yscale() == scale]
        limits = [limit for axes in alike for limit in axes.get_ylim()]
        for axes in alike:
            axes.set_ylim(min(limits), max(limits))
