"""A block of cells as matrices with names: one matrix, or one for each player if it holds pairs."""

import re
from dataclasses import replace
from fractions import Fraction
from typing import NamedTuple

from precise_dynamics.errors import InputError
from precise_dynamics.games.entries import check_shape
from precise_dynamics.games.readers import margins, pasted
from precise_dynamics.games.readers.blocks import chosen_blocks
from precise_dynamics.games.readers.cells import CellReader, holds_pairs, is_entry, is_text
from precise_dynamics.games.readers.layout import Layout, question
from precise_dynamics.games.readers.rows import (
    Block,
    Row,
    check_cell_count,
    split_lines,
    uncommented_lines,
)

Names = list[str] | None

# Lines that would pass for titles, above numbers that are not the matrix.
_MISLEADING = {
    r"1\.0+e[+-]\d+ \*|Common scale factor": "the common factor above the numbers is not applied",
    r"Columns \d+ (?:through|and|to) \d+:?\s*$": "the display has split the columns into groups",
    r"%%MatrixMarket": "Matrix Market files are not read",
}


class Table(NamedTuple):
    entries: list[list[Fraction]]
    row_labels: Names
    column_labels: Names


def parse_table(text: str, layout: Layout) -> list[Table]:
    """Return the one table that a text holds, or one for each of two players."""
    check_cell_count(text)
    for pattern, fault in _MISLEADING.items():
        if re.search(rf"(?m)^ *+(?:{pattern})", text):
            raise InputError(f"{fault}; save the whole matrix as CSV")
    lines = uncommented_lines(text)
    text = "".join(lines)
    if pages := pasted.latex_tables(text):
        return read_pages(pages, layout, "&", "row")
    rows = pasted.bracketed_rows(text, layout.comma) or pasted.one_line_rows(text, layout.comma)
    if rows:
        return read_pages([Block(rows, bare=True)], layout, ",", "row")
    rows, separator = split_lines(lines, "," if layout.comma == "separator" else None)
    return read_pages([Block(rows)], layout, separator, "line")


def read_pages(pages: list[Block], layout: Layout, separator: str, unit: str) -> list[Table]:
    """As `parse_table`, from rows of cells. Messages call a row a `unit`."""
    blocks = chosen_blocks(pages, layout.block)
    return [table for block in blocks for table in _Reader(block, layout, separator, unit).tables()]


