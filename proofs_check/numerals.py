"""Short decimals on a chosen side of a number, and their text."""

import math
from decimal import MAX_EMAX, MIN_EMIN, ROUND_CEILING, ROUND_FLOOR, Context, Decimal
from fractions import Fraction

from precise_dynamics.for_proofs.basics import abbreviate, fraction_text


def round_down(number: Fraction, digits: int) -> Fraction:
    return Fraction(_decimal(number, digits, ROUND_FLOOR))


def round_up(number: Fraction, digits: int) -> Fraction:
    return Fraction(_decimal(number, digits, ROUND_CEILING))


def exact_text(number: Fraction) -> str:
    """Write 1/20 and 1/96000 as fractions, 6.94e-6 and 1e+100 as decimals. None is rounded."""
    fraction = fraction_text(number)
    decimal = _decimal(number, len(fraction), ROUND_FLOOR)
    if len(fraction) <= 6 or Fraction(decimal) != number:
        return fraction
    if abs(number) >= 10**16:
        short = decimal.normalize(Context(len(fraction), Emax=MAX_EMAX))
        return min(f"{decimal:g}", f"{short:e}", key=len)
    return f"{decimal:e}" if abs(number) < Fraction(1, 1000) else f"{decimal:g}"


def short_text(number: Fraction) -> str:
    """Round down to a whole number if that has 7 digits or more and fits, or else to 7 digits."""
    if number.denominator == 1 or abs(number) >= 10**6:
        whole = f"{Decimal(math.floor(number)):,}"
        return whole if whole == abbreviate(whole) else f"{_decimal(number, 7, ROUND_FLOOR):e}"
    decimal = _decimal(number, 7, ROUND_FLOOR)
    return f"{decimal:e}" if abs(number) < Fraction(1, 1000) else f"{decimal:,f}"


def _decimal(number: Fraction, digits: int, rounding: str) -> Decimal:
    context = Context(digits, rounding, MIN_EMIN, MAX_EMAX, traps=[])
    return context.divide(Decimal(number.numerator), Decimal(number.denominator))
