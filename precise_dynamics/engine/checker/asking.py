"""How the checker calls untrusted code: copies go in, and only numbers come out."""

from collections.abc import Callable
from operator import index
from typing import Any, TypeVar, cast

from flint import arb, arb_poly

from precise_dynamics.base.errors import Undecided
from precise_dynamics.base.numbers.balls import midpoints

Guess = TypeVar("Guess")
_SEQUENCES = list, tuple


def ask(guess: Callable[..., Guess], *arguments: object) -> Guess:
    """Return the midpoints of what a function of `guesses/` returns. The caller must test them.

    If the function fails, that says nothing about the run, so it is Undecided.
    """
    try:
        return cast(Guess, _midpoints(guess(*map(_copy, arguments))))
    except (ValueError, ZeroDivisionError, OverflowError) as error:
        raise Undecided("no approximation was found") from error


def _copy(given: Any) -> Any:
    """Lists and polynomials can be written to. Balls and whole numbers cannot."""
    if type(given) is arb_poly:
        return arb_poly(given)
    return list(map(_copy, given)) if isinstance(given, _SEQUENCES) else given


def _midpoints(found: Any) -> Any:
    if isinstance(found, arb):
        return arb.mid(found)
    if isinstance(found, arb_poly):
        return midpoints(found)
    return list(map(_midpoints, found)) if isinstance(found, _SEQUENCES) else index(found)
