"""Results as tables, in a notebook and in LaTeX."""

import html
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, TypeAlias

from precise_dynamics.numbers.exact import Exact, fraction_text, short_fraction, to_count
from precise_dynamics.text import abbreviate, printable

SHOWN_DIGITS = 6
_MOST_SHOWN = 24
_LATEX_TEXT = str.maketrans(
    {character: f"\\{character}" for character in "#$%&_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {character: f"${character}$" for character in "<>|"}
    | {"[": "{[}", "*": "{*}", "δ": r"$\delta$", "η": r"$\eta$", "×": r"$\times$", "≥": r"$\ge$"}
)


@dataclass(frozen=True)
class Rounded:
    """A decimal as `decimal_text` writes it."""

    text: str


Cell: TypeAlias = str | int | Fraction | Rounded | tuple[Fraction, ...]


class Displayed(ABC):
    """It shows as a table in a notebook, and gives the same table in LaTeX."""

    @abstractmethod
    def table_rows(self, digits: int) -> Sequence[Sequence[Cell]]:
        """Return the header and then the rows, with so many significant digits at most."""

    def to_latex(self, digits: Exact = SHOWN_DIGITS) -> str:
        """Return a `tabular` that needs no package. Its numbers have only digits that are right."""
        header, *rows = self.table_rows(to_count(digits, "digits", 10**6))
        lines = [" & ".join(map(latex_cell, row)) + r" \\" for row in (header, *rows)]
        opening = rf"\begin{{tabular}}{{{'l' * len(header)}}}"
        return "\n".join([opening, lines[0], r"\hline", *lines[1:], r"\end{tabular}"])

    def _repr_html_(self) -> str:
        rows = [list(map(_text, _thinned(row, "…"))) for row in self.table_rows(SHOWN_DIGITS)]
        return html_table(_thinned(rows, ["…"] * len(rows[0])), abbreviate(self._caption(), 200))

    def _caption(self) -> str:
        return repr(self)[1:-1]


def rounded(number: Any, shown: int, digits: int, *, significant: bool = False) -> Rounded:
    """Round a result that is right to `digits` digits or places, to at most `shown` digits."""
    from precise_dynamics.numbers.digits import decimal_text

    if isinstance(number, float):
        return Rounded(f"{number:.{min(shown, 17)}g}")
    text = decimal_text(number, digits, significant=significant)
    known = len(text.partition("e")[0].replace(".", "").lstrip("-0"))
    if known <= shown or text == "inf":
        return Rounded(text)
    return Rounded(decimal_text(number, shown, significant=True))


def html_table(rows: Sequence[Sequence[str]], caption: str | None = None) -> str:
    """With a caption, the first row is the header."""
    lines = [] if caption is None else [f"<caption>{_html(caption)}</caption>"]
    for place, row in enumerate(rows):
        tag = "th" if place == 0 and caption is not None else "td"
        cells = (f'<{tag} style="text-align: left">{_html(cell)}</{tag}>' for cell in row)
        lines.append(f"<tr>{''.join(cells)}</tr>")
    return f"<table>{''.join(lines)}</table>"


def latex_cell(cell: Cell) -> str:
    return (
        printable(cell).translate(_LATEX_TEXT)
        if isinstance(cell, str)
        else f"${latex_number(cell)}$"
    )


def latex_number(number: int | Fraction | Rounded | tuple[Fraction, ...]) -> str:
    if isinstance(number, Rounded):
        mantissa, _, exponent = number.text.replace("inf", r"\infty").partition("e")
        return rf"{mantissa} \times 10^{{{int(exponent)}}}" if exponent else mantissa
    if isinstance(number, tuple):
        return ", ".join(map(latex_number, number))
    if isinstance(number, int):
        return f"{number:,}".replace(",", r"\,") if abs(number) >= 10_000 else str(number)
    top, _, bottom = fraction_text(abs(number)).partition("/")
    return "-" * (number < 0) + (rf"\frac{{{top}}}{{{bottom}}}" if bottom else top)


def _text(cell: Cell) -> str:
    if isinstance(cell, Rounded):
        return cell.text
    if isinstance(cell, tuple):
        return ", ".join(map(short_fraction, cell))
    if isinstance(cell, Fraction):
        return short_fraction(cell)
    return f"{cell:,}" if isinstance(cell, int) else abbreviate(printable(cell), 80)


def _html(text: str) -> str:
    """In a notebook, text between two dollar signs would be set as mathematics."""
    return html.escape(text).replace("$", "<span>$</span>")


def _thinned(items: Sequence[Any], gap: Any) -> list[Any]:
    return list(items) if len(items) <= _MOST_SHOWN else [*items[: _MOST_SHOWN - 2], gap, items[-1]]
