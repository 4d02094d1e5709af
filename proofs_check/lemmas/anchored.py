"""Real numbers as a fraction plus a ball, so that 1 − 1e-5000 keeps its distance from 1."""

import math
from collections.abc import Sequence

from flint import arb, fmpq

from precise_dynamics.base.numbers.balls import binary_exponent, possible_signs

# Repeated squaring doubles the length of a fraction each time, so long ones become balls.
_MAX_ANCHOR_BITS = 2**15
_NO_ANCHOR, _NO_OFFSET, _ONE = fmpq(0), arb(0), fmpq(1)


class Anchored:
    """The number `anchor + offset`. Operations run at flint's working precision.

    The anchor is either 0 or much larger than the offset, so the two never cancel.
    """

    __slots__ = ("anchor", "offset")

    def __init__(self, anchor: fmpq = _NO_ANCHOR, offset: arb = _NO_OFFSET) -> None:
        if anchor:
            is_near = offset.is_zero() or abs(offset + offset) < abs(anchor)
            if not is_near or anchor.height_bits() > _MAX_ANCHOR_BITS:
                anchor, offset = _NO_ANCHOR, offset + anchor
        self.anchor: fmpq = anchor
        self.offset: arb = offset

    def ball(self) -> arb:
        return self.offset + self.anchor if self.anchor else self.offset

    def sign(self) -> int | None:
        """Return 1, −1, 0 for an exact zero, or None if the ball does not tell."""
        signs = possible_signs(self.anchor or self.offset)
        return signs.pop() if len(signs) == 1 else None

    def extreme_exponent(self) -> int:
        """Return about the largest |log2| of the size of a part that is not zero."""
        anchor, offset = self.anchor, self.offset
        of_anchor = abs(anchor.p.bit_length() - anchor.q.bit_length()) if anchor else 0
        if offset.contains(_NO_OFFSET):
            return of_anchor
        # A float is quicker. Its exponent is 0 where it overflows or underflows.
        mantissa, exponent = math.frexp(float(offset))
        return max(of_anchor, abs(exponent if 0 < abs(mantissa) < 1 else binary_exponent(offset)))

    def __add__(self, other: "Anchored") -> "Anchored":
        return Anchored(self.anchor + other.anchor, self.offset + other.offset)

    def __neg__(self) -> "Anchored":
        return Anchored(-self.anchor, -self.offset)

    def __sub__(self, other: "Anchored") -> "Anchored":
        return Anchored(self.anchor - other.anchor, self.offset - other.offset)

    def __mul__(self, other: "Anchored") -> "Anchored":
        if not self.anchor:
            return Anchored(offset=self.offset * other.ball())
        offset = self.offset * other.ball() + other.offset * self.anchor
        return Anchored(self.anchor * other.anchor, offset)

    def __truediv__(self, other: "Anchored") -> "Anchored":
        if other.anchor == 0:
            return Anchored(offset=self.ball() / other.offset)
        ratio = self.anchor / other.anchor
        return Anchored(ratio, (self.offset - other.offset * ratio) / other.ball())

    def __pow__(self, other: "Anchored") -> "Anchored":
        return Anchored(offset=self.ball() ** other.ball())

    def __abs__(self) -> "Anchored":
        if self.anchor == 0:
            return Anchored(offset=abs(self.offset))
        return self if self.anchor > 0 else -self

    def exp(self) -> "Anchored":
        ball = self.ball()
        return Anchored(_ONE, ball.expm1()) if 4 * abs(ball) < 1 else Anchored(offset=ball.exp())

    def log(self) -> "Anchored":
        return Anchored(offset=self.offset.log1p() if self.anchor == 1 else self.ball().log())

    def sqrt(self) -> "Anchored":
        return Anchored(offset=self.ball().sqrt())


def anchor_largest(strategy: Sequence[Anchored]) -> list[Anchored]:
    """Write a probability near 1 as 1 less the others, which have all their significant digits."""
    shares = list(strategy)
    top = max(range(len(shares)), key=lambda action: shares[action].ball().mid())
    rest = Anchored(_ONE) - sum(shares[:top] + shares[top + 1 :], Anchored())
    if 4 * rest.ball() > 3:
        shares[top] = rest
    return shares
