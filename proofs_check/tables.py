"""Results that print as tables, at a prompt and in a notebook."""

import html
import unicodedata
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import TypeAlias

Table: TypeAlias = Sequence[Sequence[str]]


class Tabular(ABC):
    """A dataclass that derives from this needs `repr=False`."""

    @abstractmethod
    def tables(self) -> list[Table]:
        """Return the tables to show, each a list of equally long rows."""

    def __repr__(self) -> str:
        return "\n\n".join(_aligned(table) for table in self.tables() if table)

    def _repr_html_(self) -> str:
        return "\n".join(_html(table) for table in self.tables() if table)


def _aligned(table: Table) -> str:
    widths = [max(map(_width, column)) for column in zip(*table, strict=True)]
    return "\n".join("  ".join(map(_padded, row, widths)).rstrip() for row in table)


def _padded(cell: str, width: int) -> str:
    return cell + " " * (width - _width(cell))


def _width(cell: str) -> int:
    """The hat of δ̂ is a character that takes no room."""
    return sum(not unicodedata.combining(character) for character in cell)


def _html(table: Table) -> str:
    rows = (
        "".join(f'<td style="text-align: left">{html.escape(cell)}</td>' for cell in row)
        for row in table
    )
    return "<table>" + "".join(f"<tr>{row}</tr>" for row in rows) + "</table>"
