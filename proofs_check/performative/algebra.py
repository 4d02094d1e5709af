"""Exact eigenvalues, proved signs, and expectations of polynomials."""

import math
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, TypeAlias

import sympy
from flint import arb, fmpz_poly

from precise_dynamics.base.errors import Undecided
from precise_dynamics.base.numbers.balls import working_precision
from precise_dynamics.regularizers.formula.enclosure import enclose

Expression: TypeAlias = Any
Matrix: TypeAlias = Any


def extreme_eigenvalues(form: Matrix, metric: Matrix = None) -> tuple[Expression, Expression]:
    """Return the extremes of vᵀ·form·v / vᵀ·metric·v, for symmetric rational matrices."""
    matrix = form.to_DM().to_field()
    if metric is not None:
        matrix = metric.to_DM().to_field().inv() * matrix
    coefficients = [matrix.domain.to_sympy(coefficient) for coefficient in matrix.charpoly()]
    roots = sympy.Poly(coefficients, sympy.Symbol("x")).real_roots()
    return roots[0], roots[-1]


def is_positive(constant: Expression, *, or_zero: bool = False) -> bool | None:
    """Decide it exactly or in balls, or return None. sympy's own answer comes from floats."""
    if constant.is_Rational:
        return bool(constant >= 0 if or_zero else constant > 0)
    roots = {root: sympy.Symbol(f"root{k}") for k, root in enumerate(constant.atoms(sympy.CRootOf))}
    for bits in (128, 4096):
        with working_precision(bits), suppress(Undecided):
            names = {symbol.name: _real_root(root) for root, symbol in roots.items()}
            if not (ball := enclose(constant.xreplace(roots), names=names)).contains(0):
                return bool(ball > 0)
    return or_zero if sympy.expand(constant) == 0 else None


def _real_root(root: Expression) -> arb:
    """Both libraries list the real roots first, in increasing order."""
    polynomial = fmpz_poly([int(coefficient) for coefficient in reversed(root.poly.all_coeffs())])
    ball = polynomial.complex_roots()[root.index][0]
    if not ball.imag.is_zero():
        raise Undecided("a root is not real")
    real: arb = ball.real
    return real


def normal_mean(polynomial: Expression, variables: Sequence[Expression]) -> Expression:
    """Return the mean over independent standard normal variables."""
    return sympy.Add(
        *(
            coefficient * math.prod(sympy.factorial2(power - 1) for power in powers)
            for powers, coefficient in sympy.Poly(polynomial, *variables).terms()
            if not any(power % 2 for power in powers)
        )
    )


def approximately(value: Expression) -> str:
    """Return a short fraction, or six digits after ≈."""
    short = value.is_Integer or (value.is_Rational and len(str(value)) <= 5)
    return str(value) if short else f"≈{float(value):.6g}"
