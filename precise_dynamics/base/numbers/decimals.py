"""The one formatter of inexact numbers. Each text is right to one unit in its last digit."""

import math
import re
from functools import lru_cache
from typing import Any, NamedTuple, TypeAlias

from flint import arb
from gmpy2 import mpz
from mpmath.libmp import finf, fninf

from precise_dynamics.base.errors import LimitError
from precise_dynamics.base.text import zero_text

Binary: TypeAlias = tuple[int, Any, int, int]
"""A number as mpmath keeps it: whether it is negative, its mantissa, exponent and bit length."""

_DIGITS_PER_BIT = math.log10(2)
# Past this size, an exact power of ten costs more than Arb's rounded one.
_FAR_BITS = 10_000
# A stored exponent of a few characters could otherwise ask for gigabytes of text.
_MAX_WHOLE_BITS = 10**7
_SPEC = re.compile(
    r"(?:(?P<fill>.)?(?P<align>[<>^=]))?(?P<sign>[-+ ]?)(?P<unsigned_zero>z?)"
    r"(?P<keeps_zeros>#?)(?P<zero>0?)(?P<width>\d*)(?P<separator>[,_]?)"
    r"(?:\.(?P<precision>\d{1,7}))?(?P<kind>[eEfFgGn%]?)"
)


class Spec(NamedTuple):
    """The parts of a float's format specification, such as >12.3e."""

    fill: str
    align: str
    sign: str
    unsigned_zero: str
    keeps_zeros: str
    zero: str
    width: str
    separator: str
    precision: str
    kind: str

    @classmethod
    def parsed(cls, spec: str) -> "Spec":
        if not (parts := _SPEC.fullmatch(spec)):
            raise ValueError(f"invalid format {spec!r}; use one such as .3e, .6f, .4g or >12.3e")
        return cls(**parts.groupdict(""))

    @property
    def is_fixed(self) -> bool:
        return self.kind in ("f", "F", "%")

    @property
    def digits(self) -> int | None:
        """The places after the point if it is fixed, or else the significant digits, if given."""
        if not (self.precision or self.kind):
            return None
        precision = int(self.precision or 6)
        if self.is_fixed:
            return precision + 2 * (self.kind == "%")
        return precision + 1 if self.kind in ("e", "E") else max(precision, 1)

    def padded(self, text: str) -> str:
        """Add the sign, the separators of thousands and the padding."""
        sign = "-" if text.startswith("-") else self.sign.strip("-") * (text[0] != "<")
        body = text.removeprefix("-")
        if self.separator:
            body = re.sub(r"^\d+", lambda whole: self._grouped(whole[0]), body)
        fill, width = self.fill or self.zero or " ", int(self.width or 0)
        if (align := self.align or ("=" if self.zero else ">")) == "=":
            return sign + body.rjust(width - len(sign), fill)
        return format(sign + body, f"{fill}{align}{width or ''}")

    def _grouped(self, whole: str) -> str:
        return re.sub(r"(...)(?=.)", rf"\1{self.separator}", whole[::-1])[::-1]


class Known(NamedTuple):
    """A number whose rounding to so many places after the point, or fewer, is right."""

    number: Binary
    places: int | float
    """It is ∞ if the number is exact, and −∞ if nothing is known of it."""
    is_nonnegative: bool = False

    def text(self, most: int) -> str:
        """Write at most so many significant digits, or a bound if none is known."""
        _, mantissa, exponent, _ = self.number
        if exponent and not mantissa:
            return _not_finite(self.number)
        if self.places == -math.inf:
            return "0 ± inf"
        units, places = rounded(self.number, most, significant=True)
        if mantissa and places > self.places:
            known = len(units) - (places - int(self.places))
            units, places = self._known_units(known), int(self.places)
        if units != "0":
            return laid_out(self.number, units, places)
        return "0" if self.places == math.inf else zero_text(int(self.places), self.is_nonnegative)

    def formatted(self, spec: Spec) -> str:
        """Write it as a float would be or, if that takes unknown digits, as in 0.125 ± 1e-3."""
        negative, mantissa, exponent, _ = self.number
        assert spec.digits is not None
        if not mantissa and (exponent or (not spec.is_fixed and self.places < math.inf)):
            return self.text(1)
        units, places = rounded(self.number, spec.digits, significant=not spec.is_fixed)
        if not (mantissa or spec.is_fixed):
            units, places = "0" * spec.digits, spec.digits - 1
        if places > self.places:
            text = self.text(len(units))
            return text if self._is_bound() else f"{text} ± 1e{-self.places:+}"
        if places >= 0 and exponent + places == -1 and int(units[-1]) % 2:
            # It lies exactly halfway, where a float goes to the even neighbour.
            units = units[:-1] + str(int(units[-1]) - 1)
        has_minus = negative and not (units == "0" and (spec.unsigned_zero or self._is_bound()))
        return "-" * has_minus + _as_float(units, places, spec)

    def _is_bound(self) -> bool:
        """Whether not even its first digit or its sign is known."""
        return self.text(1).startswith(("<", "0 ±"))

    def _known_units(self, count: int) -> str:
        """Round to the last known place, up to which the number has so many digits."""
        # Of a number below one unit, only its side of a half matters.
        units, places = rounded(self.number, count if count > 0 else 30, significant=True)
        if count > 0:
            return units + "0" * int(self.places - places)
        return "1" if places - len(units) == self.places and units >= "5" else "0"


