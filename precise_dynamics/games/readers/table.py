"""Matrices in CSV, TSV and plain text, among titles, labels and notes."""

import csv
import io
import re
from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import pairwise
from typing import NamedTuple

from precise_dynamics.errors import InputError
from precise_dynamics.games.entries import MAX_ENTRIES, check_shape
from precise_dynamics.games.readers.cells import CellReader, is_number, is_text
from precise_dynamics.text import abbreviate

Names = list[str] | None

_MAX_CELLS = 4 * MAX_ENTRIES
_COMMENT = re.compile(r"\s*#(?:\s|$|#+\s|[A-Za-z][^,;\t/!?]*$)")
_CORNER = re.compile(
    r"(?:row|index|id|name|label|action|strategy|player)s?|#|unnamed: 0|.*\\.*"
    r"|(?:row|player ?1|p1)[^/]*/.*",
    re.IGNORECASE,
)
_TOTAL = re.compile(r"(?:grand |row |column )?(?:totals?|sum|average|mean):?", re.IGNORECASE)


class _Row(NamedTuple):
    line: int
    cells: list[str]
    """Up to the last one that is not empty."""
    filled: list[str]
    width: int

    @property
    def is_all_text(self) -> bool:
        return all(map(is_text, self.filled))


def parse_table(text: str) -> tuple[list[list[Fraction]], Names, Names]:
    """Return the entries, the rows' labels and the columns' labels."""
    if max(map(text.count, "\n\r\t;,|")) > _MAX_CELLS or text.count(" ") > 8 * _MAX_CELLS:
        raise InputError(f"the table has more than {MAX_ENTRIES:,} entries, the limit")
    lines = ["\n" if _COMMENT.match(line) else line for line in io.StringIO(text, newline=None)]
    if lines and (hint := re.fullmatch(r'"?sep=([,;\t|])"?\s*', lines[0])):
        separator, lines[0] = hint[1], "\n"
    else:
        separator = _separator(lines)
    header, body = _locate(list(_split(lines, separator)))
    columns = sorted({j for row in body for j, cell in enumerate(row.cells) if cell})
    check_shape(len(body), max(len(columns) - 1, 1))
    names = _column_names(header, body, columns, separator)
    labelled = _has_row_labels(names, body, columns)
    row_labels = [_cell(row, columns[0]) for row in body] if labelled else None
    columns, names = columns[labelled:], names and names[labelled:]
    for labels, kind in ((row_labels, "row"), (names, "column")):
        if labels and _TOTAL.fullmatch(labels[-1]):
            raise InputError(f"the last {kind}, {labels[-1]!r}, is no action; delete or rename it")
    return _numbers(body, columns, separator), row_labels, names


def _split(lines: Sequence[str], separator: str) -> Iterator[_Row]:
    """Yield the rows that are not empty."""
    if separator == " ":
        lines = [line.replace("\t", " ").strip() + "\n" for line in lines]
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    line = 1
    try:
        for record in reader:
            cells = [cell.strip() for cell in record]
            while cells and not cells[-1]:
                cells.pop()
            if cells:
                yield _Row(line, cells, list(filter(None, cells)), len(record))
            line = reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"line {reader.line_num}: {error}") from None


def _separator(lines: Sequence[str]) -> str:
    """Return the separator that splits the most rows into cells, with a number among them."""
    with_digits = list(filter(re.compile(r"\d").search, lines))
    sample = [line[:2000] for line in with_digits[:30] + with_digits[30:][-30:]]

    def score(separator: str) -> int:
        rows = (row.filled for line in sample for row in _split([line], separator))
        return sum(
            len(cells) > 1 and not cells[0].endswith(",") and any(map(is_number, cells))
            for cells in rows
        )

    # Among equals, the first wins: a comma may be a decimal mark, and a space part of a name.
    best = max("\t;,| ", key=score)
    return best if score(best) else ","


def _locate(rows: list[_Row]) -> tuple[_Row | None, list[_Row]]:
    """Drop titles and closing notes, and return the header and the rows of numbers."""
    end = len(rows)
    while end and rows[end - 1].is_all_text:
        end -= 1
    if not end:
        raise InputError("the file has no rows of numbers")
    last = rows[end - 1]
    # Other text under the numbers may be a spoilt row.
    if end < len(rows) and rows[end].line > last.line + 1 and _is_note(rows[end]):
        rows = rows[:end]
    start = 0
    while _is_heading(rows[start], rows[start + 1 : start + 4], last):
        start += 1
    for upper, lower in pairwise(rows[:start]):
        is_header = len(upper.cells) == len(last.cells) <= len(upper.filled) + 1 > 2
        lost_row = len(lower.filled) == 1 or not upper.cells[0]
        if is_header and lost_row and lower.cells[0] and is_text(last.filled[0]):
            raise InputError(f"line {lower.line} has a label but no numbers; fill or delete it")
    first = rows[start]
    header = rows[start - 1] if start else None
    named = header and len(header.filled) >= max(len(last.filled) - 1, 2)
    if start < end - 1 and _is_numbered_header(first, rows[start + 1 :], bool(named)):
        return first, rows[start + 1 :]
    return header, rows[start:]


