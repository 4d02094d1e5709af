"""Log-log plots of OPGD's mean error with error bands, and the paper's two-panel figure."""

from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from copy import deepcopy
from fractions import Fraction

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from precise_dynamics.base.errors import InputError
from precise_dynamics.base.parallel import report_progress
from precise_dynamics.figures.recipe import Line, Recipe, Task
from precise_dynamics.performative import Result, example, simulate
from precise_dynamics.runs.plots.style import INK, figure_of, new_figure, plain

_BAND = "± 2 standard errors"


def plot_errors(
    *results: Result,
    labels: Sequence[str] | None = None,
    rate: float | None = None,
    title: str | None = None,
    ax: Axes | None = None,
) -> Figure:
    """Plot mean errors with bands of two standard errors, and a guide that falls like t^rate.

    With `ax`, draw into those matplotlib axes. Either way, return the figure.
    """
    labels = [result.method.name for result in results] if labels is None else labels
    if not results or len(labels) != len(results):
        raise InputError("give one or more results, and one label for each")
    with new_figure(5.2, 3.8) if ax is None else nullcontext(figure_of(ax)) as figure:
        axes = figure.subplots() if ax is None else ax
        _draw_errors(axes, results, list(map(plain, labels)), rate)
        if title:
            axes.set_title(plain(title))
    return figure


def _played(name: str, steps: int = 10_000) -> tuple[str, Result]:
    """Run OPGD on a built-in example, by default at the paper's size."""
    chosen = example(name)
    result = simulate(chosen.game, chosen.opgd, steps, seeds=chosen.seeds, progress=report_progress)
    return name, result


def _draw_examples(data: Sequence[tuple[str, Result]]) -> Figure:
    with new_figure(7.2, 3.1) as figure:
        for letter, axes, (name, result) in zip("ab", figure.subplots(1, 2), data, strict=True):
            _draw_errors(axes, [result], ["OPGD"], example(name).rate)
            axes.set_title(f"({letter}) {name.capitalize()} response, {result.seeds} seeds")
    return figure


def _table(data: Sequence[tuple[str, Result]]) -> Iterator[Line]:
    for name, result in data:
        about = {"example": name, "estimator": result.approximation, "seeds": result.seeds}
        columns = (result.t.tolist(), result.mean_error.tolist(), result.standard_error.tolist())
        for t, mean, error in zip(*columns, strict=True):
            yield about | {"t": t, "mean_error": mean, "standard_error": error}


RECIPE = Recipe(
    [Task(_played, ("linear",), 2), Task(_played, ("kernel",), 4)], _draw_examples, _table
)


def _draw_errors(
    axes: Axes, results: Sequence[Result], labels: Sequence[str], rate: float | None
) -> None:
    lines = []
    for result, label in zip(results, labels, strict=True):
        slope = f"{result.slope:.2f}".replace("-", "\N{MINUS SIGN}")
        text = label if np.isnan(result.slope) else f"{label}, final slope {slope}"
        marker = "." if len(result.t) < 10 else ""
        lines += axes.plot(result.t, result.mean_error, marker=marker, label=text)
    first = results[0]
    if rate is not None:
        # The guide runs a little above the end of the first curve, so that neither hides the other.
        t = np.array([max(1, first.t[-1] / 100), first.t[-1]])
        guide = 2 * first.mean_error[-1] * (t / t[-1]) ** float(rate)
        text = rf"$\propto t^{{{Fraction(rate).limit_denominator(100)}}}$"
        axes.plot(t, guide, "--", color=INK, linewidth=0.9, label=text)
    axes.set(xscale="log", xlabel="round $t$", ylabel=r"mean of $\|x^t - x^*\|^2$")
    if any(result.mean_error.any() for result in results):
        axes.set_yscale("log")
    # A band that reaches zero must not stretch the axis, now or when more is drawn there.
    extent = deepcopy(axes.dataLim)
    for result, line in zip(results, lines, strict=True):
        mean, reach = result.mean_error, 2 * result.standard_error
        band = axes.fill_between(
            result.t, mean - reach, mean + reach, color=line.get_color(), alpha=0.25, linewidth=0
        )
        if result.seeds > 1 and _BAND not in axes.get_legend_handles_labels()[1]:
            band.set_label(_BAND)
    axes.dataLim = extent
    # Named outright, because matplotlib would leave out a label that begins with an underscore.
    named = dict(zip(*axes.get_legend_handles_labels(), strict=True))
    named |= {line: str(line.get_label()) for line in lines}
    axes.legend(named, named.values(), loc="lower left")
