"""Rows of cells from CSV, TSV, Markdown and aligned text."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from precise_dynamics.errors import InputError
from precise_dynamics.games.entries import MAX_ENTRIES
from precise_dynamics.games.readers.cells import is_entry, is_text, join_pairs, restore_pairs

MAX_CELLS = 4 * MAX_ENTRIES

_COMMENT = re.compile(r"\s*[#%](?:\s|$|#+\s|[A-Za-z][^,;\t/!?]*$)|```\w*\s*$")
_RULE = re.compile(r"(?=.*(?:---|===|-\s*\||:-|-:))[-=+|:\s]*+$")


class Row(NamedTuple):
    line: int
    cells: list[str]
    """Up to the last one that is not empty."""
    after_gap: bool = False
    """Whether an empty line or a comment comes before it."""
    set_off: bool = False
    """Whether it starts with a space or a quotation mark, as R's and pandas's headers do."""

    @property
    def filled(self) -> list[str]:
        return list(filter(None, self.cells))

    @property
    def is_caption(self) -> bool:
        """Whether it introduces what follows, as `A =` does."""
        return self.cells[-1].endswith((":", "="))

    @property
    def is_words(self) -> bool:
        return self.is_caption or all(map(is_text, filter(None, self.cells)))

    def cell(self, column: int) -> str:
        return self.cells[column] if column < len(self.cells) else ""


def filled_rows(records: Iterable[tuple[int, Iterable[str], bool]]) -> Iterator[Row]:
    """Yield the rows that are not empty, given each one's line, cells and `set_off`."""
    gap = False
    for line, record, set_off in records:
        cells = [restore_pairs(cell.strip()) for cell in record]
        while cells and not cells[-1]:
            cells.pop()
        if cells:
            yield Row(line, cells, gap, set_off)
        gap = not cells


def check_cell_count(text: str) -> None:
    if max(map(text.count, "\n\r\t;,|&[{")) > MAX_CELLS or text.count(" ") > 8 * MAX_CELLS:
        raise InputError(f"the table has more than {MAX_ENTRIES:,} entries, the limit")


def uncommented_lines(text: str) -> list[str]:
    return ["\n" if _COMMENT.match(line) else line for line in io.StringIO(text, newline=None)]


def split_lines(lines: Sequence[str], separator: str | None = None) -> tuple[list[Row], str]:
    """Return the rows, and what separates their cells."""
    lines = list(map(join_pairs, lines))
    if lines and (hint := re.fullmatch(r'"?sep=([,;\t|])"?\s*', lines[0])):
        separator, lines[0] = hint[1], "\n"
    separator = separator or _separator(lines)
    return list(filled_rows(_records(lines, separator))), separator


def _records(lines: Sequence[str], separator: str) -> Iterator[tuple[int, list[str], bool]]:
    cleaned: Iterable[str] = lines
    if separator == " ":
        cleaned = (line.replace("\t", " ").strip() + "\n" for line in lines)
    elif separator == "|":  # Markdown's bold and code, and its formulas.
        cleaned = (re.sub(r"\*\*|`|\$([^$|]*)\$", r"\1", line) for line in lines)
    reader, start = csv.reader(cleaned, delimiter=separator, skipinitialspace=True), 0
    try:
        for record in reader:
            if not _RULE.match(lines[start]):
                yield start + 1, record, lines[start].startswith((" ", "\t", '"'))
            start = reader.line_num
    except csv.Error as error:
        raise InputError(f"line {reader.line_num}: {error}") from None


def _separator(lines: Sequence[str]) -> str:
    """Return the separator that best splits the lines into entries."""
    with_digits = list(filter(re.compile(r"\d").search, lines))
    sample = [line[:2000] for line in with_digits[:30] + with_digits[30:][-30:]]

    def score(separator: str) -> int:
        rows = (row.filled for line in sample for row in filled_rows(_records([line], separator)))
        return sum(
            any(map(is_entry, cells)) + all(map(is_entry, cells[1:50]))
            for cells in rows
            if len(cells) > 1 and not cells[0].endswith(",")
        )

    # Among equals, the first wins: a comma may be a decimal mark, and a space part of a name.
    best = max("\t;|, ", key=score)
    return best if score(best) else ","
