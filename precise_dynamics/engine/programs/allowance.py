"""A limit on tracing, for programs that come from a file.

A few stored operations can stand for a great many: a choice map on a long vector, say.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from precise_dynamics.base.errors import LimitError

MAX_TRACED = 2_000_000

_LEFT: ContextVar[int | None] = ContextVar("operations left", default=None)


@contextmanager
def limited_tracing() -> Iterator[None]:
    token = _LEFT.set(MAX_TRACED)
    try:
        yield
    finally:
        _LEFT.reset(token)


def spend(operations: int) -> None:
    if (left := _LEFT.get()) is not None:
        if operations > left:
            raise LimitError(f"its rules take more work than {MAX_TRACED:,} operations, the limit")
        _LEFT.set(left - operations)
