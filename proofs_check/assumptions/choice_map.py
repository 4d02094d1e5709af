"""G = R′ and its inverse F on balls, for any formula: no closed form is needed."""

from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache

import sympy
from flint import arb, ctx

from precise_dynamics.base.budget import interruptibly
from precise_dynamics.base.errors import Undecided
from precise_dynamics.base.immutable import cached_property
from precise_dynamics.engine.checker.balls import RealBalls
from precise_dynamics.engine.programs.compiler import Compiled
from precise_dynamics.engine.programs.primitives import invert
from precise_dynamics.engine.programs.program import Program
from precise_dynamics.engine.programs.values import variable
from precise_dynamics.regularizers.custom import LOG_GUESS
from precise_dynamics.regularizers.formula.algebra import (
    X,
    derivative,
    reflect,
    two_action_curvature,
)
from precise_dynamics.regularizers.formula.enclosing import BallOrSeries, enclose
from precise_dynamics.regularizers.traced_formula import trace
from precise_dynamics.tracing import Value, exp


@dataclass(frozen=True)
class ChoiceMap:
    """F(E) = argmin over [0,1] of xE + R(x), where R(x) = r(x) + r(1 − x).

    F is meaningful only once R″ > 0 is proved. Balls are at flint's working precision.
    """

    r: sympy.Expr

    @cached_property
    def slope(self) -> sympy.Expr:
        """G = R′."""
        return derivative(self.r) - reflect(derivative(self.r))

    @cached_property
    def curvature(self) -> sympy.Expr:
        """R″, as a number if it is a polynomial whose terms cancel."""
        return interruptibly(_expand_if_constant, two_action_curvature(self.r))

    def G(self, x: BallOrSeries) -> BallOrSeries:
        """Enclose G on a ball inside (0,1). There, F(E) ≥ x exactly if E ≤ −G(x)."""
        return enclose(self.slope, x)

    def F(self, E: arb) -> arb:
        """Enclose F on a ball, with an absolute error near the working precision."""
        if not E.is_finite():
            raise Undecided("the argument of F is too large to enclose")
        return self._at(E.lower()).union(self._at(E.upper()))

    def _at(self, E: arb) -> arb:
        """Solve G(x) = −E for an exact E, with the root finder that proves runs."""
        if E < 0:
            return 1 - self._at(-E)
        negligible = arb(2) ** (4 - ctx.prec)
        with suppress(Undecided):
            if self.G(negligible) + E >= 0:
                return negligible.union(0)
        ((root,),) = _compiled_root(self, ctx.prec)([E])
        return root if root.is_finite() else arb(0.5).union(0)


@lru_cache(maxsize=64)
def _compiled_root(choice: ChoiceMap, bits: int) -> Compiled:
    """The unknown is log x, since G may be singular at 0."""

    def equation(log_x: Value) -> tuple[Value, Value]:
        x = exp(log_x)
        return trace(choice.slope, {"x": x}), trace(choice.curvature, {"x": x}) * x

    E = variable()
    root = exp(invert(equation, -E, high=0.0, guess=LOG_GUESS))
    return RealBalls(bits).compile(Program([E], [[root]]))


def _expand_if_constant(expression: sympy.Expr) -> sympy.Expr:
    is_small = all(power.exp in range(9) for power in expression.atoms(sympy.Pow))
    if is_small and expression.is_polynomial(X) and sympy.degree(expression, X) <= 0:
        return sympy.expand(expression)
    return expression
