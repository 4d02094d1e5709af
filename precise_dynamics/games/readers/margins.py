"""Whether a table's first row and column are names, and its last ones sums.

Each test reads the cells in one way, or raises the question that the user must answer.
"""

import re
from collections.abc import Sequence
from itertools import chain, pairwise

from precise_dynamics.base.errors import InputError
from precise_dynamics.base.text import abbreviate, printable
from precise_dynamics.games.readers.cells import is_entry, is_number, is_text, values_of
from precise_dynamics.games.readers.layout import question
from precise_dynamics.games.readers.rows import Row

Cells = Sequence[str]
Grid = Sequence[Cells]

# What people write in the corner. The second kind may as well name an action.
_CORNER = re.compile(
    r"(?:row|index|id|name|label|action|strategy|strategie|player|plan|payoff)s?|#|unnamed: \d.*"
    r"|[^\\]+\\.*|\\(?:diagbox|backslashbox).*|(?:row|player ?1|p1)[^/]*/.*",
    re.IGNORECASE,
)
_QUANTITY = re.compile(r"(?:bid|price|offer|quantity|amount|effort|troop|level)s?", re.IGNORECASE)
SUMMARY = re.compile(
    r"(?:(?:grand|row|col|column)[ ._]*)?"
    r"(?:total[es]?|sum(?:s|me|a)?|somme|gesamt|average|avg|mean|(?:min|max)(?:imum|ima)?"
    r"|maxi?min|minimax|minmax|(?:worst|best)[ -]case)(?: of (?:row|column)s?)?[:.]?",
    re.IGNORECASE,
)


def action_names(lines: Grid, kind: str, is_told: bool | None) -> list[str] | None:
    """Return the innermost line of names. A "row" or "column" without its own may be no action."""
    if not lines:
        return None
    if len(set(lines[-1]) - {""}) == len(lines[-1]):
        return list(lines[-1])
    if is_told:
        return [" ".join(filter(None, parts)) for parts in zip(*lines, strict=True)]
    ways = "(--labels), or a profile (--profiles)" if kind == "row" else "(--header)"
    raise InputError(
        f"the {kind}s' names ({shown(lines[-1])}) repeat or are missing, as with two {kind}s for "
        f"each action; write pairs such as (3, -1), or say that each {kind} is an action {ways}"
    )


def refuse_entries_in(names: Cells, marks: str) -> None:
    """Refuse names such as `Up 3` and `Down 0`, unless they go as `Row 1` and `Row 2` do."""
    parts = [re.fullmatch(rf"(.+?)[{marks}]\s*+([-+−$(.\d]\S*)", name[:200]) for name in names]
    if len({part[1] for part in parts if part and is_entry(part[2])}) == len(names):
        raise InputError(
            f"{shown(names[:1])!r} may be a row's name (--labels), or end in an entry; use one "
            "separator between all cells and write pairs as (3, -1), or if spaces separate them, "
            "say that commas are in pairs (--comma pair) or in numbers (--comma decimal)"
        )


def lacks_corner(line: Row, side: Cells, header: bool | None, labels: bool | None) -> bool:
    """Decide whether a line with one cell too few names all columns but the first."""
    if not line.is_words:
        is_told = bool(header) and all(map(is_entry, line.cells))
        is_named = all(map(is_text, side)) or (line.set_off and is_ordered(side))
        return is_told or (is_named and is_ordered(line.cells))
    # R and pandas set their headers off. A lone word that is not set off is a title.
    is_printed = line.set_off and len(line.cells) > 1
    if all(map(is_text, side)) or (is_printed and (header or is_ordered(side))):
        return True
    if len(line.cells) == 1 and not line.set_off:
        return False
    if counts(side) and not (header or labels):
        readings = {True: "name the columns beside numbered rows", False: "be a title"}
        raise question(f"line {line.line}", "header", readings)
    return bool(labels or (header and counts(side)))


def is_numbered_header(cells: Cells) -> bool:
    return bool(_CORNER.fullmatch(cells[0]) or _QUANTITY.fullmatch(cells[0])) and climbs(cells[1:])


