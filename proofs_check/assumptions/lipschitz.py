"""Assumption 1, and the sharp Lipschitz constant L = 1/inf R″ of F."""

from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction

import sympy
from flint import arb

from precise_dynamics.base.errors import Undecided
from precise_dynamics.base.numbers.balls import (
    digits_to_bits,
    exact_ends,
    to_ball,
    working_precision,
)
from precise_dynamics.base.numbers.exact import exact_text, round_down, round_up, to_fraction
from precise_dynamics.regularizers.formula.algebra import X, at, derivative
from precise_dynamics.regularizers.formula.bisection import (
    HALF,
    find_nonpositive,
    infimum,
    limit_at_zero,
    lower_bound_on,
    precision_near,
)
from precise_dynamics.regularizers.formula.enclosing import CONSTANT_BITS, enclose, sign_of
from proofs_check.assumptions.constants import LIPSCHITZ_DIGITS
from proofs_check.verdicts import Witness

_DIGITS = 20
# The even derivatives of R″ that are tried at 1/2, and the distances from 1/2 as powers of 2.
_EVEN_ORDERS, _NEAR_CENTRE = (2, 4, 6, 8), range(3, 40, 2)


@dataclass(frozen=True, eq=False)
class SharpLipschitz:
    """The least valid L: a ball, and an exact expression where one is proved."""

    curvature: sympy.Expr
    ball: arb
    exact: sympy.Expr | None
    steepest: Fraction
    """The point with the least R″ that was seen."""

    def __str__(self) -> str:
        if self.exact is not None and self.exact.is_Rational:
            return exact_text(self.rounded_up())
        if self.is_narrow:
            return str(self.ball.str(_DIGITS, radius=False))
        return f"[{', '.join(map(exact_text, self.bounds()))}]"

    @property
    def is_narrow(self) -> bool:
        """Whether 7 digits are proved. Fewer would pass for an exact value, as 0.25 does."""
        return self.ball.rel_accuracy_bits() > digits_to_bits(LIPSCHITZ_DIGITS + 1) + 1

    def bounds(self) -> tuple[Fraction, Fraction]:
        """Return decimals of 7 digits on either side."""
        with working_precision(CONSTANT_BITS):
            low, high = exact_ends(self.ball)
        return round_down(low, LIPSCHITZ_DIGITS), round_up(high, LIPSCHITZ_DIGITS)

    def in_words(self) -> str:
        return f"is {self}" if self.is_narrow else f"lies in {self}"

    def rounded_up(self) -> Fraction:
        """Return a valid L: the sharp one if that is rational, or else seven digits."""
        if self.exact is not None and self.exact.is_Rational:
            return to_fraction(self.exact)
        return self.bounds()[1]

    def refute(self, L: sympy.Expr) -> Witness | None:
        """Return None if F is proved L-Lipschitz, or else a point where it is steeper."""
        if self.exact is not None and sign_of(L - self.exact) >= 0:
            return None
        excess = self.curvature - 1 / L
        point: Fraction | None = self.steepest
        with precision_near(self.steepest):
            if enclose(L) >= self.ball:
                return None
            is_steeper = enclose(excess, to_ball(self.steepest)) < 0
        if not is_steeper:
            point = find_nonpositive(excess, HALF)
        if point is None:
            return None
        if not is_steeper and sign_of(at(excess, point)) == 0:
            raise Undecided(f"R″ equals 1/L at x = {exact_text(point)}, and may dip below it")
        text = f"R″ < 1/L at x = {exact_text(point)}, so F is steeper than L"
        return Witness(f"{text}; the least L {self.in_words()}", {"x": point})


def find_sharp_lipschitz(curvature: sympy.Expr) -> SharpLipschitz | Witness:
    """Return the sharp L, or why there is none. R″ is symmetric, so (0, 1/2] is enough."""
    if point := find_nonpositive(curvature, HALF):
        text = f"R″ ≤ 0 at x = {exact_text(point)}, so F jumps or is infinitely steep"
        return Witness(text, {"x": point})
    limit = None
    with suppress(Undecided):
        limit = limit_at_zero(curvature)[0]
    if limit == 0:
        return Witness("R″ → 0 as x → 0, so F's slope is unbounded", {"x": Fraction(0)})
    least, steepest = infimum(curvature, _DIGITS + 2)
    exact = _exact_infimum(curvature, least, limit)
    with working_precision(CONSTANT_BITS):
        if exact is not None:
            return SharpLipschitz(curvature, 1 / enclose(exact), 1 / exact, steepest)
        if not least > 0:
            raise Undecided("R″ is positive, but no positive lower bound on it was found")
        return SharpLipschitz(curvature, 1 / least, None, steepest)


def _exact_infimum(
    curvature: sympy.Expr, least: arb, limit: sympy.Expr | None
) -> sympy.Expr | None:
    """Prove that the infimum is the value at 1/2 or the limit at the ends, if it is."""
    if not curvature.has(X):
        return curvature
    with working_precision(CONSTANT_BITS):
        with suppress(Undecided):
            centre = at(curvature, HALF)
            if least.overlaps(enclose(centre)) and _is_least_at_centre(curvature, centre):
                return centre
        with suppress(Undecided):
            is_close = limit is not None and least.overlaps(enclose(limit))
            if is_close and find_nonpositive(curvature - limit, HALF) is None:
                return limit
    return None


def _is_least_at_centre(curvature: sympy.Expr, centre: sympy.Expr) -> bool:
    # Odd derivatives vanish at 1/2 by symmetry. Where the first even one that does not vanish
    # stays positive, Taylor's theorem applies; further out, there is a margin for bisection.
    for order in _EVEN_ORDERS:
        bend = derivative(curvature, order)
        if sign_of(at(bend, HALF)) != 0:
            break
    for octave in _NEAR_CENTRE:
        edge = HALF - Fraction(1, 2**octave)
        if lower_bound_on(bend, edge, HALF) > 0:
            return find_nonpositive(curvature - centre, edge) is None
    return False
