"""A limit on the time that sympy may take, in any thread and on any system."""

import ctypes
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from fractions import Fraction

from precise_dynamics.errors import LimitError
from precise_dynamics.numbers.exact import Exact, to_positive

SECONDS = 30.0


def to_seconds(limit: Exact) -> float:
    return float(min(to_positive(limit, "the time limit"), Fraction(threading.TIMEOUT_MAX) - 1))


@contextmanager
def time_limit(seconds: float, task: str) -> Iterator[None]:
    """Raise LimitError if the block runs too long, or nests too deeply for sympy.

    Python is interrupted between bytecodes. The parser's limits on the size of numbers keep
    each single operation short.
    """

    class Expired(BaseException):
        """No Exception, because sympy catches those; one class a block, so that limits nest."""

    thread = ctypes.c_ulong(threading.get_ident())
    finished, lock = threading.Event(), threading.Lock()

    def watch() -> None:
        pause = max(seconds, 0.05)  # Not before the block has been entered.
        while not finished.wait(pause):
            with lock:
                if not finished.is_set():
                    ctypes.pythonapi.PyThreadState_SetAsyncExc(thread, ctypes.py_object(Expired))
            pause = 0.5  # Once more, in case a finalizer swallowed it.

    try:
        try:
            threading.Thread(target=watch, daemon=True).start()
            yield
        finally:
            with lock:
                finished.set()
    except Expired:
        finished.set()
        raise LimitError(f"{task} reached the time limit of {seconds:g} s") from None
    except RecursionError:
        raise LimitError(f"{task} led to expressions nested too deeply for sympy") from None
