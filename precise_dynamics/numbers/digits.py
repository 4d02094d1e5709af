"""Results as mpmath numbers and as text, with no more digits than they have."""

import math
from functools import lru_cache
from typing import Any

import mpmath
from flint import arb, fmpq
from mpmath import libmp

from precise_dynamics.errors import Undecided
from precise_dynamics.numbers.balls import working_precision

MAX_DIGITS = 1_000_000


class TooWide(Undecided):
    """A finite ball has too few digits. Unlike a tie, this yields to enough precision."""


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
            doubt = TooWide if number.is_finite() else Undecided
            raise doubt("a result is not yet known to the digits asked for")
        raw = libmp.from_man_exp(*map(int, number.mid().man_exp()))
    else:
        raw = number._mpf_
    size = 0 if significant else raw[2] + raw[3]
    kept = bits + size + 2
    return mpmath.mp.make_mpf(libmp.mpf_pos(raw, kept, "n") if kept > 2 else libmp.fzero)


def decimal_text(number: Any, digits: int, *, significant: bool) -> str:
    """Write so many significant digits, or so many places after the point."""
    if isinstance(number, float):
        return repr(number)
    raw = number._mpf_
    if not number:
        return "0"
    if significant and abs(raw[2]) > 2**64:
        # mpmath would take minutes over so long an exponent.
        mantissa = -int(raw[1]) if raw[0] else int(raw[1])
        return arb((mantissa, int(raw[2]))).str(digits, radius=False, more=True)
    if significant:
        text = str(libmp.to_str(raw, digits, strip_zeros=False, min_fixed=-6))
        return text.replace(".e", "e").removesuffix(".")
    units = libmp.to_int(libmp.mpf_mul(raw, _power_of_ten(digits)), "n")
    if not units:
        return "0"
    text = libmp.numeral(abs(units), size=digits + max(0, math.ceil((raw[2] + raw[3]) / 3)))
    sign, exponent = "-" if units < 0 else "", len(text) - digits - 1
    if exponent <= -6:
        return f"{sign}{text[0]}.{text[1:]}".removesuffix(".") + f"e{exponent}"
    text = text.rjust(digits + 1, "0")
    return f"{sign}{text[:-digits]}.{text[-digits:]}"


def _is_narrow(ball: arb, bits: int, significant: bool) -> bool:
    """Whether the radius is at most 2^−bits, or that part of the ball's least size."""
    if significant:
        # Arb's count n means radius < 2^−n·|midpoint|, and one more bit covers the lower end.
        return ball.is_exact() or ball.rel_accuracy_bits() > bits
    return bool(ball.rad() <= _power_of_two(-bits))


@lru_cache(maxsize=8)
def _power_of_two(exponent: int) -> arb:
    return arb((1, exponent))


@lru_cache(maxsize=8)
def _power_of_ten(digits: int) -> Any:
    return libmp.from_int(libmp.MPZ(10) ** digits)
