"""What can be drawn on one pair of axes: a path, probabilities, or gaps against time."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator, NullFormatter, StrMethodFormatter

from precise_dynamics.figures.style import COLOURS, GREY, INK
from precise_dynamics.figures.thinning import along_path, outline
from precise_dynamics.numbers.floats import Floats

POINT: dict[str, Any] = {"linestyle": "none", "zorder": 4, "clip_on": False}
EQUILIBRIUM: dict[str, Any] = POINT | {
    "marker": "x",
    "color": INK,
    "ms": 8.5,
    "mew": 0.9,
    "zorder": 3,
}
START: dict[str, Any] = POINT | {"marker": "o", "color": INK, "mfc": "white", "ms": 4, "mew": 0.9}

_TRIANGLE = np.array([[0, 0], [1, 0], [0.5, math.sqrt(3) / 2]])
_MAX_DOTS = 40_000
_LONGEST_LINE, _LONGEST_CHORD = 150, 0.1
_MAX_NAMED_ACTIONS, _MAX_DRAWN_ACTIONS = 7, 30
# Log axes overflow near the ends of float64's range.
_MAX_DECADES = 250


def draw_square(axes: Axes, t: Floats, x: Floats, y: Floats, colour: str = COLOURS[0]) -> None:
    """Draw the path of both players' weights on their first actions."""
    _draw_path(axes, t, x, y, colour)
    ticks = [0, 0.25, 0.5, 0.75, 1]
    axes.set(xlim=(-0.04, 1.04), ylim=(-0.04, 1.04), xlabel="$x^t[1]$", ylabel="$y^t[1]$")
    axes.set_xticks(ticks, ["0", "", "0.5", "", "1"])
    axes.set_yticks(ticks, ["0", "", "0.5", "", "1"])
    axes.set_box_aspect(1)
    axes.spines[:].set_visible(True)


def draw_simplex(
    axes: Axes, t: Floats, strategies: Floats, names: Sequence[str], colour: str = COLOURS[0]
) -> None:
    """Draw one player's path in the triangle whose corners are the three actions."""
    axes.fill(*_TRIANGLE.T, facecolor="#F6F6F6", edgecolor=GREY, linewidth=0.6)
    across, up = in_triangle(strategies)
    _draw_path(axes, t, across, up, colour)
    places = [((-4, -5), "left", "top"), ((4, -5), "right", "top"), ((0, 4), "center", "bottom")]
    for name, corner, (offset, ha, va) in zip(names, _TRIANGLE, places, strict=True):
        axes.annotate(name, corner, offset, textcoords="offset points", ha=ha, va=va, size=9)
    axes.set(xlim=(-0.05, 1.05), ylim=(-0.1, 0.98), aspect="equal")
    axes.set_axis_off()


def in_triangle(strategies: Floats) -> Floats:
    return np.transpose(strategies @ _TRIANGLE)


def draw_probabilities(axes: Axes, t: Floats, strategies: Floats, names: Sequence[str]) -> None:
    """Draw each action's probability. Of many actions, only the most played are named or drawn."""
    ranked = np.argsort(-strategies.mean(axis=0), kind="stable")
    named = sorted(ranked[:_MAX_NAMED_ACTIONS])
    for action in ranked[_MAX_NAMED_ACTIONS:_MAX_DRAWN_ACTIONS]:
        draw_curve(axes, t, strategies[:, action], color="#BBBBBB", linewidth=0.6)
    lines = [draw_curve(axes, t, strategies[:, action], linewidth=1) for action in named]
    drawn = f"top {_MAX_DRAWN_ACTIONS} of {len(names)}" if len(names) > _MAX_DRAWN_ACTIONS else None
    labels = [names[action] for action in named]
    axes.legend(lines, labels, title=drawn, loc="upper left", bbox_to_anchor=(1, 1), handlelength=1)
    top = min(1, 1.1 * strategies.max())
    axes.set(ylim=(-0.03 * top, 1.03 * top), ylabel="probability")
    time_axis(axes, t[-1])


def draw_curve(axes: Axes, t: Floats, values: Floats, **look: Any) -> Any:
    kept = outline(t, values)
    return axes.plot(t[kept], values[kept], marker="o" if len(t) <= 30 else "", ms=3, **look)[0]


def draw_gaps(axes: Axes, t: Floats, curves: Mapping[str, Floats], digits: int | None) -> None:
    """Draw gaps on a log axis. Those that are 0 to so many digits are marked along its foot."""
    decades = min(digits or _MAX_DECADES, _MAX_DECADES)
    gaps = np.array(list(curves.values()))
    is_zero, is_huge = gaps < 10.0**-decades, gaps > 10.0**_MAX_DECADES
    for name, curve in zip(curves, np.select([is_zero, is_huge], [0, np.nan], gaps), strict=True):
        draw_curve(axes, t, curve, label=name, linewidth=1)
    if is_zero.all():
        axes.set(ylim=(-0.05, 1))
        return
    if (is_zero | is_huge).all():
        axes.set_yticks([])
    else:
        axes.set_yscale("log")
        axes.grid(axis="y", color="#E6E6E6", linewidth=0.5)
    _mark_edge(axes, t, is_zero.any(axis=0), 0, f"0, or under $10^{{-{decades}}}$")
    _mark_edge(axes, t, is_huge.any(axis=0), 1, f"over $10^{{{_MAX_DECADES}}}$")


def time_axis(axes: Axes, last: float) -> None:
    axes.set(xlabel="round $t$", xlim=(-0.02 * last, 1.02 * last if last > 30 else last + 1))
    axes.xaxis.set_major_locator(MaxNLocator("auto", integer=True, steps=[1, 2, 5, 10]))
    if last < 10**6:
        axes.xaxis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))
        axes.locator_params(axis="x", nbins=5 if last < 10**4 else 4)


def log_time_axis(axes: Axes, last: float) -> None:
    axes.set(xlabel="round $t$", xscale="log", xlim=(0.9, max(10, last)))
    axes.xaxis.set_minor_formatter(NullFormatter())


def _mark_edge(axes: Axes, t: Floats, is_beyond: Any, edge: int, label: str) -> None:
    """Mark rounds along the foot (0) or the top (1), at most one in each hundredth of the axis."""
    if len(rounds := t[is_beyond]):
        rounds = rounds[np.unique(np.round(100 * rounds / t[-1]), return_index=True)[1]]
        look: Any = POINT | {"marker": "v^"[edge], "ms": 3, "color": GREY, "label": label}
        axes.plot(rounds, [edge] * len(rounds), transform=axes.get_xaxis_transform(), **look)


def _draw_path(axes: Axes, t: Floats, across: Floats, up: Floats, colour: str) -> None:
    """Join the points, unless the line would fill the panel or cut across rounds not recorded."""
    kept, moves = along_path(across, up), np.hypot(np.diff(across), np.diff(up))
    chords = moves[(np.diff(t) > 1) & (moves > _LONGEST_CHORD)]
    if moves.sum() > _LONGEST_LINE or chords.sum() > moves.sum() / 10:
        # A regular stride could fall in step with the cycle.
        kept = np.random.default_rng(0).permutation(kept)[:_MAX_DOTS]
        size = 2.5 if len(kept) < _MAX_DOTS // 8 else 1.2
        axes.plot(across[kept], up[kept], ".", color=colour, ms=size, mew=0, rasterized=True)
    else:
        width = 0.9 if moves.sum() < _LONGEST_LINE / 10 else 0.5
        axes.plot(across[kept], up[kept], color=colour, linewidth=width)
    axes.plot(across[0], up[0], label="start", **START)
