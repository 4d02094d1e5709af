"""Whether a table's first row and column are names, and its last ones sums.

Each test reads the cells in one way, or raises the question that the user must answer.
"""

import re
from collections.abc import Sequence
from fractions import Fraction
from itertools import pairwise

from precise_dynamics.games.readers.cells import is_entry, is_number, is_text, lone_value
from precise_dynamics.games.readers.layout import question
from precise_dynamics.text import abbreviate, printable

Cells = Sequence[str]
Grid = Sequence[Cells]

CORNER = re.compile(
    r"(?:row|index|id|name|label|action|strategy|strategie|player|plan|payoff)s?|#|unnamed: \d.*"
    r"|.*\\.*|(?:row|player ?1|p1)[^/]*/.*",
    re.IGNORECASE,
)
SUMMARY = re.compile(
    r"(?:(?:grand|row|col|column)[ ._]*)?"
    r"(?:total[es]?|sum(?:s|me|a)?|somme|gesamt|average|avg|mean|(?:min|max)(?:imum|ima)?"
    r"|maxi?min|minimax|minmax|(?:worst|best)[ -]case)(?: of (?:row|column)s?)?[:.]?",
    re.IGNORECASE,
)


def first_row_is_names(grid: Grid, line: int, labels: bool | None) -> bool:
    """Decide about a first row that holds numbers."""
    (corner, *top), side = grid[0], [row[0] for row in grid[1:]]
    if not side:
        return False
    labelled = labels or all(map(is_text, side))
    if not is_entry(corner) and not labelled:
        # The corner heads numbers, so it stands over names, or is a spoilt entry.
        if corner and not is_text(corner):
            return False
        if _are_names(top, grid) and _are_names(side, grid):
            return True
        if top == side and rises(top) and len(top) > 1:
            return True
        doubtful = True
    elif labelled and not corner:
        return True
    elif labelled and (CORNER.fullmatch(corner) or any(map(is_text, top))):
        if CORNER.fullmatch(corner) and rises(top) and len(side) > 1:
            return True
        doubtful = bool(CORNER.fullmatch(corner)) or not all(map(is_number, top[:1]))
    elif labelled:
        styles = set(map(_style, side))
        odd_corner = len(side) > 1 and len(styles) == 1 and _style(corner) not in styles
        doubtful = _may_number([row[1:] for row in grid], True) or (odd_corner and rises(top))
    else:
        both = len(top) > 2 and len(side) > 1 and climbs(top) and climbs(side)
        doubtful = _may_number(grid, False) or (both and not _is_plane(grid))
    if doubtful:
        raise question(
            f"line {line} ({_shown(grid[0])})",
            "header",
            {True: "name the columns", False: "be a row of the game"},
        )
    return False


def first_column_is_names(grid: Grid, names: Cells | None) -> bool:
    side = [row[0] for row in grid]
    if len(grid[0]) == 1:
        return False
    if all(map(is_text, side)):
        return True
    if names and (not names[0] or (is_text(names[0]) and not any(map(is_text, names[1:])))):
        return True
    headed = bool(names and CORNER.fullmatch(names[0]))
    if headed and (counts(side) or not any(map(is_entry, side))):
        return True
    if headed or _may_number(list(zip(*(row[:5] for row in grid), strict=True)), bool(names)):
        raise question(
            f"the first column ({_shown(side)})",
            "labels",
            {True: "name the rows", False: "be a column of the game"},
        )
    return False


def has_bare_totals(grid: Grid) -> bool:
    """Tell whether the last row and the last column hold the sums of the others."""
    if min(len(grid), len(grid[0])) < 3 or not lone_value(grid[-1][-1]):
        return False

    def adds_up(cells: Cells) -> bool:
        values = _values(cells)
        return bool(values) and sum(values[:-1]) == values[-1]

    return all(map(adds_up, grid)) and all(map(adds_up, zip(*grid, strict=True)))


def counts(cells: Cells) -> bool:
    """Tell whether the cells count up from 0 or 1."""
    return any(all(cell == str(k) for k, cell in enumerate(cells, start)) for start in (0, 1))


def climbs(cells: Cells) -> bool:
    """Tell whether the cells rise in even steps. Any two do, so those must be 0, 1 or k, 2k."""
    values = _values(cells)
    steps = {after - before for before, after in pairwise(values)}
    if len(steps) != 1 or min(steps) <= 0:
        return False
    return len(values) > 2 or values == [0, 1] or values[1] == 2 * values[0]


def _may_number(grid: Grid, named: bool) -> bool:
    """Tell whether the first row may number the columns. `named` says that the rows have names."""
    top = grid[0]
    if len(grid) < 2 or not climbs(top) or (top[0].startswith("-") and not named):
        return False
    # Without its first row the game must still give both players a choice, unless pandas wrote it.
    return (len(grid) > 2 or list(top[:3]) == ["0", "1", "2"]) and not _is_plane(grid)


def _is_plane(grid: Grid) -> bool:
    """In 1,2,3 / 4,5,6 / 7,8,9 all rows and columns go evenly, so the first do not stand out."""
    corner = [row[:5] for row in grid[:5]]
    if not all(rows := list(map(_values, corner))):
        return False
    across = {b - a for row in rows for a, b in pairwise(row)}
    down = {b[0] - a[0] for a, b in pairwise(rows)}
    return len(across) == len(down) == 1


def _are_names(cells: Cells, grid: Grid) -> bool:
    if len(cells) < 2:
        return False
    # Allocations such as (2,0) are names where the entries are plain numbers.
    unlike_entries = is_number(grid[-1][-1]) and not any(map(is_number, cells))
    return unlike_entries or any(map(is_text, cells)) or climbs(cells)


def rises(cells: Cells) -> bool:
    values = _values(cells)
    return len(values) > 1 and all(a < b for a, b in pairwise(values))


def _values(cells: Cells) -> list[Fraction]:
    """Return nothing unless all cells are numbers."""
    values = []
    for cell in cells:
        if (value := lone_value(cell)) is None:
            return []
        values.append(value)
    return values


def _style(label: str) -> tuple[bool, ...]:
    return label[:1].islower(), label[-1:].isdigit(), len(label) == 1


def _shown(cells: Cells) -> str:
    return abbreviate(printable(", ".join(cell or "an empty cell" for cell in cells[:50])))
