"""What can be drawn on one pair of axes: a path, probabilities, or gaps against time."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from precise_dynamics.base.numbers.floats import Floats
from precise_dynamics.runs.plots.scales import curves_on, fit_log_axis
from precise_dynamics.runs.plots.style import GREY, INK, legend_entries
from precise_dynamics.runs.plots.thinning import along_path, outline

POINT: dict[str, Any] = {"linestyle": "none", "zorder": 4, "clip_on": False}
EQUILIBRIUM: dict[str, Any] = POINT | {
    "marker": "x",
    "color": INK,
    "ms": 8.5,
    "mew": 0.9,
    "zorder": 3,
}
START: dict[str, Any] = POINT | {"marker": "o", "color": INK, "mfc": "white", "ms": 4, "mew": 0.9}

_BESIDE: dict[str, Any] = {"loc": "upper left", "bbox_to_anchor": (1, 1), "handlelength": 1}
_INSIDE: dict[str, Any] = {"loc": "best", "frameon": True, "framealpha": 0.85, "edgecolor": "none"}
_TRIANGLE = np.array([[0, 0], [1, 0], [0.5, math.sqrt(3) / 2]])
_TRIANGLE_LABEL = "_triangle"
# More dots would fill the panel, and slow down a PDF reader.
_MAX_DOTS = 40_000
# In widths of the panel. A longer path is a tangle, and a longer step a visible false chord.
_LONGEST_LINE, _LONGEST_CHORD = 150, 0.1
# One name for each colour of the palette. The others are grey, and more would hide those.
_MAX_NAMED_ACTIONS, _MAX_DRAWN_ACTIONS = 7, 30
# Log axes overflow near the ends of float64's range.
MAX_DECADES = 250


def draw_square(
    axes: Axes, t: Floats, x: Floats, y: Floats, colour: str | None, label: str = ""
) -> None:
    """Draw the path of both players' weights on their first actions.

    With no colour it takes the axes' next one.
    """
    _draw_path(axes, t, x, y, colour, label)
    ticks = [0, 0.25, 0.5, 0.75, 1]
    axes.set(xlim=(-0.04, 1.04), ylim=(-0.04, 1.04), xlabel="$x^t[1]$", ylabel="$y^t[1]$")
    axes.set_xticks(ticks, ["0", "", "0.5", "", "1"])
    axes.set_yticks(ticks, ["0", "", "0.5", "", "1"])
    axes.set_box_aspect(1)
    axes.spines[:].set_visible(True)


def draw_simplex(
    axes: Axes,
    t: Floats,
    strategies: Floats,
    names: Sequence[str],
    colour: str | None,
    label: str = "",
) -> None:
    """Draw one player's path in the triangle whose corners are the three actions."""
    has_triangle = any(patch.get_label() == _TRIANGLE_LABEL for patch in axes.patches)
    across, up = in_triangle(strategies)
    _draw_path(axes, t, across, up, colour, label)
    if has_triangle:
        return
    axes.fill(
        *_TRIANGLE.T, facecolor="#F6F6F6", edgecolor=GREY, linewidth=0.6, label=_TRIANGLE_LABEL
    )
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
    for action in named:
        draw_curve(axes, t, strategies[:, action], linewidth=1, label=names[action])
    drawn = f"top {_MAX_DRAWN_ACTIONS} of {len(names)}" if len(names) > _MAX_DRAWN_ACTIONS else None
    legend(axes, beside=True, title=drawn)
    top = min(1, 1.1 * max(float(np.max(line.get_ydata())) for line in curves_on(axes)))
    axes.set(ylim=(-0.03 * top, 1.03 * top), ylabel="probability")


def draw_curve(axes: Axes, t: Floats, values: Floats, **look: Any) -> Any:
    kept = outline(t, values)
    return axes.plot(t[kept], values[kept], marker="o" if len(t) <= 30 else "", ms=3, **look)[0]


def draw_gaps(axes: Axes, t: Floats, curves: Mapping[str, Floats], digits: int | None) -> None:
    """Draw gaps on a log axis. Those that are 0 to so many digits are marked along its foot."""
    decades = min(digits or MAX_DECADES, MAX_DECADES)
    gaps = np.array(list(curves.values()))
    is_zero, is_huge = gaps < 10.0**-decades, gaps > 10.0**MAX_DECADES
    for name, curve in zip(curves, np.select([is_zero, is_huge], [0, np.nan], gaps), strict=True):
        draw_curve(axes, t, curve, label=name, linewidth=1)
    if is_zero.all() and len(curves_on(axes)) == len(curves):
        axes.set(ylim=(-0.05, 1))
        legend(axes)
        return
    if not (is_zero | is_huge).all():
        axes.set_yscale("log")
        axes.grid(axis="y", color="#E6E6E6", linewidth=0.5)
    elif axes.get_yscale() != "log":
        axes.set_yticks([])
    _mark_edge(axes, t, is_zero.any(axis=0), 0, f"0, or under $10^{{-{decades}}}$")
    _mark_edge(axes, t, is_huge.any(axis=0), 1, f"over $10^{{{MAX_DECADES}}}$")
    ends = fit_log_axis(axes)
    legend(axes, notes={line: f" (falls to $10^{{{round(low)}}}$)" for line, low in ends.items()})


def legend(
    axes: Axes, *, beside: bool = False, title: str | None = None, notes: Mapping[Any, str] = {}
) -> None:
    """Name each labelled line once, followed by its note if it has one."""
    if entries := legend_entries([axes]):
        labels = [label + notes.get(line, "") for label, line in entries.items()]
        axes.legend(entries.values(), labels, title=title, **(_BESIDE if beside else _INSIDE))


def _mark_edge(axes: Axes, t: Floats, is_beyond: Any, edge: int, label: str) -> None:
    """Mark rounds along the foot (0) or the top (1), sparsely on a linear and on a log axis."""
    if len(rounds := t[is_beyond]):
        places = np.round(100 * rounds / t[-1]) + np.round(10 * np.log10(rounds))
        rounds = rounds[np.unique(places, return_index=True)[1]]
        look: Any = POINT | {"marker": "v^"[edge], "ms": 3, "color": GREY, "label": label}
        axes.plot(rounds, [edge] * len(rounds), transform=axes.get_xaxis_transform(), **look)


def _draw_path(
    axes: Axes, t: Floats, across: Floats, up: Floats, colour: str | None, label: str
) -> None:
    """Join the points, unless the line would fill the panel or cut across rounds not recorded."""
    kept, moves = along_path(across, up), np.hypot(np.diff(across), np.diff(up))
    chords = moves[(np.diff(t) > 1) & (moves > _LONGEST_CHORD)]
    if moves.sum() > _LONGEST_LINE or chords.sum() > moves.sum() / 10:
        # A regular stride could fall in step with the cycle.
        kept = np.random.default_rng(0).permutation(kept)[:_MAX_DOTS]
        size = 2.5 if len(kept) < _MAX_DOTS // 8 else 1.2
        look: Any = {"marker": ".", "linestyle": "none", "ms": size, "mew": 0, "rasterized": True}
    else:
        look = {"linewidth": 0.9 if moves.sum() < _LONGEST_LINE / 10 else 0.5}
    axes.plot(across[kept], up[kept], color=colour, label=label, **look)
    axes.plot(across[0], up[0], label="start", **START)
