"""G = R′ and its inverse F on balls, for any formula: no closed form is needed."""

from dataclasses import dataclass

import sympy
from flint import arb, ctx

from precise_dynamics.for_proofs.basics import Undecided, cached_property, interruptibly
from precise_dynamics.for_proofs.formulas import (
    Enclosure,
    X,
    derivative,
    enclose,
    reflect,
    two_action_curvature,
)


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

    def G(self, x: Enclosure) -> Enclosure:
        """Enclose G on a ball inside (0,1). There, F(E) ≥ x exactly if E ≤ −G(x)."""
        return enclose(self.slope, x)

    def F(self, E: arb) -> arb:
        """Enclose F on a ball, with an absolute error near the working precision."""
        if not E.is_finite():
            raise Undecided("the argument of F is too large to enclose")
        return self._bracket(E.lower()).union(self._bracket(E.upper()))

    def _bracket(self, E: arb) -> arb:
        """Newton's method proposes points; only proved signs of G + E move the bracket."""
        if E < 0:
            return 1 - self._bracket(-E)
        low, high = arb(0), arb(0.5)
        x, margin, last_step = high, arb(2) ** (4 - ctx.prec), arb(1)
        for _ in range(4 * ctx.prec):
            if high - low < 4 * margin:
                break
            try:
                excess, curvature = self.G(x) + E, enclose(self.curvature, x)
            except Undecided:
                break
            if excess.contains(0):
                return self._around(x, E, margin, low.union(high))
            low, high = (low, x) if excess > 0 else (x, high)
            step = (excess / curvature).mid()
            if abs(step) < margin and (found := self._around(x, E, margin, arb(0, 1))).rad() < 0.5:
                return found
            if not (low < x - step < high and 2 * abs(step) < last_step):
                step = x - _between(low.max(margin), high)
            x, last_step = (x - step).mid(), abs(step)
        return low.union(high)

    def _around(self, x: arb, E: arb, margin: arb, fallback: arb) -> arb:
        """Widen a ball around x until G + E provably changes sign across it, or it reaches 0."""
        while margin < 0.25 and margin < fallback.rad():
            low, high = (x - margin).mid().max(0), (x + margin).mid()
            try:
                if (low == 0 or self.G(low) + E < 0) and self.G(high) + E > 0:
                    return low.union(high)
            except Undecided:
                break
            margin *= 16
        return fallback


def _between(low: arb, high: arb) -> arb:
    """Halve the exponents of a wide bracket, so that a root near 0 takes few steps."""
    return (low * high).sqrt() if high > 8 * low else (low + high) / 2


def _expand_if_constant(expression: sympy.Expr) -> sympy.Expr:
    is_small = all(power.exp in range(9) for power in expression.atoms(sympy.Pow))
    if is_small and expression.is_polynomial(X) and sympy.degree(expression, X) <= 0:
        return sympy.expand(expression)
    return expression