class _Reader:
    """Takes the margins off a block one by one, until only the entries are left."""

    def __init__(self, block: Block, layout: Layout, separator: str, unit: str) -> None:
        if block.bare:
            header, labels, summary = map(bool, (layout.header, layout.labels, layout.summary))
            layout = replace(layout, header=header, labels=labels, summary=summary)
        self.layout, self.separator, self.unit = layout, separator, unit
        self.above, self.body = block.above, list(block.body)
        if not block.bare:
            self._take_size_line()
            self._take_short_numbered_header()
        used = {j for row in self.body for j, cell in enumerate(row.cells) if cell}
        self.columns = list(range(max(used) + 1)) if block.bare else sorted(used)
        # Margins may still come off, but a table far past the limit ends here.
        check_shape(max(len(self.body) - 2, 1), max(len(self.columns) - 3, 1))
        self.names: Names = None
        self.summarised = self.labels_left_open = False

    def tables(self) -> list[Table]:
        self._drop_outer_labels()
        self.names = self._names_above()
        self._drop_named_summaries()
        self._take_header()
        row_labels = self._take_labels()
        has_totals = not self.summarised and margins.has_bare_totals(self._grid())
        if has_totals and self._drops("row and column"):
            self.body, row_labels = self.body[:-1], row_labels and row_labels[:-1]
            self._drop_column(-1)
        if self.layout.summary and not self.summarised:
            raise InputError("no last row or column is a summary; leave out --summary")
        check_shape(len(self.body), len(self.columns))
        return [Table(entries, row_labels, self.names) for entries in self._entries()]

    def _grid(self) -> list[list[str]]:
        width = self.columns[-1] + 1
        padded = (row.cells + [""] * (width - len(row.cells)) for row in self.body)
        return [[cells[j] for j in self.columns] for cells in padded]

    def _column(self, place: int) -> list[str]:
        return [row.cell(self.columns[place]) for row in self.body]

    def _drop_column(self, place: int) -> None:
        del self.columns[place]
        if self.names:
            del self.names[place]

    def _take_size_line(self) -> None:
        """Drop a first line that gives the numbers of rows and columns below it."""
        first, *rest = self.body
        if not rest or self.layout.header is False:
            return
        size = [str(len(rest)), str(len(rest[-1].filled))]
        if first.filled != size and (first.filled * 2 != size or len(rest) == 1):
            return
        fits = len(first.filled) == len(rest[-1].filled) and not rest[0].after_gap
        named = self.above and len(self.above.cells) == len(first.cells)
        if fits and (named or len(rest) == 1):
            return
        if fits and not self.layout.header:
            readings = {True: "give the matrix's size", False: "be a row of the game"}
            raise question(f"line {first.line} ({', '.join(size)})", "header", readings)
        self.above, self.body, self.layout = None, rest, replace(self.layout, header=False)

    def _take_short_numbered_header(self) -> None:
        """Printed tables leave the corner out, so their header is one cell short."""
        first, *rest = self.body
        if rest and len(first.cells) == len(rest[-1].cells) - 1 and self.layout.header is not False:
            side = [row.cells[0] for row in rest]
            named = all(map(is_text, side)) or (first.set_off and margins.is_ordered(side))
            if self.layout.header or (named and margins.is_ordered(first.cells)):
                self.above, self.body[0] = None, first._replace(cells=["", *first.cells])
                self.layout = replace(self.layout, header=True)

    def _drop_outer_labels(self) -> None:
        """Drop what stands left of the rows' names: a player's name, or the rows' numbers."""
        while len(self.columns) > 2 and len(self.body) > 1 and self.layout.labels is not False:
            outer = list(filter(None, self._column(0)))
            words = all(map(is_text, outer))
            before_names = all(map(is_text, self._column(1)[1:])) and not is_entry(
                self._column(1)[0]
            )
            numbers = margins.counts(outer[is_text(outer[0]) :])
            if not ((words and len(outer) == 1) or (before_names and (words or numbers))):
                return
            if len(outer) == 1 and len(self.body) == 2 and not self._column(0)[0]:
                return  # An empty corner, and one row with its name.
            self._drop_column(0)

    def _names_above(self) -> Names:
        """Return a name for each column from the words above, or None if they are a title."""
        above, count = self.above, len(self.columns)
        if above is None or (len(above.filled) == 1 and count > 2):
            return None
        if len(above.cells) == count - 1 and all(above.cells):
            return ["", *above.cells] if self._lacks_corner(above) else self._as_title(above)
        names = [above.cell(j) for j in self.columns]
        if not all(names[1:]):
            return self._as_title(above)
        unused = sorted(set(range(self.columns[0], len(above.cells))).difference(self.columns))
        bare = [j for j in unused if above.cell(j)]
        if not bare:
            return names
        if self.separator != " " and self.layout.header is not False and count > 1:
            raise InputError(
                f"the names on line {above.line} do not match the numbers: column {bare[0] + 1} "
                "has a name but no numbers; fill or delete it, or start a title with #"
            )
        return self._as_title(above)

    def _lacks_corner(self, above: Row) -> bool:
        """Decide whether a line with one cell too few names all columns but the first."""
        side, layout = self._column(0), self.layout
        if layout.header is False or layout.labels is False:
            return False
        if not above.is_words and not above.set_off:
            return False
        if all(map(is_text, side)):
            return True
        numbered, is_lone = margins.counts(side), len(above.cells) == 1
        if is_lone and not (numbered and above.set_off):
            return False
        is_printed = above.set_off and not is_lone
        if layout.labels or ((numbered or margins.climbs(side)) and (is_printed or layout.header)):
            return True
        if numbered and (len(side) > 1 or is_lone):
            readings = {
                True: "name the columns of a table whose rows are numbered",
                False: "be a title",
            }
            raise question(f"line {above.line}", "header", readings)
        return above.set_off and bool(layout.header or not above.is_words)

    def _as_title(self, above: Row) -> Names:
        """Only a sentence will do as a title, which the separator may have cut up."""
        has_words = self.separator == " " or any(" " in cell for cell in above.cells)
        # Told of a header, we must not take a row of the game for it because the names misfit.
        numbers = list(filter(is_entry, self.body[0].cells))
        may_follow = not self.layout.header or margins.rises(numbers)
        is_title = len(above.filled) == 1 or (may_follow and (has_words or not above.is_words))
        if is_title or self.layout.header is False:
            return None
        raise InputError(
            f"the names on line {above.line} do not match the {len(self.columns)} columns below "
            "them; mend them, or start the line with # if it is a title"
        )

    def _drop_named_summaries(self) -> None:
        def is_summary(kind: str, name: str) -> bool:
            return bool(margins.SUMMARY.fullmatch(name)) and self._drops(f"{kind}, {name!r},")

        while len(self.body) > 1 and is_summary("row", self.body[-1].cell(self.columns[0])):
            self.body.pop()
        while len(self.columns) > 1 and is_summary(
            "column", self.names[-1] if self.names else self.body[0].cell(self.columns[-1])
        ):
            self._drop_column(-1)

    def _drops(self, summary: str) -> bool:
        if self.layout.summary is None:
            readings = {True: "sum up the others, and be left out", False: "be part of the game"}
            raise question(f"the last {summary}", "summary", readings)
        self.summarised = self.layout.summary
        return self.summarised

    def _take_header(self) -> None:
        header, first = self.layout.header, self.body[0]
        if header is False:
            self.names = None
            return
        corner = first.cell(self.columns[0])
        # Under a line of names, only an empty corner shows a second header.
        if self.names and (corner or self.names[0] or len(self.body) == 1):
            return
        grid = self._grid()
        if header or margins.first_row_is_names(grid, first.line, self.layout.labels):
            if len(self.body) == 1:
                raise InputError("there are no rows of numbers below the header")
            self.names = grid[0]
            del self.body[0]

    def _take_labels(self) -> Names:
        labelled = self.layout.labels
        if labelled is None:
            labelled = margins.first_column_is_names(self._grid(), self.names)
        if not labelled:
            self.labels_left_open = self.layout.labels is None and len(self.columns) > 1
            return None
        labels = self._column(0)
        self._drop_column(0)
        # Each time pandas reads a table and writes it again, it numbers the rows once more.
        while self.names and self.names[0].startswith("Unnamed: ") and len(self.names) > 1:
            labels = self._column(0)
            self._drop_column(0)
        if not self.columns:
            raise InputError("there are no numbers beside the labels")
        is_list = len(self.columns) == 1 and len(set(labels)) < len(labels)
        if is_list and self.layout.labels is None:
            raise InputError(
                "the rows' names repeat, as in a list of entries; give each action one row "
                "(pandas and spreadsheets call that a pivot), or add --labels if they are meant"
            )
        return labels

    def _entries(self) -> list[list[list[Fraction]]]:
        grid = self._grid()
        cells = dict.fromkeys(cell for row in grid for cell in row)
        players = [0, 1] if holds_pairs(cells, self.layout.comma) else [None]
        readers = [CellReader(cells, self.separator, self.layout.comma, k) for k in players]
        return [
            [self._numbers(row, own, read) for row, own in zip(self.body, grid, strict=True)]
            for read in readers
        ]

    def _numbers(self, row: Row, cells: list[str], read: CellReader) -> list[Fraction]:
        place = f"{self.unit} {row.line}"
        if len(row.cells) <= self.columns[-1] and not row.is_words:
            widest = max(self.body, key=lambda other: len(other.cells))
            hint = "; add --header if it names the columns" * (
                row is self.body[0] and not self.names
            )
            raise InputError(
                f"the rows are ragged: {place} ends after column {len(row.cells)}, and "
                f"{self.unit} {widest.line} after column {len(widest.cells)}{hint}"
            )
        numbers: list[Fraction] = []
        try:
            for cell in cells:
                numbers.append(read(cell))
        except InputError as error:
            column = self.columns[len(numbers)] + 1
            may_be_label = self.labels_left_open and not numbers and not is_entry(cells[0])
            hint = ", or add --labels if this column names the rows" * bool(
                may_be_label and cells[0]
            )
            raise InputError(f"{place}, column {column}: {error}{hint}") from None
        return numbers
