"""Checked float64 arrays from what users pass in or return.

Inside the package a batch of vectors has one row for each coordinate and one column for each run.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from fractions import Fraction
from typing import Any

import numpy as np

from precise_dynamics.base.errors import InputError
from precise_dynamics.base.numbers.exact import Exact, to_fraction
from precise_dynamics.base.numbers.floats import Floats
from precise_dynamics.base.text import abbreviate
from precise_dynamics.performative.draws import Draws

LARGEST = 10**150
"""The square of a larger number would overflow."""


def entries(values: Any) -> list[Any]:
    """Return the entries of a list, array or sympy matrix; a lone value is a list of one."""
    return list(np.asarray(values, dtype=object).ravel())


def exact_number(value: Exact, name: str) -> Fraction:
    """Return an exact number that float64 can work with."""
    number = to_fraction(value, name)
    if number and not Fraction(1, LARGEST) <= abs(number) <= LARGEST:
        raise InputError(f"{name} must be 0 or have a size from 1e-150 to 1e150; rescale it")
    return number


def positive_number(value: Exact, name: str, *, or_zero: bool = False) -> Fraction:
    number = exact_number(value, name)
    if number < 0 or (number == 0 and not or_zero):
        wanted = "zero or more" if or_zero else "positive"
        raise InputError(f"{name} must be {wanted}, not {float(number):g}")
    return number


def column(values: Any) -> Floats:
    """Return one vector as a batch of one."""
    return np.array(values, dtype=float).reshape(-1, 1)


def checked(values: Any, shape: tuple[int, ...], name: str) -> Floats:
    """Return a copy of finite real numbers in a shape, whose first axis may be left out if 1."""
    try:
        if values is None or np.iscomplexobj(values) or np.ma.is_masked(values):
            raise TypeError
        array = np.array(values, dtype=float, order="C")
    except (TypeError, ValueError, OverflowError):
        shown = abbreviate(" ".join(repr(values).split()))
        raise InputError(f"{name} must be real numbers of shape {shape}, not {shown}") from None
    if array.shape != shape and (1, *array.shape) != shape:
        raise InputError(f"{name} has shape {array.shape}, but must have shape {shape}")
    if not np.isfinite(array).all():
        raise not_finite(array, name)
    return array.reshape(shape)


def not_finite(array: Floats, name: str) -> InputError:
    return InputError(f"{name} is {'NaN' if np.isnan(array).any() else 'infinite'}")


def point_text(point: Any) -> str:
    return abbreviate("(" + ", ".join(f"{float(value):.6g}" for value in point) + ")", 90)


@contextmanager
def blaming(place: str) -> Iterator[None]:
    """Put a place, such as a player or a round, in front of input errors."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{place}: {error}") from error.__cause__


def call(
    function: Callable[..., Any],
    vectorized: bool,
    shape: tuple[int, ...],
    name: str,
    *batches: Floats,
    draws: Draws | None = None,
) -> Floats:
    """Call a function on whole batches or run by run. `shape` is that of one run's result."""
    try:
        if vectorized:
            result = function(*[batch.copy() for batch in batches], *([draws] if draws else []))
        else:
            arguments: list[Any] = [batch.T.copy() for batch in batches]
            # Copied, because a function may fill and return the same array every time.
            result = [
                value.copy() if isinstance(value, np.ndarray | list) else value
                for value in map(function, *arguments, *([draws.generators] if draws else []))
            ]
    except Exception as error:
        raise InputError(f"{name} could not be computed: {error!r}") from error
    if vectorized:
        return checked(result, (*shape, batches[0].shape[1]), name)
    with suppress(ValueError):
        stack = np.array(result)
        fits = shape in (stack.shape[1:], (1, *stack.shape[1:]))
        if fits and stack.dtype.kind in "fi" and np.isfinite(stack).all():
            by_run = stack.reshape(len(result), -1).T
            return np.ascontiguousarray(by_run, dtype=float).reshape(*shape, -1)
    return np.stack([checked(value, shape, name) for value in result], axis=-1)
