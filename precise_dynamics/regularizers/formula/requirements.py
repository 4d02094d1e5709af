"""What must be proved about a formula r(x) before it may serve as a regularizer."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from fractions import Fraction
from functools import lru_cache

import sympy

from precise_dynamics.deadline import DEFAULT_SECONDS, deadline, interruptibly
from precise_dynamics.errors import InputError, LimitError, Undecided
from precise_dynamics.numbers.exact import fraction_text
from precise_dynamics.regularizers.formula.bisection import (
    HALF,
    find_nonpositive,
    find_nonpositive_inside,
    limit_at_zero,
)
from precise_dynamics.regularizers.formula.enclosure import sign_of
from precise_dynamics.regularizers.formula.symbols import (
    X,
    at,
    derivative,
    reflect,
    two_action_curvature,
)
from precise_dynamics.text import abbreviate


@lru_cache(maxsize=256)
def require_real(r: sympy.Expr) -> None:
    """Prove r real and analytic on (0,1). Raise InputError if it is not, LimitError if unsure."""
    with _proving(f"that {_shown(r)} is real and smooth on (0,1)"):
        # From the leaves up, so that each condition is already known to be smooth.
        for node in dict.fromkeys(sympy.postorder_traversal(r)):
            if node.has(X) and (fault := _domain_fault(node)):
                raise InputError(f"formula {_shown(r)} is not real and smooth on (0,1): {fault}")


def hidden_fault(r: sympy.Expr, written: Iterable[sympy.Expr]) -> str | None:
    """Look for a fault in the parts that simplification took out of r, as in sqrt(x − 2)^2."""
    kept = set(sympy.postorder_traversal(r))
    for node in dict.fromkeys(written):
        if node.has(X) and node not in kept:
            with suppress(Undecided, InputError):
                if fault := _domain_fault(node):
                    with suppress(LimitError):
                        require_real(r)  # If r itself is faulty, report that fault instead.
                    return fault
    return None


def require_convex(r: sympy.Expr, actions: int) -> None:
    """Prove that the regularizer has positive curvature inside the simplex of so many actions."""
    require_real(r)
    if actions > 1:
        _require_curvature(r, actions == 2)


@lru_cache(maxsize=256)
def end_slopes(r: sympy.Expr) -> tuple[sympy.Expr, sympy.Expr]:
    """Return r′(0+) and r′(1−), each an exact constant or ±oo."""
    require_real(r)
    with _proving(f"what the slope of {_shown(r)} tends to at 0 and 1"):
        slope = derivative(r)
        return limit_at_zero(slope)[0], limit_at_zero(reflect(slope))[0]


@lru_cache(maxsize=256)
def _require_curvature(r: sympy.Expr, has_two_actions: bool) -> None:
    with _proving(f"that {_shown(r)} is strictly convex on (0,1)"):
        if has_two_actions:
            point = find_nonpositive(two_action_curvature(r), HALF)
            curvature, use = "r''(x) + r''(1-x)", "two actions"
        else:
            point = find_nonpositive_inside(derivative(r, 2))
            curvature, use = "r''(x)", "three or more actions"
    if point:
        raise InputError(
            f"formula {_shown(r)} must be strictly convex, with {curvature} > 0 on (0,1) for "
            f"{use}; that fails at {_where(point)}"
        )


def _domain_fault(node: sympy.Expr) -> str | None:
    if node.func == sympy.log or (node.is_Pow and not node.exp.is_Integer):
        if point := find_nonpositive_inside(node.args[0]):
            return f"in {_shown(node)}, {_shown(node.args[0])} is not positive at {_where(point)}"
    elif node.func in (sympy.asin, sympy.acos, sympy.atanh):
        for margin in (1 - node.args[0], 1 + node.args[0]):
            if point := find_nonpositive_inside(margin):
                return f"the argument of {_shown(node)} is outside (-1,1) at {_where(point)}"
    elif node.func in (sympy.tan, sympy.cot):
        return _pole(node, (sympy.cos if node.func == sympy.tan else sympy.sin)(node.args[0]))
    elif node.is_Pow and node.exp < 0:
        return _pole(node, node.base)
    return None


def _pole(node: sympy.Expr, divisor: sympy.Expr) -> str | None:
    point = find_nonpositive_inside(sign_of(at(divisor, HALF)) * divisor)
    if point is None:
        return None
    place = "at x = 1/2" if point == HALF else f"between 1/2 and {_where(point)}, ends included"
    return f"{_shown(node)} has a pole {place}"


@contextmanager
def _proving(statement: str) -> Iterator[None]:
    try:
        with deadline(DEFAULT_SECONDS, f"proving {statement}"):
            yield
    except Undecided as error:
        raise LimitError(f"could not prove {statement}: {error}") from None


def _shown(expression: sympy.Expr) -> str:
    return abbreviate(interruptibly(str, expression))


def _where(point: Fraction) -> str:
    return f"x = {abbreviate(fraction_text(point))}"
