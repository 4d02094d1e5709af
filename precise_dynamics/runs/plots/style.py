"""The look that all figures share, and saving them."""

import io
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import matplotlib
import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from matplotlib.rcsetup import cycler

from precise_dynamics.base.errors import InputError
from precise_dynamics.base.files import PLOT_SUFFIXES, PathLike, check_writable, replacing
from precise_dynamics.base.text import printable

# Okabe and Ito's palette, which colour-blind readers can tell apart.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
MORE_COLOURS = ("#882255", "#999933", "#332288", "#888888", "#44AA99")
INK, GREY = "#222222", "#777777"
STAGE_MARKS: dict[str, dict[str, Any]] = {
    "T1": {"marker": "*", "color": "#D62728", "ms": 10, "mec": "white", "mew": 0.4},
    "T2": {"marker": "o", "color": "#1F6FE0", "ms": 6, "mec": "white", "mew": 0.4},
    "T3": {"marker": "s", "color": "#1A9641", "ms": 5.5, "mec": "white", "mew": 0.4},
}
REGULARIZER_TITLES = {
    "entropy": "entropy",
    "log": "log barrier",
    "euclidean": "Euclidean",
    "tsallis:1/2": "Tsallis 1/2",
}

_SETTINGS: Any = {
    "font.family": ["STIXGeneral", "DejaVu Sans"],
    "font.size": 10,
    "mathtext.fontset": "stix",
    "text.usetex": False,
    "axes.titlesize": 10.5,
    "axes.linewidth": 0.6,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.prop_cycle": cycler(color=COLOURS),
    "axes.formatter.use_mathtext": True,
    "axes.formatter.useoffset": False,
    "lines.linewidth": 1.2,
    "legend.frameon": False,
    "legend.fontsize": 9,
    "legend.handletextpad": 0.4,
    "legend.columnspacing": 1.4,
    "xtick.labelsize": 9,
    "ytick.labelsize": 9,
    "xtick.major.width": 0.6,
    "ytick.major.width": 0.6,
    # Journals refuse Type 3 fonts.
    "pdf.fonttype": 42,
    "svg.hashsalt": "precise-dynamics",
}
# Without a date, the same figure gives the same file.
_METADATA: dict[str, Any] = {".pdf": {"CreationDate": None}, ".svg": {"Date": None}}


class _NotebookFigure(Figure):
    """A notebook shows a plain Figure only after pyplot has been used."""

    def _repr_png_(self) -> bytes:
        image = io.BytesIO()
        with matplotlib.rc_context(_SETTINGS):
            self.savefig(image, format="png", dpi=110)
        return image.getvalue()


@contextmanager
def new_figure(width: float, height: float) -> Iterator[Figure]:
    """Yield a figure of so many inches. What is drawn inside the block gets the shared look."""
    with matplotlib.rc_context(_SETTINGS):
        yield _NotebookFigure(figsize=(width, height), layout="constrained")


@contextmanager
def panel_grid(
    count: int, width: float, height: float, extra_height: float
) -> Iterator[tuple[Figure, list[Axes]]]:
    """Yield a new figure, and so many panels of this size, in rows of at most three."""
    across = 2 if count == 4 else min(3, count)
    down = -(-count // across)
    with new_figure(max(4.8, width * across), height * down + extra_height) as figure:
        yield figure, [figure.add_subplot(down, across, place + 1) for place in range(count)]


def figure_of(ax: Axes) -> Figure:
    """Return the figure around axes that a user gave as `ax`."""
    figure = ax.figure.figure if isinstance(ax, Axes) else None
    if not isinstance(figure, Figure):
        raise InputError(f"ax must be matplotlib's Axes, not a {type(ax).__name__}")
    return figure


def given_axes(ax: Any) -> list[Axes]:
    """Return the axes that a user gave as `ax`: one, or a list or array of them."""
    grid = list(np.ravel(ax))
    for axes in grid:
        figure_of(axes)
    return grid


def legend_entries(panels: Iterable[Axes]) -> dict[str, Artist]:
    """Return what is labelled in these panels: each label once, and the marks after the curves."""
    entries: dict[str, Artist] = {}
    for axes in panels:
        # Matplotlib's own list leaves out a user's label that begins with an underscore.
        lines = {str(line.get_label()): line for line in axes.lines}
        entries |= {
            k: v for k, v in lines.items() if not re.fullmatch(r"(_child\d+|_nolegend_)?", k)
        }
        handles, labels = axes.get_legend_handles_labels()
        entries.update(zip(labels, handles, strict=True))
    # Marks are drawn unclipped, so that they show on the edge of a panel.
    return dict(sorted(entries.items(), key=lambda entry: not entry[1].get_clip_on()))


def legend_below(figure: Figure, panels: Iterable[Axes], note: str | None = None) -> None:
    """Put one legend under the figure: the note, and each of these panels' labels once."""
    entries: dict[str, Artist] = {note: Patch(visible=False)} if note else {}
    entries |= legend_entries(panels)
    if entries:
        columns = len(entries) if len(entries) <= 7 else 4
        figure.legend(entries.values(), entries, loc="outside lower center", ncols=columns)


def save_figure(figure: Figure, path: PathLike, *, dpi: int = 200) -> None:
    """Write a PNG, PDF or SVG file, whole or not at all."""
    suffix = check_writable(path, PLOT_SUFFIXES).suffix.lower()
    # On a full disk, matplotlib's PDF writer buries the error under one of its own.
    image = io.BytesIO()
    with matplotlib.rc_context(_SETTINGS):
        figure.savefig(image, format=suffix[1:], dpi=dpi, metadata=_METADATA.get(suffix))
    with replacing(path) as scratch:
        scratch.write_bytes(image.getvalue())


def plain(text: object) -> str:
    """Return users' text in a form that matplotlib shows as it is, and never as mathematics.

    A control character is blanked, since an SVG file that held one would not be XML.
    """
    return "\n".join(map(printable, str(text).split("\n"))).replace("$", r"\$")