def rounded(number: Binary, digits: int, significant: bool) -> tuple[str, int]:
    """Round the number's size. Return n, as text, and p, such that the result is n·10^−p."""
    _, mantissa, exponent, size = number
    if not mantissa:
        return "0", digits
    if significant and abs(exponent + size) > _FAR_BITS:
        text = arb((int(mantissa), int(exponent))).str(digits, radius=False, more=True)
        head, _, power = text.partition("e")
        whole, _, fraction = head.partition(".")
        return (whole + fraction).lstrip("0"), len(fraction) - int(mpz(power or 0))
    if exponent + size > _MAX_WHOLE_BITS:
        raise LimitError(f"a result has over {_MAX_WHOLE_BITS:,} bits before the point, the limit")
    if not significant:
        is_negligible = exponent + size < -4 * digits - 1
        return "0" if is_negligible else _units(mantissa, exponent, digits), digits
    places = digits - 1 - math.floor((exponent + size - 1) * _DIGITS_PER_BIT)
    while len(text := _units(mantissa, exponent, places)) > digits:
        places -= 1
    return text, places


def _units(mantissa: int, exponent: int, places: int) -> str:
    """Round mantissa·2^exponent·10^places to a whole number. Python's int prints too few digits."""
    doubled = mantissa * _power_of_ten(places if places > 0 else 0)
    doubled = doubled << exponent + 1 if exponent >= 0 else doubled >> -exponent - 1
    if places < 0:
        doubled //= _power_of_ten(-places)
    return str(doubled + 1 >> 1)


def laid_out(number: Binary, units: str, places: int) -> str:
    """Write what `rounded` made of a number, as results are written in files.

    An exponent is used for a tiny number, and where zeros would stand for unknown digits.
    """
    if units == "0":
        return "0" if number[1] or not number[2] else _not_finite(number)
    sign, power = "-" if number[0] else "", len(units) - places - 1
    if power <= -6 or places < 0:
        return f"{sign}{_pointed(units, len(units) - 1)}e{mpz(power):+}"
    return f"{sign}0.{units.zfill(places)}" if power < 0 else sign + _pointed(units, places)


def _as_float(units: str, places: int, spec: Spec) -> str:
    if spec.is_fixed:
        return _pointed(units, places - 2) + "%" if spec.kind == "%" else _pointed(units, places)
    power, is_general = len(units) - places - 1, spec.kind not in ("e", "E")
    is_plain = is_general and -4 <= power < len(units)
    text = _pointed(units, places if is_plain else len(units) - 1)
    if is_general and "." in text and not spec.keeps_zeros:
        text = text.rstrip("0").removesuffix(".")
    letter, sign = "E" if spec.kind.isupper() else "e", "-" if power < 0 else "+"
    return text if is_plain else f"{text}{letter}{sign}{str(mpz(abs(power))).zfill(2)}"


def _pointed(units: str, places: int) -> str:
    if len(units) <= places:
        return f"0.{units.zfill(places)}"
    return f"{units[:-places]}.{units[-places:]}" if places else units


def _not_finite(number: Binary) -> str:
    return {finf: "inf", fninf: "-inf"}.get(number, "nan")


@lru_cache(maxsize=64)
def _power_of_ten(digits: int) -> Any:
    return mpz(10) ** digits