def _is_note(row: _Row) -> bool:
    return " " in row.filled[0] and not any("\n" in cell for cell in row.filled)


def _is_heading(row: _Row, following: list[_Row], last: _Row) -> bool:
    """Tell a title or a header from a first row of numbers, even a spoilt one."""
    if row.is_all_text:
        return True
    if row is last or not is_text(row.filled[0]) or len(row.cells) == len(last.cells):
        return False
    # "Year, 2024" is a title, unless it could be a row with a wrong label or length.
    if any(other.is_all_text and other.line < last.line for other in following):
        return True
    return not is_text(last.filled[0]) and sum(map(is_number, row.filled)) < len(last.filled)


def _is_numbered_header(row: _Row, below: list[_Row], named: bool) -> bool:
    """Decide whether a first row that holds numbers names the columns."""
    left = min(other.cells.index(other.filled[0]) for other in below)
    corner, names = _cell(row, left), row.cells[left + 1 :]
    labels = [_cell(other, left) for other in below]
    if named and (corner or not _counts(names, 2)):
        return False
    if not corner or _CORNER.fullmatch(corner):
        if any(row.cells[:left]):
            return False
        numbered = _counts(names, 2) and (_counts(labels, 2) or not any(map(is_number, labels)))
        if numbered or (not corner and not all(map(is_number, filter(None, names + labels)))):
            return True
        if not corner:
            raise InputError(
                f"line {row.line}: the first cell is empty, so an entry is missing or the "
                "labels are numbers; fill it in, or give the labels a letter"
            )
    floats_below = all("." in cell for other in below for cell in other.filled)
    after_corner = is_text(corner) and (_counts(names, 3) or _CORNER.fullmatch(corner))
    if after_corner or (floats_below and _counts(row.filled, 3)):
        raise InputError(
            f"line {row.line} may number the columns or be a row of the game; "
            "delete it, or put a line of column names above it"
        )
    return False


def _column_names(
    header: _Row | None, body: list[_Row], columns: list[int], separator: str
) -> Names:
    """Return a name for each column in use, or None if the header is just a title."""
    if header is None or (len(header.cells) == 1 and len(columns) > 1):
        return None
    first = [_cell(row, columns[0]) for row in body]
    if len(header.cells) == len(columns) - 1 and all(map(is_text, first)):
        return ["", *header.cells]  # R and aligned text leave the corner out.
    if len(header.cells) == len(columns) - 1 and _counts(first, 2):
        raise InputError(
            f"line {header.line} may be a title, or names for a table whose rows are numbered; "
            'start it with # if it is a title, or with an empty cell ("") if not'
        )
    names = [_cell(header, j) for j in columns]
    unused = set(range(columns[0], body[0].width)).difference(columns)
    if all(names[1:]) and (bare := [j for j in sorted(unused) if _cell(header, j)]):
        raise InputError(f"column {bare[0] + 1} has a name but no numbers; fill or delete it")
    if all(names[1:]) and len(header.cells) == columns[-1] + 1:
        return names
    # Otherwise only a title will do: a sentence, which the separator may have cut up.
    has_words = separator == " " or any(" " in cell for cell in header.cells)
    if len(header.filled) == 1 or has_words or (header.cells[0] and not header.is_all_text):
        return None
    raise InputError(
        f"the names on line {header.line} do not match the {len(columns)} columns below them; "
        "start the line with # if it is a title"
    )


def _has_row_labels(names: Names, body: list[_Row], columns: list[int]) -> bool:
    first = [_cell(row, columns[0]) for row in body]
    if len(columns) == 1:
        return False
    if all(map(is_text, first)):
        return True
    if names is None:
        return False
    corner = _CORNER.fullmatch(names[0])
    if not names[0] or (corner and _counts(first, 1)):
        return True
    if corner or _counts(first, 3):
        raise InputError(
            f"the column {abbreviate(names[0])!r} may number the rows or belong to the game; "
            "empty its heading if it numbers them, or else delete the line of headings"
        )
    return False


def _numbers(body: list[_Row], columns: list[int], separator: str) -> list[list[Fraction]]:
    read = CellReader((_cell(row, j) for row in body for j in columns), separator)
    widest = max(body, key=lambda row: len(row.cells))
    matrix = []
    for row in body:
        if len(row.cells) < len(widest.cells) and not row.is_all_text:
            raise InputError(
                f"the rows are ragged: line {row.line} ends after column {len(row.cells)}, "
                f"and line {widest.line} after column {len(widest.cells)}"
            )
        entries = []
        for j in columns:
            try:
                entries.append(read(_cell(row, j)))
            except InputError as error:
                raise InputError(f"line {row.line}, column {j + 1}: {error}") from None
        matrix.append(entries)
    return matrix


def _cell(row: _Row, column: int) -> str:
    return row.cells[column] if column < len(row.cells) else ""


def _counts(cells: list[str], least: int) -> bool:
    """Tell whether at least so many cells count up from 0 or 1."""
    return len(cells) >= least and any(
        all(cell == str(k) for k, cell in enumerate(cells, start)) for start in (0, 1)
    )
