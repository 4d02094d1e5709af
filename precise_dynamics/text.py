"""Text for people: short, safe to print, and in columns."""

import unicodedata
from collections.abc import Sequence


def abbreviate(text: str, width: int = 44) -> str:
    """Cut the middle out of a long text."""
    tail = width // 3
    return text if len(text) <= width else f"{text[: width - tail - 1]}…{text[-tail:]}"


def printable(text: str) -> str:
    """Blank what could break a table or steer the terminal."""
    return "".join(character if character.isprintable() else " " for character in text)


def counted(count: int, noun: str) -> str:
    """Return "1 row" or "2,000 rows"."""
    return f"{count:,} {noun}{'s' * (count > 1)}"


def aligned(rows: Sequence[Sequence[str]]) -> list[str]:
    """Return a line for each row, with the cells in columns."""
    widths = [max(map(_width, column)) for column in zip(*rows, strict=True)]
    return ["  ".join(map(_padded, row, widths)).rstrip() for row in rows]


def _padded(cell: str, width: int) -> str:
    return cell + " " * (width - _width(cell))


def _width(cell: str) -> int:
    """The hat of δ̂ is a character that takes no room."""
    if cell.isascii():
        return len(cell)
    return sum(not unicodedata.combining(character) for character in cell)
