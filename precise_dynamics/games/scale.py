"""The factor n^q that a duplicated game carries beside its rational entries."""

from dataclasses import dataclass
from fractions import Fraction

from precise_dynamics.base.errors import InputError
from precise_dynamics.base.numbers.exact import Exact, fraction_text, to_count, to_fraction

# As many copies as a game can have, and a power that is still quick to write out.
MAX_BASE = 1_000_000
MAX_POWER = 1000


@dataclass(frozen=True)
class Scale:
    """The exact positive number base**exponent, which may be irrational."""

    base: int = 1
    exponent: Fraction = Fraction(0)

    def __post_init__(self) -> None:
        object.__setattr__(self, "base", to_count(self.base, "a scale's base", MAX_BASE))
        object.__setattr__(self, "exponent", to_fraction(self.exponent, "a scale's exponent"))
        if abs(self.exponent) > MAX_POWER:
            raise InputError(f"a scale's exponent must lie between -{MAX_POWER} and {MAX_POWER}")

    @property
    def rational(self) -> Fraction | None:
        """The value, or None if it is irrational."""
        degree = self.exponent.denominator
        root = round(self.base ** (1 / degree))
        return Fraction(root) ** self.exponent.numerator if root**degree == self.base else None

    def times(self, number: Fraction) -> Exact:
        """Return the exact product: a Fraction, or a sympy number if it is irrational."""
        if (factor := self.rational) is not None:
            return number * factor
        if number == 0:
            return number
        import sympy

        return sympy.Rational(number) * sympy.Integer(self.base) ** sympy.Rational(self.exponent)

    def __float__(self) -> float:
        return float(self.base ** float(self.exponent))

    def __str__(self) -> str:
        return f"{self.base}^({fraction_text(self.exponent)})"
