"""Exact eigenvalues, and expectations of polynomials."""

import math
from collections.abc import Sequence
from typing import Any, TypeAlias

import sympy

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
