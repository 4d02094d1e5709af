"""Text for people: short, safe to print, and in columns."""

import re
import unicodedata
from collections.abc import Sequence
from decimal import Decimal

DECIMAL = re.compile(r"(-?[0-9]+(?:\.[0-9]*)?)(e[+-]?[0-9]+)?")
"""A number as results are written: its digits, and its exponent if it has one."""


def abbreviate(text: str, width: int = 44) -> str:
    """Cut the middle out of a long text."""
    tail = width // 3
    return text if len(text) <= width else f"{text[: width - tail - 1]}…{text[-tail:]}"


def abbreviate_number(text: str, width: int = 44) -> str:
    """Cut the middle out of a long decimal, so that its size still shows: 2.000…000e+200."""
    if len(text) <= width or not (match := DECIMAL.fullmatch(text)):
        return abbreviate(text, width)
    digits, exponent = match.groups("")
    if not exponent and abs(Decimal(digits).adjusted()) > 5:
        digits, e, power = f"{Decimal(digits):e}".partition("e")
        exponent = e + power
    return abbreviate(digits, width - 5 * bool(exponent)) + exponent


def zero_text(places: int, is_nonnegative: bool) -> str:
    """A number that is 0 to so many places may not be 0, so write the bound that is known."""
    return f"{'<' if is_nonnegative else '0 ±'} 1e{-places:+}"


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
