"""Plots of any run. Each returns a matplotlib Figure."""

from collections.abc import Container, Iterable, Mapping, Sequence
from itertools import chain, count
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from precise_dynamics.base.errors import InputError
from precise_dynamics.base.numbers.exact import count_text
from precise_dynamics.base.text import abbreviate, counted
from precise_dynamics.figures import panels
from precise_dynamics.figures.scales import share_scale
from precise_dynamics.figures.style import (
    COLOURS,
    MORE_COLOURS,
    figure_of,
    given_axes,
    legend_below,
    legend_entries,
    new_figure,
    panel_grid,
    plain,
    save_figure,
)
from precise_dynamics.figures.sweeps import plot_sweep
from precise_dynamics.figures.views import Views
from precise_dynamics.learners import rule_options
from precise_dynamics.runs.trajectory import Trajectory

__all__ = ["plot_comparison", "plot_run", "plot_sweep", "save_figure"]

MAX_COMPARED = 12
_DASHES = ("-", "--", ":", "-.")


def plot_run(
    run: Trajectory,
    show: str | Sequence[str] | None = None,
    *,
    ax: Axes | Iterable[Axes] | None = None,
    label: object = None,
    time: str | None = None,
) -> Figure:
    """Plot the strategies, the gap, and whatever measures the run has.

    Args:
        run: a result of `simulate`.
        show: the panels wanted: "strategies", a player such as "x", "gap", or a measure's name.
        ax: your own axes, one for each panel. A single one gets the gap unless `show` says
            otherwise. Runs that are drawn into the same axes lie over one another.
        label: the run's name in the title or the legend.
        time: "log" or "linear". By default it is log where a linear axis would hide a stage.

    >>> from precise_dynamics import OGDA, OMWU, a_delta, simulate
    >>> first, second = (simulate(a_delta(0.1), rule, 99, digits=9) for rule in (OMWU(), OGDA()))
    >>> axes = Figure().subplots()
    >>> first.plot(ax=axes) is second.plot(ax=axes)
    True
    """
    if not isinstance(run, Trajectory):
        raise InputError("plot_run takes one result of simulate; for several, use plot_comparison")
    if ax is not None:
        grid = given_axes(ax)
        name = _title(", ".join([run.label, *_settings(run)]) if label is None else label)
        taken = {entry.rpartition(": ")[0] for entry in legend_entries(grid)}
        name = _unused(name, taken.union(legend_entries(grid)))
        return _plot_into(grid, Views(run, name, time), show)
    views = Views(run, time=time)
    shown = views.all if show is None else views.chosen(show)
    with panel_grid(len(shown), 3.6, 3.1, extra_height=0.4) as (figure, grid):
        for view, axes in zip(shown, grid, strict=True):
            views.draw(view, axes)
        rounds = f"{count_text(run.steps)} round{'s' * (run.steps > 1)}"
        figure.suptitle(f"{_title(run.label if label is None else label)}, {rounds}", size=11)
        legend_below(figure, (a for v, a in zip(shown, grid, strict=True) if views.is_path(v)))
    return figure


def plot_comparison(
    runs: Iterable[Trajectory] | Mapping[Any, Trajectory],
    labels: Iterable[object] | None = None,
    *,
    overlay: bool = False,
    time: str | None = None,
) -> Figure:
    """Plot runs side by side or, with `overlay`, in the same panels. A mapping's keys are labels.

    Panels in a row share a scale, unless that would flatten a curve. `time` is as in `plot_run`.
    """
    if isinstance(runs, Mapping):
        labels = list(runs) if labels is None else labels
        runs = runs.values()
    runs = [runs] if isinstance(runs, Trajectory) else list(runs)
    if not 1 <= len(runs) <= MAX_COMPARED or not all(isinstance(r, Trajectory) for r in runs):
        raise InputError(f"give from 1 to {MAX_COMPARED} runs, each a result of simulate")
    titles = list(map(_title, _distinct_labels(runs) if labels is None else labels))
    if len(titles) != len(runs):
        raise InputError(f"there are {len(runs)} runs and {len(titles)} labels; give one for each")
    if overlay:
        for place, title in enumerate(titles):
            titles[place] = _unused(title, titles[:place])
        return _overlaid([Views(run, name, time) for run, name in zip(runs, titles, strict=True)])
    return _side_by_side([Views(run, time=time) for run in runs], titles)


