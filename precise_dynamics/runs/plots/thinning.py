"""Which points of a long curve to draw, so that it looks the same and loses no peak."""

import numpy as np
from numpy.typing import NDArray

from precise_dynamics.base.numbers.floats import Floats

Indices = NDArray[np.intp]

# More than a panel has pixels across.
_STRETCHES, _EARLY_STRETCHES = 1000, 300
# Along a path, a point is kept each time it has moved this far.
_PATH_STEP = 0.004


def outline(t: Floats, *curves: Floats) -> Indices:
    """Return the ends, and where each curve is highest and lowest in each short stretch of time.

    The stretches are short on a linear and on a logarithmic axis.
    """
    if len(t) <= 2 * _STRETCHES:
        return np.arange(len(t))
    edges = np.union1d(
        np.linspace(t[0], t[-1], _STRETCHES, endpoint=False),
        np.geomspace(t[0], t[-1], _EARLY_STRETCHES, endpoint=False),
    )
    starts = np.unique(np.searchsorted(t, edges))
    lengths = np.diff(starts, append=len(t))
    kept = [np.array([0, len(t) - 1])]
    for curve in curves:
        for extreme in (np.fmin, np.fmax):
            reached = np.flatnonzero(curve == np.repeat(extreme.reduceat(curve, starts), lengths))
            kept.append(np.append(reached, 0)[np.searchsorted(reached, starts)])
    return np.unique(np.concatenate(kept))


def along_path(across: Floats, up: Floats) -> Indices:
    """Return the ends of a path in the unit square, and points spaced by the distance covered."""
    covered = np.cumsum(np.hypot(np.diff(across), np.diff(up)))
    moves = np.flatnonzero(np.diff(covered // _PATH_STEP, prepend=0))
    return np.unique(np.concatenate([[0, len(across) - 1], moves, moves + 1]))
