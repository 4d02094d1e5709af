"""Exact proofs of identities and inequalities between rational functions.

A variable with bounds is written in terms of a fresh s ≥ 0 that covers its range. An inequality
is then proved if numerator and denominator are polynomials in the s with no negative coefficient.
"""

import sympy

from proofs_check.verdicts import Verdict


def nonnegative() -> sympy.Expr:
    """Return a variable that covers [0, ∞)."""
    return sympy.Dummy("s", nonnegative=True)


def up_to(high: sympy.Expr, low: sympy.Expr = sympy.S.Zero) -> sympy.Expr:
    """Return a variable that covers (low, high]. By continuity, ≥ then holds at `low` too."""
    return low + (high - low) / (1 + nonnegative())


def floor_of(value: sympy.Expr) -> sympy.Expr:
    """Return a variable that covers (value − 1, value], where the floor lies."""
    return value - 1 + up_to(sympy.S.One)


def is_zero(expression: sympy.Expr) -> bool:
    return bool(sympy.cancel(expression) == 0)


def is_nonnegative(expression: sympy.Expr, strictly: bool = False) -> bool:
    """Prove expression ≥ 0, or > 0, on the variables' ranges. False only means "not proved"."""
    expression = sympy.sympify(expression, strict=True)
    variables = sorted(expression.free_symbols, key=sympy.default_sort_key)
    if not all(variable.is_nonnegative for variable in variables):
        return False
    value = sympy.QQ.frac_field(*variables or [nonnegative()]).from_sympy(expression)
    top, bottom = value.numer, value.denom
    # Positive constant terms keep a polynomial away from zero where the variables vanish.
    has_signs = all(number >= 0 for number in (*top.coeffs(), *bottom.coeffs()))
    return bool(has_signs and bottom.coeff(1) > 0 and (top.coeff(1) > 0 or not strictly))


def is_positive(expression: sympy.Expr) -> bool:
    return is_nonnegative(expression, strictly=True)


def verdict_of(*certificates: bool) -> Verdict:
    """A certificate that fails refutes nothing."""
    return Verdict.PROVED if all(certificates) else Verdict.UNDECIDED
