"""Cells as spreadsheets write them: decimal commas, grouped thousands, percentages, pairs."""

import re
from collections import Counter
from collections.abc import Iterable
from fractions import Fraction
from unicodedata import normalize

from precise_dynamics.base.errors import InputError
from precise_dynamics.base.numbers.exact import to_fraction
from precise_dynamics.base.text import abbreviate
from precise_dynamics.games.entries import EntryReader
from precise_dynamics.games.readers.layout import question

# Not NFKC as a whole, which would turn 2² into 22 and 1½ into 11/2.
_TO_ASCII = str.maketrans(
    dict.fromkeys("\N{MINUS SIGN}\N{EN DASH}\N{NON-BREAKING HYPHEN}", "-")
    | {wide: normalize("NFKC", wide) for wide in "＋－．／％０１２３４５６７８９"}
    | {part: " " + normalize("NFKC", part).replace("⁄", "/") for part in "½⅓⅔¼¾⅕⅖⅗⅘⅙⅚⅛⅜⅝⅞"}
)
_IN_BRACKETS = re.compile(r"(?:[$€£]\s*+)?\(([$€£]?(?:[0-9,]*\.)?[0-9]+%?)\)")
_ACCOUNTANTS_ZERO = re.compile(r"[$€£]\s*+-|-\s*+[$€£]")
_PLAIN = re.compile(r"[+-]?[0-9]+(?:/[0-9]+)?")
_NUMBER = re.compile(
    r"""(?P<sign>[+-]?)\s*+(?:[$€£]\s*+(?P<late_sign>-?))?
    (?: (?:(?P<whole>[0-9]++)\s++)? (?P<fraction>[0-9]++\s*+//?\s*+[0-9]++)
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
_R_INDEX = re.compile(r"\[(?:\d+,|,\d+)\]")
_SAVED_FLOAT = re.compile(r"-?[0-9]\.([0-9]{16,18})e[+-][0-9]{2,3}")
_PAIR = re.compile(r"[(\[]([^][(),;]++)[,;]([^][(),;]++)[)\]]|([^(),;]++),([^(),;]++)")
PYTHON_NUMBERS = [
    (r"\b(?:\w++\.)?(?:Fraction|Rational|F)\(\s*+(-?\d++)\s*+,\s*+(\d++)\s*+\)", r"\1/\2"),
    (r"\b(?:\w++\.)?(?:Fraction|Decimal|mpf|u?int\d++|float\d++)\('?([^(),']*+)'?\)", r"\1"),
]
_IN_ONE_BRACKET = re.compile(r"\((?=[^()\n]*[,;])([-+−\d\s.,;/eE%]++)\)")
_PARTS = re.compile(r"(?<!\s)\s*+[,;]\s*+")
# A character for private use stands in for a pair's comma while a line is split.
JOINED = "\ue000"


def respelt(text: str, spellings: list[tuple[str, str]]) -> str:
    for pattern, replacement in spellings:
        text = re.sub(pattern, replacement, text)
    return text


def join_pairs(text: str) -> str:
    """Keep `(3, -3)` in one cell, whatever the separator, until the line is split."""
    return _IN_ONE_BRACKET.sub(lambda m: f"({JOINED.join(_PARTS.split(m[1].strip()))})", text)


def is_number(cell: str) -> bool:
    return _match(cell) is not None


def is_entry(cell: str) -> bool:
    """Tell whether a cell is a number or a pair of them."""
    return is_number(cell) or _pair(cell) is not None


def is_text(cell: str) -> bool:
    """Tell a name from an entry, and from a failed one such as NaN, #DIV/0! or 2-Jan."""
    if _R_INDEX.fullmatch(cell):
        return True
    return bool(cell) and not is_entry(cell) and not _FAILED_NUMBER.fullmatch(cell)


def values_of(cells: Iterable[str]) -> list[Fraction]:
    """Return what each cell would be by itself, or nothing unless all are numbers."""
    try:
        return [_number(cell, _decimal_mark([cell], ";") if "," in cell else ".") for cell in cells]
    except InputError:
        return []


class CellReader:
    """Reads the cells of one table, which are all pairs or else share a decimal mark."""

    def __init__(self, cells: Counter[str], separator: str | None, comma: str | None) -> None:
        self._entry, self._pairs = EntryReader(), _holds_pairs(cells, comma)
        self._known: dict[str, list[Fraction]] = {}
        self._mark = "," if comma == "decimal" else "."
        is_open = comma is None and not self._pairs
        if is_open and (separator == ";" or any("," in cell for cell in cells)):
            self._mark = _decimal_mark(cells, separator)

    def __call__(self, cell: str) -> list[Fraction]:
        """Return the cell's number, or both of a pair."""
        if cell not in self._known:
            if not cell:
                raise InputError("the cell is empty; write 0 if that is meant")
            if not (parts := _pair(cell) if self._pairs else [cell]):
                raise InputError(f"{abbreviate(cell)!r} is not a pair of numbers, such as (3, -1)")
            self._known[cell] = [self._entry(_number(part, self._mark)) for part in parts]
        return self._known[cell]


def _holds_pairs(cells: Counter[str], comma: str | None) -> bool:
    """Decide whether a table's cells give a number for each of two players."""
    if comma in ("pair", "decimal", "thousands"):
        return comma == "pair"
    pairs: list[tuple[str, str]] = []
    for cell in cells:
        if (pair := _pair(cell)) is None:
            # One spoilt cell among sure pairs is the cell to report.
            return bool(pairs) and not any(map(is_number, cells))
        pairs.append(pair)
    if not all(map(is_number, cells)):
        return True
    # Nobody writes a payoff as 05 or -0, or gives one player nothing but zeros in 2×2 cells.
    padded = any(re.match(r"-0$|0[0-9]", part) for pair in pairs for part in pair)
    if padded or (cells.total() > 3 and {"0"} in map(set, zip(*pairs, strict=True))):
        return False
    readings = {"pair": "be two players' entries"}
    for name, mark in (("decimal", ","), ("thousands", ".")):
        if all((match := _match(cell)) and mark in _marks(match["digits"] or "") for cell in cells):
            readings[name] = "one number with " + ("decimals" if mark == "," else "thousands")
    raise question(f"a cell such as {abbreviate(next(iter(cells)))!r}", "comma", readings)


def _number(cell: str, mark: str) -> Fraction:
    if _PLAIN.fullmatch(cell):
        return to_fraction(cell, "the entry")
    # savetxt spells out a float's rounding, and a float means its shortest decimal.
    if (saved := _SAVED_FLOAT.fullmatch(cell)) and f"{float(cell):.{len(saved[1])}e}" == cell:
        return to_fraction(float(cell))
    shown, match = repr(abbreviate(cell)), _match(cell)
    if not match or (match["sign"] and match["late_sign"]):
        raise InputError(f"{shown} is not a finite number; write one such as -3, 0.25 or 1/4")
    if match["fraction"]:
        number = to_fraction(match["fraction"].replace("//", "/")) + to_fraction(
            match["whole"] or 0
        )
    else:
        number = to_fraction(_with_point(match["digits"], mark, shown) + match["rest"])
    if match["unit"] == "%":
        number /= 100
    return -number if "-" in (match["sign"], match["late_sign"]) else number


def _with_point(digits: str, mark: str, shown: str) -> str:
    if not mark and len(_marks(digits)) == 2 and re.search("[.,]", digits):
        small, large = ("decimal", "thousands") if "," in digits else ("thousands", "decimal")
        readings = {small: "have three decimals", large: "count thousands"}
        raise question(f"{shown} is ambiguous: it", "comma", readings)
    mark = mark or "."
    if not _SPELLINGS[mark].fullmatch(digits):
        name = "point" if mark == "." else "comma"
        raise InputError(f"{shown} is not a number with a decimal {name}, as others here have")
    return re.sub(f"[^0-9{mark}]", "", digits).replace(",", ".")


def _pair(cell: str) -> tuple[str, str] | None:
    if not (match := _PAIR.fullmatch(respelt(cell, PYTHON_NUMBERS) if "(" in cell[1:] else cell)):
        return None
    first, second = (part.strip() for part in match.groups() if part)
    return (first, second) if is_number(first) and is_number(second) else None


def _match(cell: str) -> re.Match[str] | None:
    # Accountants bracket losses. "(1,5)" is no such loss, but two players' entries.
    if loss := _IN_BRACKETS.fullmatch(cell):
        cell = f"-{loss[1]}"
    elif _ACCOUNTANTS_ZERO.fullmatch(cell):
        cell = "0"
    return _NUMBER.fullmatch(cell if cell.isascii() else cell.translate(_TO_ASCII))


def _marks(digits: str) -> list[str]:
    """Return the decimal marks under which these digits make sense."""
    return [mark for mark, spelling in _SPELLINGS.items() if spelling.fullmatch(digits)]


def _decimal_mark(cells: Iterable[str], separator: str | None) -> str:
    """Return the mark that the cells show, or nothing if they leave it open."""
    commas = points = False
    for cell in cells:
        if (match := _match(cell)) and match["digits"]:
            if len(marks := _marks(match["digits"])) == 1:
                return marks[0]
            commas, points = commas or "," in cell, points or "." in cell
    # Semicolons are what spreadsheets use when the comma is taken.
    return "," if separator == ";" and commas and not points else ""