def first_row_is_names(grid: Grid, labels: bool | None) -> bool | None:
    """Decide about a first row that holds numbers, or return None if both readings fit."""
    (corner, *top), side = grid[0], [row[0] for row in grid[1:]]
    labelled = labels or all(map(is_text, side))
    if not side or (corner and not (labelled or is_entry(corner) or is_text(corner))):
        return False
    if labelled or is_entry(corner):
        return _starts_with_names(grid, labelled)
    # The corner heads numbers, so it stands over names, or is a spoilt entry.
    both = _are_names(top, grid) and _are_names(side, grid)
    numbered = not corner and counts(top) and counts(side)
    return both or numbered or (top == side and len(top) > 1 and rises(top)) or None


def first_column_is_names(grid: Grid, names: Cells) -> bool:
    side = [row[0] for row in grid]
    is_odd_corner = names and is_text(names[0]) and not any(map(is_text, names[1:]))
    if len(grid[0]) == 1 or is_odd_corner or all(map(is_text, side)):
        return len(grid[0]) > 1
    columns = list(zip(*(row[:9] for row in ([names, *grid] if names else grid)), strict=True))
    if (answer := _starts_with_names(columns, bool(names))) is None:
        readings = {True: "name the rows", False: "be a column of the game"}
        raise question(f"the first column ({shown(side)})", "labels", readings)
    return answer


def _starts_with_names(lines: Grid, named: bool) -> bool | None:
    """Decide about the first of some rows, or columns, or return None if both readings fit.

    `named` says that each of the others starts with its name.
    """
    (corner, *top), side = lines[0], [line[0] for line in lines[1:]]
    if not named:
        both = len(top) > 2 and len(side) > 1 and climbs(top) and climbs(side)
        return None if _may_number(lines, False) or (both and not _is_plane(lines)) else False
    if not corner:
        return True
    if _CORNER.fullmatch(corner):
        return counts(top) or climbs(top) or not any(map(is_entry, top)) or "\\" in corner or None
    styles = set(map(_style, side))
    is_odd = len(side) > 1 and len(styles) == 1 and _style(corner) not in styles
    if (is_odd or _QUANTITY.fullmatch(corner)) and is_ordered(top):
        return None
    doubtful = any(map(is_text, top[:1])) or _may_number([line[1:] for line in lines], True)
    return None if doubtful else False


def has_bare_totals(grid: Grid) -> bool:
    """Tell whether the last row and the last column hold the sums of the others."""
    if min(len(grid), len(grid[0])) < 3 or not any(values_of(grid[-1][-1:])):
        return False
    lines = map(values_of, chain(grid, zip(*grid, strict=True)))
    return all(values and sum(values[:-1]) == values[-1] for values in lines)


def counts(cells: Cells) -> bool:
    """Tell whether the cells count up from 0 or 1."""
    return any(all(cell == str(k) for k, cell in enumerate(cells, start)) for start in (0, 1))


def climbs(cells: Cells) -> bool:
    """Tell whether the cells rise in even steps. Any two do, so those must look like headings."""
    values = values_of([cell.strip("()") for cell in cells])
    steps = {after - before for before, after in pairwise(values)}
    if len(steps) != 1 or (step := min(steps)) <= 0:
        return False
    return len(values) > 2 or values in ([0, 1], [1, 2]) or (values[0] == step and step % 5 == 0)


def rises(cells: Cells) -> bool:
    values = values_of(cells)
    return bool(values) and all(a < b for a, b in pairwise(values))


def is_ordered(cells: Cells) -> bool:
    return rises(cells) or rises(cells[::-1])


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
    if not all(rows := list(map(values_of, corner))):
        return False
    across = {b - a for row in rows for a, b in pairwise(row)}
    down = {b[0] - a[0] for a, b in pairwise(rows)}
    return len(across) == len(down) == 1


def _are_names(cells: Cells, grid: Grid) -> bool:
    # Allocations such as (2,0) are names where the entries are plain numbers.
    unlike_entries = is_number(grid[-1][-1]) and not any(map(is_number, cells))
    return len(cells) > 1 and (unlike_entries or any(map(is_text, cells)) or climbs(cells))


def _style(label: str) -> tuple[bool, ...]:
    return label[:1].islower(), label[-1:].isdigit(), len(label) == 1


def shown(cells: Cells) -> str:
    return abbreviate(printable(", ".join(cell or "an empty cell" for cell in cells[:50])))
