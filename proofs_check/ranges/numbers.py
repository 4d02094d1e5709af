"""What a lemma computes with, in place of Fractions and Balls, when its arguments are ranges.

Each does what the real thing would do at every point of the box, or else abandons the attempt.
"""

import math
import numbers
import operator
from collections.abc import Callable, Sequence
from fractions import Fraction
from typing import Any, NoReturn, Self

from precise_dynamics.for_proofs.basics import StandIn, to_fraction
from precise_dynamics.for_proofs.engine import Sloped, lift, stand_in
from precise_dynamics.tracing import Value
from proofs_check.lemmas.balls import Ball, VaryingBall
from proofs_check.ranges.attempts import Attempt, is_arithmetic
from proofs_check.ranges.quotients import Quotient

Relation = Callable[[int, int], bool]

NEEDS_DIGITS = (
    "needs the digits of a number that stands for a range, as float, int, hash, printing, "
    "arithmetic with a float, simulate and equilibrium do; compute with Fraction, Ball and play"
)


class RangedBall(VaryingBall):
    """`quotient` is the number itself, if that is a short rational function of the parameters."""

    attempt: Attempt
    number: Sloped
    quotient: Quotient | None

    @classmethod
    def of(cls, attempt: Attempt, number: Sloped, quotient: Quotient | None = None) -> Self:
        ball = object.__new__(cls)
        ball.attempt, ball.number = attempt, number
        ball.quotient = quotient if quotient and quotient.is_short else None
        return ball

    def __init__(self, number: object) -> None:
        """`Ball(number)` gives back one that `of` has made already."""

    @property
    def varying_ball(self) -> Self:
        return self

    def apply(self, traced: Callable[..., Any], arguments: Sequence[Ball]) -> "RangedBall":
        return self.attempt.guarded(lambda: self._applied(traced, arguments))

    def _applied(self, traced: Callable[..., Any], arguments: Sequence[Ball]) -> "RangedBall":
        operands = list(map(self._alike, arguments))
        number = self.attempt.apply(traced, [operand.number for operand in operands])
        quotients = [operand.quotient for operand in operands]
        is_rational = all(quotients) and is_arithmetic(traced, len(operands))
        return RangedBall.of(self.attempt, number, traced(*quotients) if is_rational else None)

    def has_sign(self, relation: Relation) -> bool:
        return self.attempt.answer(relation, self.signs(), self.number)

    def signs(self) -> set[int]:
        """Return every sign that it has in the box, and perhaps more."""
        ball = self.number.ball
        ruled_out = {-1: ball >= 0, 0: ball > 0 or ball < 0, 1: ball <= 0}
        signs = {sign for sign, is_out in ruled_out.items() if not is_out}
        if self.quotient and len(signs) > 1:
            signs &= self.quotient.signs(self.attempt.box)
        return signs

    def __abs__(self) -> Ball:
        """Away from the kink, a rational function stays one."""
        if {-1, 1} <= (signs := self.signs()):
            return super().__abs__()
        return -self if -1 in signs else self

    def _alike(self, other: Ball) -> "RangedBall":
        attempt = self.attempt
        if isinstance(other, RangedBall):
            if other.attempt is not attempt:
                attempt.refuse("combines a number with one from another call")
            return other
        # A float counts with the rounding that it may have suffered, as in `check_lemma`.
        value, quotient = other.with_rounding, None
        if value.offset.is_zero():
            quotient = Quotient.constant(to_fraction(value.anchor), attempt.box)
        return RangedBall.of(attempt, attempt.constant(value.ball), quotient)

    def refuse(self) -> NoReturn:
        self.attempt.refuse(NEEDS_DIGITS)

    value = with_rounding = detail_bits = rounded_float = property(refuse)


def _operation(function: Callable[[Any, Any], Any], name: str) -> Callable[[Any, Any], Any]:
    def method(self: "RangedFraction", other: Any) -> Any:
        if (exact := _rational(other)) is None:
            return getattr(Fraction, name)(self, other)
        ball = function(self.varying_ball, Ball(exact))
        return RangedFraction.of(ball, function(self.traced, lift(exact)))

    return method


def _comparison(relation: Relation) -> Callable[[Any, Any], Any]:
    def method(self: "RangedFraction", other: Any) -> Any:
        # A Fraction compares itself with a float's binary value.
        is_float = isinstance(other, float) and math.isfinite(other)
        if (exact := Fraction(other) if is_float else _rational(other)) is None:
            return getattr(Fraction, f"__{relation.__name__}__")(self, other)
        return relation(self.varying_ball, exact)  # type: ignore[arg-type]

    return method


def _rational(number: Any) -> Fraction | None:
    if isinstance(number, numbers.Integral):
        return Fraction(int(number))
    return to_fraction(number) if isinstance(number, Fraction) else None


class RangedFraction(StandIn):
    """Whatever a Fraction can do beyond the methods here, it does with its numerator or its
    denominator. To ask for either is to abandon the attempt."""

    varying_ball: Ball

    @classmethod
    def of(cls, ball: Ball, traced: Value) -> Self:
        number = object.__new__(cls)
        number.varying_ball, number.traced = ball, traced
        return number

    @classmethod
    def parameter(cls, attempt: Attempt, index: int) -> Self:
        quotient = Quotient.parameter(index, attempt.box)
        ball = RangedBall.of(attempt, attempt.parameter(index), quotient)
        return cls.of(ball, stand_in(ball.refuse))

    numerator = denominator = _numerator = _denominator = property(
        lambda self: self.varying_ball.refuse()
    )
    __hash__ = Fraction.__hash__  # type: ignore[assignment]

    __add__ = _operation(operator.add, "__add__")
    __radd__ = _operation(operator.add, "__radd__")
    __sub__ = _operation(operator.sub, "__sub__")
    __rsub__ = _operation(lambda a, b: b - a, "__rsub__")
    __mul__ = _operation(operator.mul, "__mul__")
    __rmul__ = _operation(operator.mul, "__rmul__")
    __truediv__ = _operation(operator.truediv, "__truediv__")
    __rtruediv__ = _operation(lambda a, b: b / a, "__rtruediv__")
    __le__, __lt__ = _comparison(operator.le), _comparison(operator.lt)
    __ge__, __gt__ = _comparison(operator.ge), _comparison(operator.gt)
    __eq__, __ne__ = _comparison(operator.eq), _comparison(operator.ne)

    def __pow__(self, exponent: Any) -> Any:
        if (exact := _rational(exponent)) is None or exact.denominator != 1:
            return Fraction.__pow__(self, exponent)
        if exact == 0:
            return Fraction(1)
        return RangedFraction.of(self.varying_ball ** int(exact), self.traced**exact)

    def __pos__(self) -> Self:
        return self

    def __neg__(self) -> "RangedFraction":
        return RangedFraction.of(-self.varying_ball, -self.traced)

    def __abs__(self) -> "RangedFraction":
        return RangedFraction.of(abs(self.varying_ball), abs(self.traced))

    def __bool__(self) -> bool:
        return bool(self.varying_ball)
