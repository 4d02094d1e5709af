"""A formula's derivatives, taken by sympy and applied to traced values."""

import math
from collections.abc import Callable, Mapping
from fractions import Fraction
from functools import lru_cache, partial

import sympy

from precise_dynamics.base.errors import InputError, Undecided
from precise_dynamics.base.numbers.balls import exact_value, working_precision
from precise_dynamics.base.numbers.exact import to_fraction
from precise_dynamics.base.text import abbreviate
from precise_dynamics.engine.programs.operations import ELEMENTARY
from precise_dynamics.engine.programs.primitives import PI
from precise_dynamics.engine.programs.values import Operand, Value, constant, entrywise, exp, lift
from precise_dynamics.regularizers.formula.algebra import X
from precise_dynamics.regularizers.formula.enclosing import CONSTANT_BITS, enclose, evaluate
from precise_dynamics.regularizers.formula.parser import (
    formula_text,
    parse_expression,
    parse_formula,
)
from precise_dynamics.regularizers.formula.requirements import end_slopes, require_convex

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
        return trace(value, {symbol.name: unknown}), trace(slope, {symbol.name: unknown})


@lru_cache(maxsize=256)
def _gradient(r: sympy.Expr, pair: bool, in_logs: bool) -> tuple[sympy.Expr, ...]:
    gradient = r.diff(X)
    if pair:
        gradient -= gradient.subs(X, 1 - X)
    symbol = _LOG_X if in_logs else X
    if in_logs:
        gradient = gradient.subs(X, sympy.exp(_LOG_X))
    return symbol, gradient, gradient.diff(symbol)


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
