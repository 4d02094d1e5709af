"""Numbers as spreadsheets write them: decimal commas, grouped thousands, percentages."""

import re
from collections.abc import Iterable
from fractions import Fraction
from unicodedata import normalize

from precise_dynamics.errors import InputError
from precise_dynamics.games.entries import EntryReader
from precise_dynamics.numbers.exact import to_fraction
from precise_dynamics.text import abbreviate

# Not NFKC as a whole, which would turn 2² into 22 and 1½ into 11/2.
_TO_ASCII = str.maketrans(
    {"\N{MINUS SIGN}": "-", "\N{EN DASH}": "-"}
    | {wide: normalize("NFKC", wide) for wide in "＋－．／％０１２３４５６７８９"}
    | {part: " " + normalize("NFKC", part).replace("⁄", "/") for part in "½⅓⅔¼¾⅕⅖⅗⅘⅙⅚⅛⅜⅝⅞"}
)
_IN_BRACKETS = re.compile(r"\(([$€£]?(?:[0-9,]*\.)?[0-9]+%?)\)")
_PLAIN = re.compile(r"[+-]?[0-9]+(?:/[0-9]+)?")
_NUMBER = re.compile(
    r"""(?P<sign>[+-]?)\s*+(?:[$€£]\s*+(?P<late_sign>-?))?
    (?: (?:(?P<whole>[0-9]++)\s++)? (?P<fraction>[0-9]++\s*+/\s*+[0-9]++)
      | (?P<digits>[.,]?[0-9]++(?:[.,'’][0-9]++|\s[0-9]{3}(?![0-9]))*+\.?)
        (?P<rest>(?:[eE][+-]?[0-9]++)?(?:/[0-9.]++)?) )
    \s*+(?P<unit>[%$€£]?)""",
    re.VERBOSE,
)
_SPELLINGS = {
    mark: re.compile(
        rf"(?:[0-9]*|[1-9][0-9]{{0,2}}(?:[{other}'’\s][0-9]{{3}})+)(?:[{mark}][0-9]*)?"
    )
    for mark, other in (".,", ",.")
}
_FAILED_NUMBER = re.compile(
    r"""(?=.*\d)[\W\d]++(?:[eij][\W\d]*+)*+
    | [+-]?(?:nan|inf|infinity|∞) | n/?a | null | \#(?:n/a|[a-z/0]+[!?]|\#+)
    | [0-9]{1,2}[-.\ ]+(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)""",
    re.VERBOSE | re.IGNORECASE,
)


def is_number(cell: str) -> bool:
    return _match(cell) is not None


def is_text(cell: str) -> bool:
    """Tell a name from a number, and from a failed one such as NaN, #DIV/0! or 2-Jan."""
    return bool(cell) and not is_number(cell) and not _FAILED_NUMBER.fullmatch(cell)


class CellReader:
    """Reads the cells of one table, which share a decimal mark."""

    def __init__(self, cells: Iterable[str], separator: str) -> None:
        self._entry = EntryReader()
        self._known: dict[str, Fraction] = {}
        distinct = dict.fromkeys(cells)
        self._mark = "."
        if separator == ";" or any("," in cell for cell in distinct):
            self._mark = _decimal_mark(distinct, separator)

    def __call__(self, cell: str) -> Fraction:
        number = self._known.get(cell)
        if number is None:
            number = self._known[cell] = self._convert(cell)
        return self._entry(number)

    def _convert(self, cell: str) -> Fraction:
        if not cell:
            raise InputError("the cell is empty; write 0 if that is meant")
        if _PLAIN.fullmatch(cell):
            return to_fraction(cell, "the entry")
        shown = repr(abbreviate(cell))
        match = _match(cell)
        if not match or (match["sign"] and match["late_sign"]):
            raise InputError(f"{shown} is not a finite number; write one such as -3, 0.25 or 1/4")
        if match["fraction"]:
            number = to_fraction(match["fraction"]) + to_fraction(match["whole"] or 0)
        else:
            number = to_fraction(self._with_point(match["digits"], shown) + match["rest"])
        if match["unit"] == "%":
            number /= 100
        return -number if "-" in (match["sign"], match["late_sign"]) else number

    def _with_point(self, digits: str, shown: str) -> str:
        if not self._mark and len(_marks(digits)) == 2 and re.search("[.,]", digits):
            raise InputError(
                f"{shown} is ambiguous: its mark may set off decimals or thousands; "
                "add a 0 after decimals, or write thousands without a mark"
            )
        mark = self._mark or "."
        if not _SPELLINGS[mark].fullmatch(digits):
            name = "point" if mark == "." else "comma"
            raise InputError(f"{shown} is not a number with a decimal {name}, as others here have")
        return re.sub(f"[^0-9{mark}]", "", digits).replace(",", ".")


def _match(cell: str) -> re.Match[str] | None:
    # Accountants bracket losses. "(1,5)" stays unread, as it may be two players' payoffs.
    if loss := _IN_BRACKETS.fullmatch(cell):
        cell = f"-{loss[1]}"
    return _NUMBER.fullmatch(cell if cell.isascii() else cell.translate(_TO_ASCII))


def _marks(digits: str) -> list[str]:
    """Return the decimal marks under which these digits make sense."""
    return [mark for mark, spelling in _SPELLINGS.items() if spelling.fullmatch(digits)]


def _decimal_mark(cells: Iterable[str], separator: str) -> str:
    """Return the mark that the cells show, or nothing if they leave it open."""
    commas = points = False
    for cell in cells:
        if (match := _match(cell)) and match["digits"]:
            if len(marks := _marks(match["digits"])) == 1:
                return marks[0]
            commas, points = commas or "," in cell, points or "." in cell
    # Semicolons are what spreadsheets use when the comma is taken.
    return "," if separator == ";" and commas and not points else ""
