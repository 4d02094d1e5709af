"""A block of cells as a game: its margins come off, and every other cell must be an entry."""

import math
from collections import Counter
from fractions import Fraction

from precise_dynamics.base.errors import InputError
from precise_dynamics.games.entries import check_shape, in_rows
from precise_dynamics.games.normal_form import Game, NormalFormGame, game_from_dict
from precise_dynamics.games.readers import margins
from precise_dynamics.games.readers.cells import CellReader, is_entry, is_text
from precise_dynamics.games.readers.layout import Layout, question
from precise_dynamics.games.readers.profiles import listed_profiles
from precise_dynamics.games.readers.rows import Block, Entries, Row


def read_table(block: Block, layout: Layout, meaning: str) -> Game:
    """Return a `MatrixGame` if there is one number for each of two players' profiles."""
    found = listed_profiles(block, layout) or _Margins(block, layout).entries()
    numbers, shape = _numbers(block, found, layout.comma), found.shape
    share = len(numbers) // math.prod(shape)
    if (share, len(shape)) != (1, 2):
        values = (numbers[player::share] for player in range(share))
        return NormalFormGame.from_profiles(shape, values, meaning, found.labels)
    labels = dict(zip(("row_labels", "column_labels"), found.labels, strict=True))
    return game_from_dict({meaning: in_rows(numbers, shape[1]), **labels})


def _numbers(block: Block, found: Entries, comma: str | None) -> list[Fraction]:
    cells = Counter(row.cell(j) for row in found.rows for j in found.columns)
    read = CellReader(cells, block.separator, comma)
    numbers: list[Fraction] = []
    unit = "line" if block.separator and not block.bare else "row"
    for row in found.rows:
        if len(row.cells) <= found.columns[-1] and not row.is_words:
            raise InputError(
                f"the rows are ragged: {unit} {row.line} ends before column {found.columns[-1] + 1}"
                + "; add --header if it names the columns" * (row is block.body[0])
            )
        for j in found.columns:
            try:
                numbers += read(row.cell(j))
            except InputError as error:
                is_name = j == block.columns[0] and not (block.bare or is_entry(row.cell(j) or "0"))
                hint = ", or add --labels if this column names the rows" * is_name
                raise InputError(f"{unit} {row.line}, column {j + 1}: {error}{hint}") from None
    return numbers


