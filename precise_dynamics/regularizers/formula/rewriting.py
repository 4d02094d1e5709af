"""sympy's automatic simplification, with its guesses about constants checked in balls.

sympy takes a constant's sign from floats. To it, acos(1 − 1e-200) − 1e-101 is negative, so the
root of that number's square comes out with the wrong sign.
"""

from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache

import sympy

from precise_dynamics.deadline import interruptibly
from precise_dynamics.errors import Undecided
from precise_dynamics.numbers.balls import working_precision
from precise_dynamics.regularizers.formula.enclosure import enclose, sign_of

_MISJUDGED = "sympy misjudges a constant whose terms nearly cancel"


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
    with working_precision(8192), suppress(Undecided):
        return not enclose(first).overlaps(enclose(second))
    return False
