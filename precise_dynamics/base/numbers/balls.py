"""Arb's balls: the working precision, conversions, and comparisons that never guess."""

import math
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from fractions import Fraction

from flint import arb, arb_poly, arb_series, ctx, fmpq

from precise_dynamics.base.errors import Undecided

UNIT_BALL = arb(0, 1)
"""The interval [−1, 1]."""

_PRECISION_LOCK = threading.RLock()


class working_precision:
    """Set flint's precision, which is global, and keep our other threads waiting meanwhile.

    Foreign code that changes it anyway makes balls wider, never wrong. This is a class because a
    generator would take longer than the one operation that it often surrounds.
    """

    def __init__(self, bits: int) -> None:
        self._bits = bits

    def __enter__(self) -> None:
        _PRECISION_LOCK.acquire()
        try:
            self._before, ctx.prec = ctx.prec, self._bits
        except BaseException:
            _PRECISION_LOCK.release()
            raise

    def __exit__(self, *_: object) -> None:
        try:
            ctx.prec = self._before
        finally:
            _PRECISION_LOCK.release()


@contextmanager
def series_terms(count: int) -> Iterator[None]:
    """Keep this many coefficients of each power series. A series that fails is Undecided."""
    before, ctx.cap = ctx.cap, count
    try:
        yield
    except (ValueError, ZeroDivisionError, OverflowError) as error:
        raise Undecided("no power series was found") from error
    finally:
        ctx.cap = before


def midpoints(polynomial: arb_poly | arb_series) -> arb_poly:
    return arb_poly(list(map(arb.mid, polynomial.coeffs())))


def magnitude(polynomial: arb_poly) -> arb:
    """Bound |p(τ)| on [−1, 1] by Σ|pᵢ|."""
    return polynomial(UNIT_BALL).abs_upper()


def digits_to_bits(digits: int) -> int:
    return math.ceil(digits * math.log2(10))


def to_fmpq(number: Fraction | int) -> fmpq:
    """flint would take a Fraction through float."""
    return fmpq(number.numerator, number.denominator)


def to_ball(number: Fraction | int) -> arb:
    """Enclose a rational at the working precision."""
    return arb(to_fmpq(number))


def exact_value(point: arb) -> Fraction:
    """Return a ball's midpoint."""
    if not point.mid().is_finite():
        raise Undecided("a ball is not finite")
    mantissa, exponent = point.mid().man_exp()
    if abs(exponent) > 10**7:
        raise Undecided("a number is too large or too small to write out")
    return int(mantissa) * Fraction(2) ** int(exponent)


def exact_ends(ball: arb) -> tuple[Fraction, Fraction]:
    """Return rationals on either side of a ball, rounded outwards at the working precision."""
    return exact_value(ball.lower()), exact_value(ball.upper())


def is_at_least(value: arb, bound: arb | fmpq | int) -> bool:
    """Decide value ≥ bound for every point of both balls."""
    if value >= bound:
        return True
    if value < bound:
        return False
    raise Undecided(f"{value.str(20)} cannot be told from {arb(bound).str(20)}")


def possible_signs(value: arb | fmpq) -> set[int]:
    """Return which of −1, 0 and 1 the sign of a number in the ball may be."""
    if value > 0:
        return {1}
    if value < 0:
        return {-1}
    return {0, 0 if value >= 0 else -1, 0 if value <= 0 else 1}


def binary_exponent(value: arb) -> int:
    """Return an e with |value| < 2^e, and the least such or nearly. Zero gives a very low one."""
    if not value.is_finite():
        raise Undecided("a ball is not finite")
    mantissa, exponent = value.abs_upper().man_exp()
    return int(exponent) + mantissa.bit_length() if mantissa else -(2**40)
