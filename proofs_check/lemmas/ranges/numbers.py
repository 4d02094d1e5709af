"""What a lemma computes with, in place of Fractions and Balls, when its arguments are ranges.

Each does what the real thing would do at every point of the box, or else abandons the attempt.
"""

import numbers
from collections.abc import Callable, Sequence
from typing import Any, NoReturn, Self

from precise_dynamics.base.numbers.balls import possible_signs
from precise_dynamics.base.numbers.exact import to_fraction
from precise_dynamics.base.numbers.parametric import Parametric, Relation
from precise_dynamics.engine.checker.affine import AffineForm
from precise_dynamics.engine.programs.values import Parameter, parameter
from proofs_check.lemmas.ranges.attempts import BoxAttempt, is_arithmetic
from proofs_check.lemmas.ranges.rational_functions import RationalFunction
from proofs_check.lemmas.reals import Ball, VaryingBall

NEEDS_DIGITS = (
    "needs the digits of a number that stands for a range, as float, int, hash, printing, "
    "math, simulate and equilibrium do; compute with Fraction, Ball and play"
)


class RangedBall(VaryingBall):
    """`formula` is the number itself, if that is a short rational function of the parameters."""

    attempt: BoxAttempt
    number: AffineForm
    formula: RationalFunction | None

    @classmethod
    def of(
        cls, attempt: BoxAttempt, number: AffineForm, formula: RationalFunction | None = None
    ) -> Self:
        ball = object.__new__(cls)
        ball.attempt, ball.number = attempt, number
        ball.formula = formula if formula and formula.is_short else None
        return ball

    def apply(self, traced: Callable[..., Any], arguments: Sequence[Ball]) -> "RangedBall":
        return self.attempt.guarded(lambda: self._applied(traced, arguments))

    def _applied(self, traced: Callable[..., Any], arguments: Sequence[Ball]) -> "RangedBall":
        operands = list(map(self._alike, arguments))
        number = self.attempt.apply(traced, [operand.number for operand in operands])
        formulas = [operand.formula for operand in operands]
        is_rational = all(formulas) and is_arithmetic(traced, len(operands))
        return RangedBall.of(self.attempt, number, traced(*formulas) if is_rational else None)

    def has_sign(self, relation: Relation) -> bool:
        return self.attempt.answer(relation, self.signs(), self.number)

    def signs(self) -> set[int]:
        """Return every sign that it has in the box, and perhaps more."""
        signs = possible_signs(self.number.ball)
        if self.formula and len(signs) > 1:
            signs &= self.formula.signs(self.attempt.box)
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
        value, formula = other.with_rounding, None
        if value.offset.is_zero():
            formula = RationalFunction.constant(to_fraction(value.anchor), attempt.box)
        return RangedBall.of(attempt, attempt.constant(value.ball), formula)

    def refuse(self) -> NoReturn:
        self.attempt.refuse(NEEDS_DIGITS)

    value = with_rounding = detail_bits = rounded_float = property(refuse)


class RangedFraction(Parametric):
    """A rational function of a box's parameters, which its attempt can compare."""

    ball: RangedBall
    is_comparable = True

    @classmethod
    def parameter(cls, attempt: BoxAttempt, index: int) -> Self:
        formula = RationalFunction.parameter(index, attempt.box)
        ball = RangedBall.of(attempt, attempt.parameter(index), formula)
        number = cls.of(parameter(Parameter(index, ball.refuse)))
        number.ball = ball
        return number

    def as_ball(self) -> Ball:
        return self.ball

    def computed(self, function: Callable[..., Any], *operands: Any) -> Any:
        if not all(isinstance(operand, numbers.Rational) for operand in operands):
            self.refuse()
        exact = [to_fraction(operand) for operand in operands]
        ball = function(*map(Ball, exact))
        number = super().computed(function, *exact)
        number.ball = ball
        return number

    def compared(self, relation: Relation, other: Any) -> bool:
        """A rule's methods are called several times, and must get the same answers each time."""
        if not isinstance(other, numbers.Rational):
            return bool(relation(self.ball, other))
        key, answers = (relation, self.traced - other), self.ball.attempt.trial.answers
        if key not in answers:
            answers[key] = relation(self.ball, other)
        return answers[key]

    def refuse(self) -> NoReturn:
        self.ball.refuse()
