"""The float64 summary of a run that plots use, in bounded memory."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Part = tuple[NDArray[Any], Floats]
"""Rounds and their rows. Rounds past int64 are Python integers."""

_MAX_NUMBERS = 2**23
_MAX_ROWS = 2**20


class Record:
    """Rows of a round's gap, x, y and measures: every round, until there are too many.

    From then on each group of rounds keeps its highest and its lowest gap, so no peak is lost.
    """

    def __init__(self, columns: int) -> None:
        self.capacity = max(1024, min(_MAX_ROWS, _MAX_NUMBERS // columns))
        self.group = 1
        self._parts: list[Part] = [(np.empty(0, np.int64), np.empty((0, columns)))]
        self._count = 0

    def add_rounds(self, first: int, rows: Floats) -> None:
        """Add consecutive rounds."""
        kept = _extremes(rows[:, 0], self.group) if self.group > 2 else np.arange(len(rows))
        offsets = kept if first + len(rows) < 2**62 else kept.astype(object)
        self.add_samples(offsets + first, rows[kept] if self.group > 2 else rows)

    def add_samples(self, rounds: NDArray[Any], rows: Floats) -> None:
        self._parts.append((rounds, rows))
        self._count += len(rounds)
        while self._count > self.capacity:
            all_rounds, all_rows = self.table()
            kept = np.union1d([0], _extremes(all_rows[:, 0], 4))
            self._parts, self._count = [(all_rounds[kept], all_rows[kept])], len(kept)
            self.group = max(4, 2 * self.group)

    def table(self, then: Part | None = None) -> Part:
        """Return the rounds and their rows, and then some more."""
        rounds, rows = zip(*self._parts, *([then] if then else []), strict=True)
        whole = np.concatenate(rounds), np.concatenate(rows)
        self._parts = [(whole[0][: self._count], whole[1][: self._count])]
        return whole


def round_numbers(rounds: list[int]) -> NDArray[Any]:
    return np.array(rounds, np.int64 if max(rounds, default=0) < 2**62 else object)


def _extremes(gaps: Floats, group: int) -> NDArray[np.intp]:
    """Return, in order, where each group of gaps is highest and where it is lowest."""
    group = min(group, len(gaps))
    groups = np.pad(gaps, (0, -len(gaps) % group), "edge").reshape(-1, group)
    starts = np.arange(0, len(gaps), group)
    return np.union1d(starts + groups.argmax(axis=1), starts + groups.argmin(axis=1))
