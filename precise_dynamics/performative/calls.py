"""Calls to users' functions, which see copies and whose results are checked."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numpy as np

from precise_dynamics.base.errors import InputError
from precise_dynamics.base.numbers.floats import Floats
from precise_dynamics.performative.arrays import checked
from precise_dynamics.performative.draws import Draws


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