def _plot_into(grid: list[Axes], views: Views, show: str | Sequence[str] | None) -> Figure:
    shown = views.all if show is None and len(grid) != 1 else views.chosen(show or "gap")
    if len(grid) != len(shown):
        raise InputError(
            f"ax has {len(grid)} for the {counted(len(shown), 'panel')} {', '.join(shown)}; "
            "give axes for each, or choose panels with show"
        )
    for view, axes in zip(shown, grid, strict=True):
        views.draw(view, axes)
    if all(map(views.is_path, shown)):
        panels.legend(grid[-1], beside=True)
    return figure_of(grid[0])


def _overlaid(runs: Sequence[Views]) -> Figure:
    """Strategies are drawn only as paths: several runs' probabilities could not be told apart."""
    first, is_alike = runs[0], len({views.run.game.shape for views in runs}) == 1
    paths = [view for view in first.of_strategies if is_alike and first.is_path(view)]
    shown = paths + _union(views.separately for views in runs)
    with panel_grid(len(shown), 3.9, 3.3, extra_height=0.4) as (figure, grid):
        for view, axes in zip(shown, grid, strict=True):
            for views, colour in zip(runs, COLOURS + MORE_COLOURS, strict=False):
                if view in paths + views.separately:
                    axes.set_prop_cycle(color=[colour] * len(_DASHES), linestyle=_DASHES)
                    views.draw(view, axes)
        legend_below(figure, grid[: len(paths)])
    return figure


def _side_by_side(runs: Sequence[Views], titles: Sequence[str]) -> Figure:
    depth = max(len(views.of_strategies) for views in runs)
    curves = _union(views.of_measures for views in runs)
    width = 2.7 if all(views.is_path(v) for views in runs for v in views.of_strategies) else 3.4
    with new_figure(width * len(runs) + 0.3, 2.4 * (depth + len(curves)) + 0.5) as figure:
        grid, paths = figure.subplots(depth + len(curves), len(runs), squeeze=False), []
        for column, views, title in zip(grid.T, runs, titles, strict=True):
            shown = dict(enumerate(views.of_strategies))
            shown |= {depth + i: view for i, view in enumerate(curves) if view in views.all}
            for row, axes in enumerate(column):
                if row in shown:
                    views.draw(shown[row], axes)
                    paths += [axes] * views.is_path(shown[row])
                else:
                    axes.set_axis_off()
            column[0].set_title("\n".join(filter(None, [title, column[0].get_title()])))
        for row in grid[depth:]:
            share_scale([axes for axes in row if axes.axison])
        legend_below(figure, paths)
    return figure


def _union(lists: Iterable[Iterable[str]]) -> list[str]:
    return list(dict.fromkeys(chain.from_iterable(lists)))


def _title(label: object) -> str:
    return plain(abbreviate(str(label), 60))


def _unused(name: str, taken: Container[str]) -> str:
    """A legend shows each label once, so a second run of the same name gets a number."""
    names = chain([name], (f"{name} ({number})" for number in count(2)))
    return next(name for name in names if name not in taken)


def _settings(run: Trajectory) -> list[str]:
    options = rule_options(run.setup.rules[0]) or {}
    steps = {
        "η": options.get("eta"),
        "ε": options.get("adaptive"),
        "δ": getattr(run.game, "delta", None),
    }
    named = [f"{name} = {value}" for name, value in steps.items() if value]
    decay = [f"decay {options['decay']}"] if "decay" in options else []
    return named + decay + ["alternating"] * run.setup.alternate


def _distinct_labels(runs: Sequence[Trajectory]) -> list[str]:
    """Return each rule's name, and then the settings in which the runs differ."""
    kinds = len({run.arithmetic for run in runs})
    settings = [_settings(run) + [run.arithmetic] * (kinds > 1) for run in runs]
    return [
        ", ".join([run.label, *(s for s in own if not all(s in other for other in settings))])
        for run, own in zip(runs, settings, strict=True)
    ]
