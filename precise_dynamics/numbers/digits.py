"""Results as mpmath numbers and as text, with no more digits than they have."""

import math
import re
from decimal import Decimal
from functools import lru_cache
from typing import Any

import mpmath
from flint import arb, fmpq
from gmpy2 import mpz
from mpmath import libmp

from precise_dynamics.errors import LimitError, Undecided
from precise_dynamics.numbers.balls import digits_to_bits, working_precision

MAX_DIGITS = 1_000_000
_DIGITS_PER_BIT = math.log10(2)
# Past this size, an exact power of ten costs more than Arb's rounded one.
_FAR_BITS = 10_000
_MAX_DECIMAL_BITS = 10**18
_MAX_WHOLE_BITS = 10**7


class TooWide(Undecided):
    """A finite ball has too few digits. Unlike a tie, this yields to enough precision."""


class Digits(mpmath.mpf):  # type: ignore[misc]
    """An mpmath number that takes a format, as in f"{gap:.3e}", and pickles with all its bits."""

    __slots__ = ()

    @classmethod
    def of(cls, raw: Any) -> "Digits":
        number: Digits = object.__new__(cls)
        number._mpf_ = raw
        return number

    def __format__(self, spec: str) -> str:
        _, mantissa, exponent, size = self._mpf_
        if not spec:
            return str(self)
        if not mantissa:
            return format(float(self), spec)
        if abs(exponent + size) > _MAX_DECIMAL_BITS:
            return decimal_text(self, 17, significant=True)
        # Python's floats write at least two digits of an exponent, and Decimal does not.
        text = format(Decimal(decimal_text(self, max(size, 30), significant=True)), spec)
        longer = re.sub(r"(?<=\d[eE][+-])(?=\d\b)", "0", text)
        return re.sub("^ | $", "", longer, count=1) if longer != text else text

    def __reduce__(self) -> tuple[Any, ...]:
        return self.of, (self._mpf_,)

    def __deepcopy__(self, memo: object) -> "Digits":
        return self


ZERO, INFINITY = Digits.of(libmp.fzero), Digits.of(libmp.finf)


@lru_cache(maxsize=8)
def target_bits(digits: int) -> int:
    """Return bits enough that rounding a ball's midpoint to the digits stays within one unit."""
    return digits_to_bits(digits) + 8


def to_digits(number: Any, bits: int, *, significant: bool) -> Any:
    """Round to an mpf that is within 2^(1 − bits) of the number, relatively or absolutely.

    A ball too wide for that is Undecided. A float stays a float. The caller's mpmath
    precision plays no part.
    """
    if isinstance(number, float):
        return float(number)
    if isinstance(number, fmpq):
        with working_precision(bits + number.height_bits() + 2):
            number = arb(number)
    if isinstance(number, arb):
        if not (number.is_finite() and _is_narrow(number, bits, significant)):
            if number == arb.pos_inf():
                return INFINITY
            doubt = TooWide if number.is_finite() else Undecided
            raise doubt("a result is not yet known to the digits asked for")
        whole, shift = number.mid().man_exp()
        mantissa, exponent = int(whole), int(shift)
    else:
        negative, mantissa, exponent, _ = number._mpf_
        mantissa = -mantissa if negative else mantissa
    kept = bits + 2 + (0 if significant else exponent + mantissa.bit_length())
    raw = libmp.from_man_exp(mantissa, exponent, kept, "n") if kept > 2 else libmp.fzero
    return Digits.of(raw)


def decimal_text(number: Any, digits: int, *, significant: bool) -> str:
    """Write so many significant digits, or so many places after the point."""
    if isinstance(number, float):
        return repr(number)
    negative, mantissa, exponent, size = number._mpf_
    if exponent and not mantissa:
        return str(float(number))
    places, sign = digits, "-" if negative else ""
    if significant and abs(exponent + size) > _FAR_BITS:
        text = arb((int(mantissa), int(exponent))).str(digits, radius=False, more=True)
        return sign + text.replace(".e", "e")
    if exponent + size > _MAX_WHOLE_BITS:
        raise LimitError(f"a result has over {_MAX_WHOLE_BITS:,} bits before the point, the limit")
    if significant:
        places -= 1 + math.floor((exponent + size - 1) * _DIGITS_PER_BIT)
    text = _units(mantissa, exponent, places)
    while significant and len(text) > digits:
        places -= 1
        text = _units(mantissa, exponent, places)
    if text == "0":
        return text
    power = len(text) - places - 1
    if power <= -6 or places < 0:
        return f"{sign}{text[0]}.{text[1:]}".removesuffix(".") + f"e{power:+}"
    if power < 0:
        return f"{sign}0.{text.zfill(places)}"
    return f"{sign}{text[: power + 1]}.{text[power + 1 :]}".removesuffix(".")


def _units(mantissa: int, exponent: int, places: int) -> str:
    """Round mantissa·2^exponent·10^places to a whole number. Python's int prints too few digits."""
    doubled = mantissa * _power_of_ten(places if places > 0 else 0)
    doubled = doubled << exponent + 1 if exponent >= 0 else doubled >> -exponent - 1
    if places < 0:
        doubled //= _power_of_ten(-places)
    return str(doubled + 1 >> 1)


def _is_narrow(ball: arb, bits: int, significant: bool) -> bool:
    """Whether the radius is at most 2^−bits, or that part of the ball's least size."""
    if significant:
        # Arb's count n means radius < 2^−n·|midpoint|, and one more bit covers the lower end.
        return ball.is_exact() or ball.rel_accuracy_bits() > bits
    return bool(ball.rad() <= _power_of_two(-bits))


@lru_cache(maxsize=8)
def _power_of_two(exponent: int) -> arb:
    return arb((1, exponent))


@lru_cache(maxsize=64)
def _power_of_ten(digits: int) -> Any:
    return mpz(10) ** digits
