"""Refuses a user's `t in {1, 2}` or `sizes.get(t)`, which would say no for every round.

Only a traced value's hash sees those. Our own code hashes a lot, so the hash looks at its caller
only while a user's function is being traced.
"""

import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from precise_dynamics.engine.programs.values import Value, refuse

_OUR_MODULES = ("precise_dynamics.", "proofs_check.")
_LOCK = threading.Lock()
_calls_under_way = 0


@contextmanager
def refusing_lookups() -> Iterator[None]:
    _count_calls(1)
    try:
        yield
    finally:
        _count_calls(-1)


def _count_calls(change: int) -> None:
    global _calls_under_way
    with _LOCK:
        _calls_under_way += change
        kind: Any = Value
        kind.__hash__ = _hash_unless_users if _calls_under_way else object.__hash__


def _hash_unless_users(value: Value) -> int:
    if not sys._getframe(1).f_globals.get("__name__", "").startswith(_OUR_MODULES):
        refuse(
            "it cannot be looked up in a set, a dictionary or a cache; "
            "branch with where, from precise_dynamics.tracing"
        )
    return object.__hash__(value)
