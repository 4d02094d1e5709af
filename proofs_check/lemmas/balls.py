"""Enclosed numbers whose comparisons cannot make a true statement look false.

Two balls that overlap may compare either way. A statement is false only if it comes out
false however each such comparison goes.
"""

import operator
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from contextvars import ContextVar
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import Any

from flint import arb

from precise_dynamics.errors import InputError, Undecided
from precise_dynamics.numbers.balls import digits_to_bits, to_ball, working_precision
from precise_dynamics.numbers.exact import Exact, to_fraction
from precise_dynamics.text import abbreviate

DIGITS = 30
_MORE_DIGITS = (DIGITS, 4 * DIGITS, 16 * DIGITS)
_GUARD_BITS = 64
_MAX_READINGS = 500
_TYPED_DIGITS = 12


class Outcome(Enum):
    HOLDS = auto()
    HOLDS_TO_DIGITS = auto()
    """It holds if numbers that cannot be told apart are equal."""
    FAILS = auto()
    UNKNOWN = auto()


@dataclass
class _Reading:
    """One run of a statement. Overlaps count as equal, but for those numbered in `flipped`."""

    digits: int
    flipped: frozenset[int] = field(default_factory=frozenset)
    overlaps: int = 0
    is_coarse: bool = False
    """Whether some overlap was between balls too wide to be called equal."""


_READING: ContextVar[_Reading | None] = ContextVar("reading", default=None)


def current_digits() -> int:
    return reading.digits if (reading := _READING.get()) else DIGITS


def current_bits() -> int:
    return digits_to_bits(current_digits()) + _GUARD_BITS


def current_precision() -> AbstractContextManager[None]:
    return working_precision(current_bits())


def judge(statement: Callable[[], bool]) -> Outcome:
    """Run a statement about balls, with more digits while an overlap leaves it in doubt."""
    for digits in _MORE_DIGITS:
        try:
            readings = _readings(statement, digits)
            holds, first = next(readings)
            if holds and not first.is_coarse:
                return Outcome.HOLDS_TO_DIGITS if first.overlaps else Outcome.HOLDS
            if not holds and not any(holds for holds, _ in readings):
                return Outcome.FAILS
        except Undecided:
            continue
    return Outcome.UNKNOWN


def _readings(statement: Callable[[], bool], digits: int) -> Iterator[tuple[bool, _Reading]]:
    """Walk the whole tree of answers to the overlaps. One of its paths is the truth."""
    pending: list[frozenset[int]] = [frozenset()]
    for _ in range(_MAX_READINGS):
        reading = _Reading(digits, pending.pop())
        token = _READING.set(reading)
        try:
            holds = statement()
        finally:
            _READING.reset(token)
        if not isinstance(holds, bool):
            raise InputError(f"a lemma must return True or False, not {abbreviate(repr(holds))}")
        yield holds, reading
        later = range(max(reading.flipped, default=-1) + 1, reading.overlaps)
        pending += [reading.flipped | {overlap} for overlap in later]
        if not pending:
            return
    raise Undecided("too many comparisons are between balls that overlap")


def _operation(function: Callable[[arb, arb], arb]) -> Callable[["Ball", Any], "Ball"]:
    def apply(first: "Ball", second: Any) -> "Ball":
        with current_precision():
            return Ball(function(first.enclosure, Ball(second).enclosure))

    return apply


def _comparison(
    holds: Callable[[Any, Any], bool], fails: Callable[[Any, Any], bool]
) -> Callable[["Ball", Any], bool]:
    def compare(first: "Ball", second: Any) -> bool:
        # Arb's comparisons are true only if they hold at all points of both balls.
        left, right = first.enclosure, Ball(second).enclosure
        if holds(left, right) or fails(left, right):
            return holds(left, right)
        if (reading := _READING.get()) is None:
            raise Undecided(f"{first} cannot be told from {Ball(second)}")
        reading.overlaps += 1
        reading.is_coarse |= not (_is_narrow(left) and _is_narrow(right))
        return holds(0, 0) != (reading.overlaps - 1 in reading.flipped)

    return compare


def _is_narrow(ball: arb) -> bool:
    return bool(ball.rad() * 10**DIGITS <= ball.abs_lower().max(1))


def _is_rounded(number: float) -> bool:
    """Tell the likes of 1/3 from a decimal that was typed, which is read as it was meant."""
    return float(f"{number:.{_TYPED_DIGITS}g}") != number


class Ball:
    """A real number known to lie in `enclosure`. It combines with balls and with exact numbers."""

    __slots__ = ("enclosure",)
    enclosure: arb

    def __init__(self, number: "Ball | arb | Exact") -> None:
        if isinstance(number, Ball):
            number = number.enclosure
        elif isinstance(number, float) and _is_rounded(number):
            raise InputError(
                f"the float {number} looks rounded, and could make a true lemma false; "
                "compute it with Fraction or Ball, as in Fraction(1, 3) or Ball(2).sqrt()"
            )
        elif not isinstance(number, arb):
            with current_precision():
                number = to_ball(to_fraction(number, "a number in a lemma"))
        if not number.is_finite():
            raise Undecided("a number in the lemma may be undefined, as 1/0 and log(0) are")
        self.enclosure = number

    __add__ = __radd__ = _operation(operator.add)
    __mul__ = __rmul__ = _operation(operator.mul)
    __sub__, __rsub__ = _operation(operator.sub), _operation(lambda a, b: b - a)
    __truediv__, __rtruediv__ = _operation(operator.truediv), _operation(lambda a, b: b / a)
    __le__, __gt__ = _comparison(operator.le, operator.gt), _comparison(operator.gt, operator.le)
    __ge__, __lt__ = _comparison(operator.ge, operator.lt), _comparison(operator.lt, operator.ge)
    __eq__ = _comparison(operator.eq, operator.ne)
    __ne__ = _comparison(operator.ne, operator.eq)

    def __pow__(self, exponent: "Ball | Exact") -> "Ball":
        if isinstance(exponent, int) and exponent > 0:
            # Products, because Arb's power of a ball around zero is NaN.
            half = self ** (exponent // 2)
            return half * half * (self if exponent % 2 else 1)
        return _operation(operator.pow)(self, exponent)

    def __rpow__(self, base: Exact) -> "Ball":
        # In Python 3.11, Fraction ** Ball rounds the fraction to a float on its way here.
        if isinstance(base, float):
            raise InputError("write Ball(base) ** exponent, so that the base is not rounded")
        return Ball(base) ** self

    def __neg__(self) -> "Ball":
        return self._apply(operator.neg)

    def __abs__(self) -> "Ball":
        return self._apply(abs)

    def exp(self) -> "Ball":
        return self._apply(arb.exp)

    def log(self) -> "Ball":
        return self._apply(arb.log)

    def sqrt(self) -> "Ball":
        return self._apply(arb.sqrt)

    def __bool__(self) -> bool:
        return self != 0

    def __repr__(self) -> str:
        return str(self.enclosure.str(20))

    def _apply(self, function: Callable[[Any], Any]) -> "Ball":
        with current_precision():
            return Ball(function(self.enclosure))
