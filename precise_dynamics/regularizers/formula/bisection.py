"""Proofs on all of (0, top], by splitting it into intervals, here called boxes.

The box from 0 to h stands for (0, h], the "open end", where a formula may be singular.
"""

import heapq
from collections import deque
from collections.abc import Callable
from contextlib import AbstractContextManager, suppress
from fractions import Fraction
from functools import partial

import sympy
from flint import arb

from precise_dynamics.base.errors import Undecided
from precise_dynamics.base.numbers.balls import to_ball, working_precision
from precise_dynamics.regularizers.formula.algebra import at, reflect
from precise_dynamics.regularizers.formula.enclosing import (
    CONSTANT_BITS,
    enclose,
    lower_bound,
    sign_of,
)
from precise_dynamics.regularizers.formula.open_end import Germ, OpenEnd

HALF = Fraction(1, 2)
MAX_BOXES = 10_000
MAX_OCTAVES = 8192
"""The open end is not split below 2^−8192."""

# Past so many splits, an infimum is returned with the digits that it has.
_MAX_SPLITS = 2000
# A box that is this narrow, for its place, is taken to hold an equality.
_NARROWEST = Fraction(1, 2**100)
# Fractions up to this denominator are tried exactly, where a function may just touch zero.
_SIMPLE_DENOMINATOR = 10_000
# Terms of size 1/x² cancel near x, so each octave adds two bits to these, up to so many octaves.
_LEAST_BITS, _MOST_OCTAVES_PAID = 192, 2048


def octaves(point: Fraction) -> int:
    """Return log2(1/point), to within 1."""
    return point.denominator.bit_length() - point.numerator.bit_length()


def precision_near(point: Fraction) -> AbstractContextManager[None]:
    """Work with enough bits for terms that cancel near a small point."""
    return working_precision(_LEAST_BITS + 2 * min(max(octaves(point), 0), _MOST_OCTAVES_PAID))


def split_point(low: Fraction, high: Fraction) -> Fraction:
    """Halve a box: on a logarithmic scale, if it spans several octaves."""
    if low == 0:
        if octaves(high) >= MAX_OCTAVES:
            raise Undecided("the enclosures do not settle the open end")
        return Fraction(1, 2 ** min(max(2 * octaves(high), 2), MAX_OCTAVES))
    if high > 8 * low:
        return Fraction(2) ** -((octaves(low) + octaves(high)) // 2)
    if high - low < high * _NARROWEST:
        distance = to_ball(high).str(6, radius=False)
        raise Undecided(f"there may be an equality about {distance} from an end")
    return (low + high) / 2


def find_failure(
    holds_on: Callable[[Fraction, Fraction], bool],
    fails_at: Callable[[Fraction], bool],
    top: Fraction,
) -> Fraction | None:
    """Return a point where a statement fails, or None once it is proved on all of (0, top].

    Both tests may say False or raise Undecided when they cannot tell. So does this search.
    """
    boxes, obstacle = deque([(Fraction(0), top)]), None
    for _ in range(MAX_BOXES):
        low, high = boxes.popleft()
        with precision_near(low or high):
            if not _is_shown(holds_on, low, high):
                # A function that only touches zero fails at one point, often a simple fraction.
                simple = ((low + high) / 2).limit_denominator(_SIMPLE_DENOMINATOR)
                for point in (high, simple) if low < simple < high else (high,):
                    if _is_shown(fails_at, point):
                        return point
                try:
                    middle = split_point(low, high)
                    boxes += [(middle, high), (low, middle)]
                except Undecided as error:
                    obstacle = error
        if not boxes:
            if obstacle:
                raise obstacle
            return None
    raise obstacle or Undecided(f"{MAX_BOXES:,} boxes did not settle it")


def find_nonpositive(expression: sympy.Expr, top: Fraction) -> Fraction | None:
    """Return a point where a smooth expression is ≤ 0, or None if it is > 0 on all of (0, top]."""

    def holds_on(low: Fraction, high: Fraction) -> bool:
        if low == 0:
            end = OpenEnd(high)
            return end.is_positive(end.germ(expression))
        return bool(lower_bound_on(expression, low, high) > 0)

    def fails_at(point: Fraction) -> bool:
        value = enclose(expression, to_ball(point))
        if value.contains(0) and point.denominator <= _SIMPLE_DENOMINATOR:
            return sign_of(at(expression, point)) <= 0
        return bool(value <= 0)

    return find_failure(holds_on, fails_at, top)


def find_nonpositive_inside(expression: sympy.Expr) -> Fraction | None:
    """The same on all of (0,1)."""
    obstacle = None
    for is_mirrored, half in enumerate((expression, reflect(expression))):
        try:
            if point := find_nonpositive(half, HALF):
                return 1 - point if is_mirrored else point
        except Undecided as error:
            obstacle = error
    if obstacle:
        raise obstacle
    return None


def infimum(expression: sympy.Expr, digits: int) -> tuple[arb, Fraction]:
    """Enclose a positive expression's infimum on (0, 1/2], and say where it was seen to be least.

    It branches and bounds. If the splits run out before the digits are known, the ball is wider.
    """
    boxes = [(arb.neg_inf(), Fraction(0), HALF)]
    least_seen, place = arb.pos_inf(), HALF
    for _ in range(_MAX_SPLITS):
        bound, low, high = boxes[0]
        with precision_near(low or high):
            for point in filter(None, (high, low)):
                with suppress(Undecided):
                    if (value := enclose(expression, to_ball(point)).upper()) < least_seen:
                        least_seen, place = value, point
            if (least_seen - bound) * 10**digits < least_seen:
                break
            try:
                middle = split_point(low, high)
            except Undecided:
                break
            heapq.heapreplace(boxes, (lower_bound_on(expression, low, middle), low, middle))
            heapq.heappush(boxes, (lower_bound_on(expression, middle, high), middle, high))
    with working_precision(CONSTANT_BITS):
        return boxes[0][0].union(least_seen), place


def lower_bound_on(expression: sympy.Expr, low: Fraction, high: Fraction) -> arb:
    """Return an exact number that the expression is at least on a box, or −∞."""
    try:
        if low == 0:
            end = OpenEnd(high)
            return end.values(end.germ(expression)).low
        return lower_bound(partial(enclose, expression), low, high)
    except Undecided:
        return arb.neg_inf()


def limit_at_zero(expression: sympy.Expr) -> tuple[sympy.Expr, Germ, Fraction]:
    """Return the limit as x → 0+, with the germ on (0, h] that shows it, and h."""
    h = HALF
    while True:
        h = split_point(Fraction(0), h)
        with precision_near(h), suppress(Undecided):
            germ = OpenEnd(h).germ(expression)
            if (limit := germ.limit()) is not None:
                return limit, germ, h


def _is_shown(test: Callable[..., bool], *points: Fraction) -> bool:
    try:
        return test(*points)
    except Undecided:
        return False