class _Margins:
    """Takes the names and sums off a matrix, a whole row or column at a time."""

    def __init__(self, block: Block, layout: Layout) -> None:
        self.header, self.labels, self.summary = (
            bool(choice) if block.bare else choice
            for choice in (layout.header, layout.labels, layout.summary)
        )
        self.layout, self.separator, self.summarised = layout, block.separator, False
        self.above, self.body = list(block.above), list(block.body)
        if not block.bare and self.header is not False and len(self.body) > 1:
            self._take_size_line()
        self.columns = block._replace(body=self.body).columns
        # The game checks its own size, but a table far past the limit ends here.
        check_shape(max(len(self.body) - 2, 1), max(len(self.columns) - 3, 1))
        self.heads: list[Row] = []
        self.sides: list[int] = []

    def entries(self) -> Entries:
        is_prose = self.above and (self.separator == " " or " " in self.above[-1].cells[-1])
        if is_prose and margins.is_numbered_header(self.body[0].filled):
            self.above = []  # A title, though its words may happen to fit the columns.
        if False not in (self.header, self.labels):
            self._restore_corner()
        if self.labels is not False:
            self._take_outer_sides()
        if self.header is not False and self.above:
            self._take_words_above()
        self._drop_named_summaries()
        if self.header is not False:
            self._take_head()
        self._take_side()
        has_totals = not self.summarised and margins.has_bare_totals(self._grid(self.body))
        if has_totals and self._drops("row and column"):
            del self.body[-1], self.columns[-1]
        if self.summary and not self.summarised:
            raise InputError("no last row or column is a summary; leave out --summary")
        sides = [[row.cell(j) for row in self.body] for j in self.sides]
        # A line that is the same over every column names a player or a unit.
        heads = self._grid(self.heads)
        heads = [head for head in heads if len(set(head)) > 1] or heads
        labels = [
            margins.action_names(sides, "row", self.layout.labels or self.layout.profiles is False),
            margins.action_names(heads, "column", self.layout.header),
        ]
        return Entries(self.body, self.columns, [len(self.body), len(self.columns)], labels)

    def _grid(self, rows: list[Row]) -> list[list[str]]:
        return [list(map(row.cell, self.columns)) for row in rows]

    def _column(self, place: int) -> list[str]:
        return [row.cell(self.columns[place]) for row in self.body]

    def _take_size_line(self) -> None:
        """Drop a first line that gives the numbers of rows and columns below it."""
        first, *rest = self.body
        size = [str(len(rest)), str(len(rest[-1].filled))]
        if first.filled != size and (first.filled * 2 != size or len(rest) == 1):
            return
        if len(first.filled) == len(rest[-1].filled) and not rest[0].after_gap:
            if len(rest) == 1:
                return
            if self.above and len(self.above[-1].cells) == len(first.cells):
                self._refuse_likely_title(self.above[-1], "the matrix's size")
                return
            if not self.header:
                readings = {True: "give the matrix's size", False: "be a row of the game"}
                raise question(f"line {first.line} ({', '.join(size)})", "header", readings)
        self.above, self.body, self.header = [], rest, False

    def _restore_corner(self) -> None:
        """Printed tables leave the corner out, so their header is one cell short."""
        is_short = len(self.body) > 1 and len(self.body[0].cells) < len(self.columns)
        lines, place = (self.body, 0) if is_short else (self.above, -1)
        if lines and len(lines[place].cells) == len(lines[place].filled) == self.columns[-1]:
            line, side = lines[place], self._column(0)[is_short:]
            if not self.columns[0] and margins.lacks_corner(line, side, self.header, self.labels):
                self.heads = [lines.pop(place)._replace(cells=["", *line.cells])]
                self.above, self.labels = [], True

    def _take_outer_sides(self) -> None:
        """Take what stands left of the rows' names: more names, or the rows' numbers."""
        while len(self.columns) > 2:
            outer, inner = list(filter(None, self._column(0))), self._column(1)
            # Numbers are names under a second empty corner, which pandas writes as "Unnamed".
            tops = [top for top in self._grid([*self.above[-1:], self.body[0]]) if all(top[-2:])]
            is_names = any(top[1].startswith("Unnamed: ") or not any(top[:2]) for top in tops)
            is_names |= all(map(is_text, inner[1:] or inner)) and not is_entry(inner[0])
            is_side = all(map(is_text, outer)) or margins.counts(outer[is_text(outer[0]) :])
            if not (is_names and is_side):
                return
            self.sides.append(self.columns.pop(0))
            self.labels = True

    def _take_words_above(self) -> None:
        """The last line of words must be a title or name the columns. Others may fit as well."""
        *upper, last = self.above
        if len(last.filled) == 1 and (len(self.columns) > 2 or not last.cell(self.columns[-1])):
            return
        unused = set(range(self.columns[0], len(last.cells))).difference(self.columns)
        stray = sorted(filter(last.cell, unused))
        if not stray and (len(last.cells) > self.columns[-1] or not all(last.cells)):
            self.heads = [*(row for row in upper if len(row.cells) == len(last.cells)), last]
            grid = self._grid(self.body)
            if grid[0][0] and margins.first_row_is_names(grid, self.labels) is not False:
                self._refuse_likely_title(last, "the columns' names")
            return
        # Only a sentence will do as a title, which the separator may have cut up.
        is_sentence = not last.is_words or any(" " in cell for cell in last.cells)
        is_title = self.separator == " " or (is_sentence and (not stray or len(self.columns) == 1))
        # Told of a header, we must not take a row of the game for it because the names misfit.
        may_follow = not self.header or margins.rises(list(filter(is_entry, self.body[0].cells)))
        if not (is_title and may_follow):
            fault = f": column {stray[0] + 1} has a name but no numbers" if stray else ""
            raise InputError(
                f"the names on line {last.line} do not match the {len(self.columns)} columns below "
                f"them{fault}; mend them, or start the line with # if it is a title"
            )

    def _refuse_likely_title(self, words: Row, meaning: str) -> None:
        """Between spaces a title falls into cells, and may have one for each column by chance."""
        has_words = any(len(cell) > 2 for cell in words.cells[1:])  # `L M R` is no title.
        if self.separator == " " and has_words and not words.set_off:
            raise InputError(
                f"line {words.line} may name the columns, or be a title above {meaning} on line "
                f"{self.body[0].line}; put names in quotation marks, or start a title with #"
            )

    def _drop_named_summaries(self) -> None:
        def is_summary(kind: str, name: str) -> bool:
            return bool(margins.SUMMARY.fullmatch(name)) and self._drops(f"{kind}, {name!r},")

        while len(self.body) > 1 and is_summary("row", self.body[-1].cell(self.columns[0])):
            self.body.pop()
        head = self.heads[-1] if self.heads else self.body[0]
        while len(self.columns) > 1 and is_summary("column", head.cell(self.columns[-1])):
            self.columns.pop()

    def _drops(self, summary: str) -> bool:
        if self.summary is None:
            readings = {True: "sum up the others, and be left out", False: "be part of the game"}
            raise question(f"the last {summary}", "summary", readings)
        self.summarised = self.summary
        return self.summarised

    def _take_head(self) -> None:
        """Take a first row of numbers that name the columns."""
        grid = self._grid(self.body)
        # Under words that tell the columns apart, it is rather a row that has lost its name.
        is_named = any(len({*head[1:]} - {""}) > 1 for head in self._grid(self.heads[-1:]))
        if self.heads and (grid[0][0] or len(grid) == 1 or (is_named and not self.header)):
            return
        if (is_names := self.header or margins.first_row_is_names(grid, self.labels)) is None:
            readings = {True: "name the columns", False: "be a row of the game"}
            subject = f"line {self.body[0].line} ({margins.shown(grid[0])})"
            raise question(subject, "header", readings)
        if is_names:
            if len(grid) == 1:
                raise InputError("there are no rows of numbers below the header")
            self.heads.append(self.body.pop(0))

    def _take_side(self) -> None:
        head = self._grid(self.heads)[-1] if self.heads else []
        if self.labels is None:
            self.labels = margins.first_column_is_names(self._grid(self.body), head)
        if self.labels and not self.layout.labels and self.separator in (",", ";", "\t"):
            # A header that the separator has cut shows that it separates the names too.
            is_cut = len(list(filter(None, head))) > 1
            margins.refuse_entries_in(self._column(0), ":" if is_cut else r"\s,;:")
        if self.labels:
            self.sides.append(self.columns.pop(0))
        if not self.columns:
            raise InputError("there are no numbers beside the labels")
