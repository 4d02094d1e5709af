"""The variable and the functions that formulas are made of."""

from functools import lru_cache

import sympy

from precise_dynamics.deadline import interruptibly
from precise_dynamics.errors import Undecided
from precise_dynamics.regularizers.formula.rewriting import simplified
from precise_dynamics.regularizers.formula.sizes import is_enormous_power

X = sympy.Symbol("x")

# sympy turns tan(π/2 − x) into cot(x), so that has to be readable too.
FUNCTION_NAMES = (
    *("exp", "log", "sqrt", "sin", "cos", "tan", "cot", "sinh", "cosh", "tanh"),
    *("asin", "acos", "atan", "asinh", "atanh"),
)


def at(expression: sympy.Expr, point: object) -> sympy.Expr:
    """Put an exact number or an expression in the place of x."""
    done = {X: sympy.sympify(point, strict=True)}

    def rebuilt(node: sympy.Expr) -> sympy.Expr:
        if node.args and node not in done:
            parts = [rebuilt(argument) for argument in node.args]
            if (node.is_Pow and is_enormous_power(*parts)) or (
                node.func == sympy.exp and is_enormous_power(sympy.E, *parts)
            ):
                raise Undecided("an exact value is too large to work out")
            done[node] = simplified(node.func, *parts)
        return done.get(node, node)

    return rebuilt(expression)


@lru_cache(maxsize=256)
def reflect(expression: sympy.Expr) -> sympy.Expr:
    """Return f(1 − x), which brings the end at 1 to 0, where balls keep relative precision."""
    return at(expression, 1 - X)


@lru_cache(maxsize=256)
def derivative(expression: sympy.Expr, order: int = 1) -> sympy.Expr:
    # One order at a time: asked for several, sympy also tries to simplify, which is slow.
    return interruptibly(derivative(expression, order - 1).diff, X) if order else expression


def two_action_curvature(r: sympy.Expr) -> sympy.Expr:
    """Return R″ for R(x) = r(x) + r(1 − x)."""
    return derivative(r, 2) + reflect(derivative(r, 2))
