"""Chooses the axes of curves against time, so that no stage is hidden and no curve flattened."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator, NullFormatter, StrMethodFormatter

from precise_dynamics.base.numbers.floats import Floats

# A linear axis gives the first hundredth of a run about two points of width.
_OPENING, _HIDDEN_SHARE, _FEW_ROUNDS = 0.01, 0.12, 500
# A curve counts as flattened if it is left less than this part of an axis's height.
_LEAST_HEIGHT = 1 / 4
# An axis of so few decades flattens nothing, and is never cut short.
_FEW_DECADES = 8


def hides_a_stage(t: Floats, curve: Floats) -> bool:
    """Whether much of the curve's rise and fall comes before a linear axis has begun to show it."""
    moves = np.nan_to_num(np.abs(np.diff(curve)), posinf=0)
    early = moves[t[1:] <= _OPENING * t[-1]]
    return bool(t[-1] >= _FEW_ROUNDS and early.sum() > _HIDDEN_SHARE * moves.sum())


def time_axis(axes: Axes, last: float) -> None:
    axes.set(xlabel="round $t$", xlim=(-0.02 * last, 1.02 * last if last > 30 else last + 1))
    axes.xaxis.set_major_locator(MaxNLocator("auto", integer=True, steps=[1, 2, 5, 10]))
    if last < 10**6:
        axes.xaxis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))
        axes.locator_params(axis="x", nbins=5 if last < 10**4 else 4)


def fit_time_axis(axes: Axes, *, is_log: bool | None) -> None:
    """Cover all the curves on the axes. By default a short run beside a long one makes it log."""
    ends = [float(np.max(line.get_xdata())) for line in curves_on(axes)]
    if is_log is None:
        is_log = axes.get_xscale() == "log" or min(ends) < 3 * _OPENING * max(ends)
    if is_log:
        axes.set_xlim(0.9, max(10, *ends) ** 1.01)
        axes.set(xlabel="round $t$", xscale="log")
        axes.xaxis.set_minor_formatter(NullFormatter())
    else:
        axes.set_xscale("linear")
        time_axis(axes, max(ends))


def fit_log_axis(axes: Axes) -> dict[Line2D, float]:
    """End the axis above a curve that falls so far that it would flatten another.

    Return the curves that leave it, each with the exponent of its least value.
    """
    spans = {line: span for line in curves_on(axes) if (span := _decades(line))}
    if not spans:
        return {}
    lows, highs = zip(*spans.values(), strict=True)
    top = max(highs)
    depth = min(top - min(lows), max(_FEW_DECADES, (top - max(lows)) / _LEAST_HEIGHT))
    margin = max(depth / 20, 0.05)
    axes.set_ylim(10 ** (top - depth - margin), 10 ** (top + margin))
    return {line: low for line, (low, _) in spans.items() if low < top - depth - margin}


def share_scale(row: Sequence[Axes]) -> None:
    """Give the axes one range, as far as that flattens none of their curves."""
    for scale, stretched in (("log", np.log10), ("linear", np.asarray)):
        alike = [axes for axes in row if axes.get_yscale() == scale]
        alike.sort(key=lambda axes: np.ptp(stretched(axes.get_ylim())))
        groups: list[list[Axes]] = []
        for axes in alike:
            joined = [other.get_ylim() for other in (*groups[-1], axes)] if groups else []
            if joined and np.ptp(stretched(joined[0])) >= _LEAST_HEIGHT * np.ptp(stretched(joined)):
                groups[-1].append(axes)
            else:
                groups.append([axes])
        for group in groups:
            limits = [limit for axes in group for limit in axes.get_ylim()]
            for axes in group:
                axes.set_ylim(min(limits), max(limits))


def curves_on(axes: Axes) -> list[Line2D]:
    """Return the lines that are drawn in the data's own units, which marks and guides are not."""
    lines = [line for line in axes.lines if line.get_transform() is axes.transData]
    return [line for line in lines if np.size(line.get_xdata())]


def _decades(line: Line2D) -> tuple[float, float] | None:
    values = np.asarray(line.get_ydata(), float)
    exponents = np.log10(values[(values > 0) & np.isfinite(values)])
    return (exponents.min(), exponents.max()) if len(exponents) else None
