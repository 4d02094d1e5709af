"""Exact rational functions of the parameters. They show that p + (1 − p) is 1, and that p ≥ 0 on
[0, 1], which no ball can."""

from dataclasses import dataclass
from fractions import Fraction
from typing import Self

from flint import fmpq_mpoly, fmpq_mpoly_ctx

from precise_dynamics.base.numbers.balls import to_fmpq
from proofs_check.lemmas.ranges.boxes import ParameterBox

# A larger one is dropped: it would cost more than its ball, and seldom decides a sign.
_MAX_TERMS, _MAX_DEGREE, _MAX_BITS = 64, 32, 2**15


@dataclass(frozen=True, eq=False)
class RationalFunction:
    """A polynomial over another. Whoever divides must show that the divisor is not 0."""

    over: fmpq_mpoly
    under: fmpq_mpoly

    @classmethod
    def parameter(cls, index: int, box: ParameterBox) -> Self:
        return cls(_ring(box).gen(index), _ring(box).constant(1))

    @classmethod
    def constant(cls, number: Fraction, box: ParameterBox) -> Self:
        return cls(_ring(box).constant(to_fmpq(number)), _ring(box).constant(1))

    @property
    def is_short(self) -> bool:
        """Whether it is worth keeping."""
        return all(
            len(part) <= _MAX_TERMS
            and part.total_degree() <= _MAX_DEGREE
            and all(factor.height_bits() <= _MAX_BITS for factor in part.coeffs())
            for part in (self.over, self.under)
        )

    def signs(self, box: ParameterBox) -> set[int]:
        """Return every sign that it has in the box, and perhaps more."""
        return {one * other for one in _signs(self.over, box) for other in _signs(self.under, box)}

    def __add__(self, other: "RationalFunction") -> "RationalFunction":
        return _reduced(self.over * other.under + other.over * self.under, self.under * other.under)

    def __neg__(self) -> "RationalFunction":
        return RationalFunction(-self.over, self.under)

    def __sub__(self, other: "RationalFunction") -> "RationalFunction":
        return self + -other

    def __mul__(self, other: "RationalFunction") -> "RationalFunction":
        return _reduced(self.over * other.over, self.under * other.under)

    def __truediv__(self, other: "RationalFunction") -> "RationalFunction":
        return self * RationalFunction(other.under, other.over)


def _ring(box: ParameterBox) -> fmpq_mpoly_ctx:
    return fmpq_mpoly_ctx.get(("p", len(box.sides)), "lex")


def _reduced(over: fmpq_mpoly, under: fmpq_mpoly) -> RationalFunction:
    common = over.gcd(under)
    return RationalFunction(over / common, under / common)


def _signs(polynomial: fmpq_mpoly, box: ParameterBox) -> set[int]:
    """In a linear polynomial, each term is least at one end of its side and most at the other."""
    if polynomial.total_degree() > 1:
        return {-1, 0, 1}
    least = most = to_fmpq(0)
    for powers, factor in polynomial.terms():
        side = box.sides[powers.index(1)] if any(powers) else (1, 1)
        ends = [factor * to_fmpq(end) for end in side]
        least, most = least + min(ends), most + max(ends)
    return set(range((least > 0) - (least < 0), (most > 0) - (most < 0) + 1))
