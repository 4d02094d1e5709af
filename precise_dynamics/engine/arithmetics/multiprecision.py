"""mpmath's floating point, in a context of its own that no caller or thread can disturb."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from fractions import Fraction

import mpmath

from precise_dynamics.engine.guesses.roots import Newton
from precise_dynamics.engine.programs.arithmetic import Arithmetic, Number, cleared
from precise_dynamics.engine.programs.operations import ELEMENTARY
from precise_dynamics.engine.programs.primitives import Equation
from precise_dynamics.engine.programs.stepping import Checkpoint
from precise_dynamics.engine.programs.values import LinearMap


class Multiprecision(Arithmetic):
    def __init__(self, bits: int) -> None:
        self.context = context = mpmath.MPContext()
        context.prec, context.trap_complex = bits, True
        super().__init__(bits)
        for name in (*ELEMENTARY, "root"):
            setattr(self, name, getattr(context, "ln" if name == "log" else name))
        self.from_float = context.mpf

    def number(self, exact: Fraction | int) -> Number:
        return self.context.mpf(exact.numerator) / exact.denominator

    def adopt(self, stored: Checkpoint) -> Checkpoint:
        """An mpf computes at the precision of its own context, so bring each into this one."""
        return Checkpoint(stored.t, [self.context.make_mpf(n._mpf_) for n in stored.numbers])

    def power_of_two(self, exponent: int) -> Number:
        return self.context.ldexp(self.one, exponent)

    def sum(self, vector: Sequence[Number]) -> Number:
        return self.context.fsum(vector)

    def precision(self, bits: int) -> AbstractContextManager[object]:
        manager: AbstractContextManager[object] = self.context.workprec(bits)
        return manager

    def multiplier(self, matrix: LinearMap) -> Callable[[Sequence[Number]], Sequence[Number]]:
        rows, denominator = cleared(matrix, self.bits)
        factors = [[self.number(entry) for entry in row] for row in rows]
        dot, divisor = self.context.fdot, self.number(denominator)
        return lambda vector: [dot(row, vector) / divisor for row in factors]

    def pi(self) -> Number:
        return +self.context.pi

    def infinity(self) -> Number:
        return self.context.inf

    def solver(self, equation: Equation) -> Callable[..., Number]:
        newton = Newton(self, equation)

        def solve(target: Number, at_low: Number, at_high: Number, parameters: Number) -> Number:
            if at_low < target < at_high:
                return newton.approximate(target, parameters, self.context.prec)
            return newton.low if target <= at_low else newton.high

        return solve
