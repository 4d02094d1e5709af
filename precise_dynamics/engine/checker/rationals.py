"""Exact rationals, which settle the ties that balls cannot."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from fractions import Fraction

from flint import arb, fmpq, fmpq_mat

from precise_dynamics.base.errors import LimitError
from precise_dynamics.base.numbers.balls import to_fmpq
from precise_dynamics.engine.programs.arithmetic import Arithmetic
from precise_dynamics.engine.programs.program import Program, width
from precise_dynamics.engine.programs.values import LinearMap

# The length of one number, and of all that one round computes: a gigabyte.
MAX_BITS, MAX_BITS_IN_ALL = 2**24, 2**33


class Rationals(Arithmetic):
    # Too large a ball becomes infinity, where a rational would raise an error.
    to_float = staticmethod(lambda value: float(arb(value)))

    def __init__(self) -> None:
        super().__init__(bits=0)

    def number(self, exact: Fraction) -> fmpq:
        return to_fmpq(exact)

    def precision(self, bits: int) -> AbstractContextManager[object]:
        return nullcontext()

    def guard(self, program: Program) -> Callable[[Sequence[fmpq]], None]:
        """Test each result, since forty squarings within one round would fill any memory."""
        most = min(MAX_BITS, MAX_BITS_IN_ALL // (width(program.nodes) + 1))

        def require_short(entries: Sequence[fmpq]) -> None:
            for entry in entries:
                if entry.height_bits() > most:
                    raise LimitError(f"an exact number has grown past {most:,} bits, the limit")

        return require_short

    def multiplier(self, matrix: LinearMap) -> Callable[[Sequence[fmpq]], Sequence[fmpq]]:
        factors = fmpq_mat([[to_fmpq(entry) for entry in row] for row in matrix.rows])
        return lambda vector: (factors * fmpq_mat(len(vector), 1, vector)).entries()
