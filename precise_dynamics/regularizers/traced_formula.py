"""Formulas, as text or in sympy, evaluated on traced values."""

import math
from collections.abc import Callable, Mapping
from fractions import Fraction
from functools import partial

import sympy

from precise_dynamics.base.errors import InputError, Undecided
from precise_dynamics.base.numbers.balls import exact_value, working_precision
from precise_dynamics.base.numbers.exact import to_fraction
from precise_dynamics.base.text import abbreviate
from precise_dynamics.engine.programs.operations import ELEMENTARY
from precise_dynamics.engine.programs.primitives import PI
from precise_dynamics.engine.programs.values import Operand, Value, constant, entrywise, exp, lift
from precise_dynamics.regularizers.formula.enclosing import CONSTANT_BITS, enclose, evaluate
from precise_dynamics.regularizers.formula.parser import (
    formula_text,
    parse_expression,
)


def trace_text(text: str, values: Mapping[str, Value], label: str) -> list[Value]:
    """Evaluate a formula in these names on their traced values, and then its cancelled parts."""
    symbols = {name: sympy.Dummy(name) for name in values}
    expression, cancelled = parse_expression(text, symbols, label=label)
    return [trace(part, values) for part in (expression, *cancelled)]


def positive_constant(source: str | sympy.Expr, label: str) -> tuple[str | None, Fraction]:
    """Return a constant formula's text and a rational near it, or no text if it is rational."""
    expression = parse_expression(source, {}, label=label).expression
    if expression.is_Rational:
        return None, to_fraction(expression)
    text = formula_text(expression)
    with working_precision(CONSTANT_BITS):
        ball = enclose(expression)
        if not ball > 0:
            raise InputError(f"{label} must be positive, and {abbreviate(text)} is not shown to be")
        return text, exact_value(ball)


def trace(expression: sympy.Expr, symbols: Mapping[str, Value]) -> Value:
    """Evaluate a sympy expression on traced values."""
    try:
        return lift(evaluate(expression, symbols, _OPERATIONS))
    except Undecided as error:
        raise InputError(f"in a formula or its slope, {error}") from None


_OPERATIONS: dict[str, Callable[..., Operand]] = {
    **{name: partial(entrywise, name) for name in ELEMENTARY},
    "Rational": lambda number: constant(Fraction(int(number.p), int(number.q))),
    "Pi": lambda: PI,
    "Exp1": lambda: exp(1),
    "Add": lambda *terms: sum(terms),
    "Mul": lambda *factors: math.prod(factors),
    **dict.fromkeys(("Pow", "IntegerPow"), pow),
    "cot": lambda value: entrywise("cos", value) / entrywise("sin", value),
    "Abs": abs,
}
