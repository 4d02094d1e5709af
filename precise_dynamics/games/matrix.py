"""The zero-sum matrix game."""

from dataclasses import dataclass
from fractions import Fraction
from typing import Any, Self

from precise_dynamics.errors import InputError
from precise_dynamics.numbers.exact import Exact, fraction_text, to_fraction

Matrix = tuple[tuple[Fraction, ...], ...]


@dataclass(frozen=True)
class Scale:
    """The exact positive number base**exponent, which may be irrational."""

    base: int = 1
    exponent: Fraction = Fraction(0)


@dataclass(frozen=True)
class MatrixGame:
    """The row player x minimises scale·xᵀ(losses)y, and the column player y maximises it."""

    losses: Matrix
    scale: Scale = Scale()

    @classmethod
    def from_losses(cls, rows: Any) -> Self:
        return cls(tuple(tuple(to_fraction(v) for v in row) for row in rows))

    @classmethod
    def from_payoffs(cls, rows: Any) -> Self:
        return cls(tuple(tuple(-to_fraction(v) for v in row) for row in rows))

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.losses), len(self.losses[0])


def a_delta(delta: Exact) -> MatrixGame:
    value = to_fraction(delta, "delta")
    if not 0 < value < Fraction(1, 2):
        raise InputError(f"delta must lie strictly between 0 and 1/2, not {fraction_text(value)}")
    return MatrixGame.from_losses([[Fraction(1, 2) + value, "1/2"], [0, 1]])
