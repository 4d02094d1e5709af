"""Intervals by their ends, which may be infinite: a ball cannot hold [1e-9, 1] or [1, ∞)."""

from collections.abc import Callable
from dataclasses import dataclass

from flint import arb

from precise_dynamics.base.errors import Undecided

INFINITY = arb.pos_inf()


@dataclass(frozen=True, eq=False)
class Interval:
    """The real numbers from `low` to `high`. Both ends are exact, so they compare reliably."""

    low: arb
    high: arb

    @staticmethod
    def around(*balls: arb) -> "Interval":
        if not all(ball.is_finite() or (ball.is_exact() and not ball.is_nan()) for ball in balls):
            raise Undecided("a value is too large to enclose")
        return Interval(min(b.lower() for b in balls), max(b.upper() for b in balls))

    def __add__(self, other: "Interval") -> "Interval":
        return Interval.around(self.low + other.low, self.high + other.high)

    def __mul__(self, other: "Interval") -> "Interval":
        # The members are finite, so an end at zero times an infinite end is zero.
        return Interval.around(
            *(
                arb(0) if a.is_zero() or b.is_zero() else a * b
                for a in (self.low, self.high)
                for b in (other.low, other.high)
            )
        )

    def __neg__(self) -> "Interval":
        return Interval.around(-self.high, -self.low)

    def monotone(self, function: Callable[[arb], arb]) -> "Interval":
        return Interval.around(function(self.low), function(self.high))

    def power(self, exponent: arb) -> "Interval":
        """Raise non-negative numbers to a power, which must be positive if they reach zero."""
        if not (self.low > 0 or (self.low >= 0 and exponent > 0)):
            raise Undecided("the base of a power may not be positive")

        def raised(end: arb) -> arb:
            if end.is_finite():
                return end if end.is_zero() else end**exponent
            if exponent.contains(0):
                raise Undecided("an exponent cannot be told from zero")
            return end if exponent > 0 else arb(0)

        return self.monotone(raised)

    def ball(self) -> arb:
        if not (self.low.is_finite() and self.high.is_finite()):
            raise Undecided("a value may be unbounded")
        return self.low.union(self.high)
