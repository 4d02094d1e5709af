"""Rows of cells from CSV, TSV, Markdown and aligned text."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import dropwhile, pairwise
from typing import NamedTuple

from precise_dynamics.base.errors import InputError
from precise_dynamics.games.entries import MAX_ENTRIES
from precise_dynamics.games.readers.cells import JOINED, is_entry, is_text, join_pairs, respelt
from precise_dynamics.games.readers.layout import Layout

# Room for names, empty columns and pairs beside the entries.
MAX_CELLS = 4 * MAX_ENTRIES
# The separator is chosen on the start of some lines at both ends, since titles may be many.
_SAMPLED_LINES, _SAMPLED_WIDTH = 30, 2000

# Lines that would pass for titles, above numbers that are not the matrix.
_MISLEADING = {
    r"1\.0+e[+-]\d+ \*|Common scale factor": "the common factor above the numbers is not applied",
    r"Columns \d+ (?:through|and|to) \d+:?\s*$": "the display has split the columns into groups",
    r"%%MatrixMarket": "Matrix Market files are not read",
}
_COMMENT = re.compile(
    r"\s*[#%](?:\s|$|#+\s|[A-Za-z][^,;\t/!?]*$)|```\w*\s*$"
    # Prompts, and the sizes that pandas and MATLAB print.
    r"|(?:julia|>)?> [A-Za-z][\w.()]*\s*$|\[\d+ rows x \d+ columns\]\s*$|\w+ = \d+×\d+\s*$"
)
_RULE = re.compile(r"(?=.*(?:---|===|-\s*\||:-|-:))[-=+|:\s]*+$")
_WORD_AND_NUMBER = re.compile(r"(?<!\S)([^\W\d]++) (-?[\d.]++)(?!\S)")
# Lines that only happen to split well: the title `Game 7`, and the pairs `1,2 300,4`.
_BY_CHANCE = {" ": r"^\s*+[^\W\d]++\s++\d++\s*+$", ",": r"\d,-?\d++ \d{3},"}
_ORNAMENTS = {
    # A bar after the row's name or at its end, MATLAB's semicolon, and the space in a pair.
    " ": [(r"^([^|\d]*+)\||[|;]$", r"\1 "), (r", (?<=\d, )(?=[-−\d])", ",")],
    ",": [(r";(?<=\d;)\s*+\Z", "")],
    # Markdown's bold and code, and its formulas.
    "|": [(r"\*\*|`|\$([^$|]*)\$", r"\1")],
}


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


class Block(NamedTuple):
    """The rows of a file or a sheet, or of one table there."""

    body: list[Row]
    separator: str | None = None
    """What the lines were cut at. A sheet and LaTeX have cells of their own."""
    bare: bool = False
    """Whether its notation, such as [[1, 2], [3, 4]], has no place for names."""
    above: Sequence[Row] = ()
    """The lines of words above the numbers: titles, and the columns' names."""

    @property
    def columns(self) -> list[int]:
        """Those that hold something. A bare matrix has no empty ones to skip."""
        used = {j for row in self.body for j, cell in enumerate(row.cells) if cell}
        return list(range(max(used) + 1)) if self.bare else sorted(used)


class Entries(NamedTuple):
    """Where a game's numbers are, in the order of its profiles, and each player's actions."""

    rows: list[Row]
    columns: list[int]
    shape: list[int]
    labels: list[list[str] | None]


def filled_rows(records: Iterable[tuple[int, Iterable[str], bool]]) -> list[Row]:
    """Return the rows that are not empty, given each one's line, cells and `set_off`."""
    rows, gap = [], False
    for line, record, set_off in records:
        cells = [cell.strip().replace(JOINED, ",") for cell in record]
        while cells and not cells[-1]:
            cells.pop()
        if cells:
            rows.append(Row(line, cells, gap, set_off))
        gap = not cells
    return rows


