"""A formula's derivatives, taken by sympy and applied to traced values."""

import math
from collections.abc import Mapping
from fractions import Fraction
from functools import cache, lru_cache

import sympy
from flint import arb

from precise_dynamics.errors import InputError
from precise_dynamics.numbers.balls import exact_value, working_precision
from precise_dynamics.numbers.exact import to_fraction
from precise_dynamics.programs.operations import ELEMENTARY
from precise_dynamics.programs.primitives import PI
from precise_dynamics.programs.values import Value, constant, entrywise, exp, lift
from precise_dynamics.regularizers.formula import (
    X,
    enclose,
    end_slopes,
    formula_text,
    parse_formula,
    require_convex,
)
from precise_dynamics.regularizers.formula.parser import parse_expression
from precise_dynamics.text import abbreviate

_LOG_X = sympy.Dummy("u", real=True)


class TracedFormula:
    def __init__(self, formula: str) -> None:
        self.r = parse_formula(formula)
        low, high = end_slopes(self.r)
        # Equal infinities may cancel in r(x) + r(1 − x), which is all that two actions feel.
        may_cancel = low.is_infinite and low == high
        reach = end_slopes(self.r + self.r.subs(X, 1 - X))[1] if may_cancel else high - low
        self.slope_at_zero, self.slope_at_one, self.reach = (
            None if slope.is_infinite else trace(slope, {}) for slope in (low, high, reach)
        )
        """`reach` is the lead past which one of two actions gets nothing."""

    def require_convex(self, actions: int) -> None:
        require_convex(self.r, actions)

    def gradient(self, unknown: Value, *, pair: bool, in_logs: bool) -> tuple[Value, Value]:
        """Return r′(x), or r′(x) − r′(1 − x) for a pair, and its slope in x or in log x."""
        symbol, value, slope = _gradient(self.r, pair, in_logs)
        return trace(value, {symbol: unknown}), trace(slope, {symbol: unknown})


@lru_cache(maxsize=256)
def _gradient(r: sympy.Expr, pair: bool, in_logs: bool) -> tuple[sympy.Expr, ...]:
    gradient = r.diff(X)
    if pair:
        gradient -= gradient.subs(X, 1 - X)
    symbol = _LOG_X if in_logs else X
    if in_logs:
        gradient = gradient.subs(X, sympy.exp(_LOG_X))
    return symbol, gradient, gradient.diff(symbol)


def trace_text(text: str, values: Mapping[str, Value], label: str) -> Value:
    """Parse a formula in these names, and evaluate it on their traced values."""
    symbols = {name: sympy.Dummy(name) for name in values}
    expression = parse_expression(text, symbols, label=label)
    return trace(expression, {symbols[name]: value for name, value in values.items()})


def positive_constant(source: str | sympy.Expr, label: str) -> tuple[str | None, Fraction]:
    """Return a constant formula's text and a rational near it, or no text if it is rational."""
    expression = parse_expression(source, {}, label=label)
    if expression.is_Rational:
        return None, to_fraction(expression)
    text = formula_text(expression)
    with working_precision(256):
        ball = enclose(expression, arb(0))
        if not ball > 0:
            raise InputError(f"{label} must be positive, and {abbreviate(text)} is not shown to be")
        return text, exact_value(ball)


def trace(expression: sympy.Expr, symbols: dict[sympy.Expr, Value]) -> Value:
    """Evaluate a sympy expression on traced values."""

    @cache
    def visit(part: sympy.Expr) -> Value:
        name = type(part).__name__
        if part in symbols:
            return symbols[part]
        if part.is_Rational:
            return constant(part)
        if part in (sympy.pi, sympy.E):
            return PI if part == sympy.pi else exp(1)
        if part.is_Add or part.is_Mul:
            return lift((sum if part.is_Add else math.prod)(map(visit, part.args)))
        if part.is_Pow:
            return visit(part.base) ** visit(part.exp)
        if name in ELEMENTARY:
            return entrywise(name, visit(part.args[0]))
        if name == "cot":
            return entrywise("cos", visit(part.args[0])) / entrywise("sin", visit(part.args[0]))
        if name == "Abs":
            return abs(visit(part.args[0]))
        raise InputError(f"the simulator cannot compute {name}, which the formula's slope needs")

    return visit(expression)
