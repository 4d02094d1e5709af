"""Exact algebra on formulas in x, by sympy, with its two hazards guarded against.

sympy takes a constant's sign from floats. To it, acos(1 − 1e-200) − 1e-101 is negative, so the
root of that number's square comes out with the wrong sign. Balls therefore confirm those signs.

sympy also works out powers of rationals in full, and a time limit cannot interrupt a single
operation on integers. Their size is therefore estimated beforehand.
"""

from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache

import sympy

from precise_dynamics.base.budget import interruptibly
from precise_dynamics.base.errors import Undecided
from precise_dynamics.base.numbers.balls import working_precision
from precise_dynamics.regularizers.formula.enclosing import enclose, sign_of

X = sympy.Symbol("x")
MAX_BITS = 400_000

# Twice what the 1,000 digits of a formula's numbers take, and some more.
_CONFIRMING_BITS = 8192
_MISJUDGED = "sympy misjudges a constant whose terms nearly cancel"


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


def bits(expression: sympy.Expr) -> int:
    """Return the size of the numbers that a power of this expression is distributed over."""
    bases = (factor.as_base_exp()[0] for factor in sympy.Mul.make_args(expression))
    return sum(int(abs(b.p) * b.q).bit_length() - 1 for b in bases if b.is_Rational and b.p)


def is_enormous_power(base: sympy.Expr, exponent: sympy.Expr) -> bool:
    powers = [(base, exponent)]
    for term in sympy.Add.make_args(exponent):  # exp(c·log b) becomes b^c.
        powers += [(log.args[0], term.as_coeff_Mul()[0]) for log in term.atoms(sympy.log)]
    for number, power in powers:
        size = bits(number)
        # For a root of a composite number, sympy raises its factors to powers up to the index.
        if power.is_Rational and size * max(abs(power), power.q if size > 1 else 1) > MAX_BITS:
            return True
    return False


def simplified(function: Callable[..., sympy.Expr], *parts: sympy.Expr) -> sympy.Expr:
    """Return function(*parts), or raise Undecided if a wrong guess may have shaped it."""
    result = interruptibly(function, *parts)
    is_algebra = function in (sympy.Add, sympy.Mul) or (
        function == sympy.Pow and parts[1].is_Integer
    )
    if is_algebra or result == (written := interruptibly(function, *parts, evaluate=False)):
        return result
    for part in parts:
        _confirm_signs(part)
    if result.is_number and _differ(written, result):  # A wrong branch, as of asin(sin(c)).
        raise Undecided(_MISJUDGED)
    return result


@lru_cache(maxsize=1024)
def _confirm_signs(node: sympy.Expr) -> None:
    for argument in node.args:
        _confirm_signs(argument)
    if node.args and node.is_number:
        guesses = interruptibly(lambda: (node.is_positive, node.is_zero, node.is_negative))
        for sign, guess in zip((1, 0, -1), guesses, strict=True):
            if guess and sign_of(node) != sign:
                raise Undecided(_MISJUDGED)


def _differ(first: sympy.Expr, second: sympy.Expr) -> bool:
    with working_precision(_CONFIRMING_BITS), suppress(Undecided):
        return not enclose(first).overlaps(enclose(second))
    return False