def uncommented_lines(text: str) -> list[str]:
    if max(map(text.count, "\n\r\t;,|&[{")) > MAX_CELLS or text.count(" ") > 8 * MAX_CELLS:
        raise InputError(f"the table has more than {MAX_ENTRIES:,} entries, the limit")
    for pattern, fault in _MISLEADING.items():
        if re.search(rf"(?m)^ *+(?:{pattern})", text):
            raise InputError(f"{fault}; save the whole matrix as CSV")
    return ["\n" if _COMMENT.match(line) else line for line in io.StringIO(text, newline=None)]


def split_lines(lines: Sequence[str], layout: Layout) -> Block:
    lines, comma = list(map(join_pairs, lines)), layout.comma
    if lines and (hint := re.fullmatch(r'"?sep=([,;\t|])"?\s*', lines[0])):
        separator, lines[0] = hint[1], "\n"
    else:
        separator = "," if comma == "separator" else _separator(lines, in_cells=bool(comma))
    return Block(filled_rows(_records(lines, separator, layout.is_matrix)), separator)


def _records(
    lines: Sequence[str], separator: str, is_matrix: bool | None = None
) -> Iterator[tuple[int, list[str], bool]]:
    cleaned: Iterable[str] = lines
    if separator == " ":
        spaced = (line.replace("\t", " ").strip() + "\n" for line in lines)
        cleaned = _quote_numbered_names("".join(spaced), is_matrix).split("\n")[:-1]
    if separator in _ORNAMENTS:
        cleaned = (respelt(line, _ORNAMENTS[separator]).strip(" \n") + "\n" for line in cleaned)
    reader, start = csv.reader(cleaned, delimiter=separator, skipinitialspace=True), 0
    try:
        for record in reader:
            if not _RULE.match(lines[start]):
                yield start + 1, record, lines[start].startswith((" ", "\t", '"'))
            start = reader.line_num
    except csv.Error as error:
        raise InputError(f"line {reader.line_num}: {error}") from None


def _quote_numbered_names(text: str, is_matrix: bool | None) -> str:
    """Keep `Row 1` in one cell if a name such as `Row 2` comes just before or after it.

    Lines that start `Up 0`, `Up 1`, `Down 0` and `Down 1` may as well be profiles, or two rows for
    each action. So where several words are numbered down the lines, they stay apart unless the
    user has said that each line is a row of a matrix.
    """
    across, down, words = set[int](), set[int](), set()
    for one, other in pairwise(_WORD_AND_NUMBER.finditer(text)):
        if one[1] != other[1] or one[2] == other[2]:
            continue
        if "\n" in text[one.end() : other.start()]:
            down |= {one.start(), other.start()}
            words.add(one[1])
        else:
            across |= {one.start(), other.start()}
    names = across | down if (len(words) == 1 if is_matrix is None else is_matrix) else across
    return _WORD_AND_NUMBER.sub(lambda m: f'"{m[0]}"' if m.start() in names else m[0], text)


def _separator(lines: Sequence[str], *, in_cells: bool) -> str:
    """Return what best splits the lines into entries. `in_cells` says that those have commas."""
    with_digits = list(filter(re.compile(r"\d").search, lines))
    ends = with_digits[:_SAMPLED_LINES] + with_digits[_SAMPLED_LINES:][-_SAMPLED_LINES:]
    sample = [line[:_SAMPLED_WIDTH] for line in ends]

    def score(separator: str) -> tuple[int, int]:
        whole = partial = 0
        for line in sample:
            for row in filled_rows(_records([line], separator)):
                cells = row.filled[:50]
                is_cut = len(row.cells) > 1 or (in_cells and "," in line and " " not in cells[0])
                # A wide gap or a comma in the first cell shows that something else separates them.
                if is_cut and not re.search(r"(?:\t|  )[-−\d]|^,|,$", cells[0]):
                    tail = cells[1:] if separator == " " else dropwhile(is_text, cells[1:])
                    is_sure = not re.search(_BY_CHANCE.get(separator, "(?!)"), line)
                    whole += is_sure and is_entry(cells[-1]) and all(map(is_entry, tail))
                    partial += any(map(is_entry, cells))
        return whole, 0 if whole else partial

    # Among equals, the first wins: a comma may be a decimal mark, and a space part of a name.
    best = max("\t;| ," if in_cells else "\t;|, ", key=score)
    return best if any(score(best)) else ","
