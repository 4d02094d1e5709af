"""Time limits that work in any thread and on any system.

Our own loops call `check_deadline` at points where it is safe to stop. sympy has no such points,
so calls to it go through `interruptibly`.
"""

import ctypes
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from fractions import Fraction
from typing import ParamSpec, TypeVar

from precise_dynamics.base.errors import LimitError
from precise_dynamics.base.numbers.exact import Exact, to_positive

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

DEFAULT_SECONDS = 30.0
_POLL_SECONDS = 0.1


class _Interrupt(BaseException):
    """Not an Exception, because sympy catches those."""


class _Deadline:
    def __init__(self, seconds: float, task: str) -> None:
        self.end = time.thread_time() + seconds
        self.message = f"{task} reached the time limit of {seconds:g} s"
        self.is_left = threading.Event()
        self.is_watched = False
        self.interruptible: tuple[int, float] | None = None
        """The thread in such a call, and the process's CPU time at which to stop it."""
        self.lock = threading.Lock()

    def watch(self) -> None:
        """Once time is up, interrupt the call. Repeat, as a finalizer may swallow the exception."""
        while not self.is_left.wait(_POLL_SECONDS):
            with self.lock:
                if self.interruptible and time.process_time() >= self.interruptible[1]:
                    ctypes.pythonapi.PyThreadState_SetAsyncExc(
                        ctypes.c_ulong(self.interruptible[0]), ctypes.py_object(_Interrupt)
                    )


_EARLIEST: ContextVar[_Deadline | None] = ContextVar("deadline", default=None)


def to_seconds(limit: Exact) -> float:
    """Read a user's time limit. One that is longer than a thread can wait is cut to that."""
    return float(min(to_positive(limit, "the time limit"), Fraction(threading.TIMEOUT_MAX) - 1))


@contextmanager
def deadline(seconds: float, task: str) -> Iterator[None]:
    """Give the block so many seconds of its thread's CPU time, however busy the machine is.

    Of nested deadlines, the earliest counts. `task` names the work in the LimitError, which is
    also raised if the stack runs out.
    """
    own, outer = _Deadline(seconds, task), _EARLIEST.get()
    token = _EARLIEST.set(outer if outer and outer.end <= own.end else own)
    try:
        yield
    except RecursionError:
        raise LimitError(f"{task} led to expressions that are nested too deeply") from None
    finally:
        _EARLIEST.reset(token)
        own.is_left.set()


def check_deadline() -> None:
    """Raise LimitError if this thread's deadline has passed."""
    if (current := _EARLIEST.get()) and time.thread_time() >= current.end:
        raise LimitError(current.message)


def interruptibly(
    function: Callable[Arguments, Result], *args: Arguments.args, **kwargs: Arguments.kwargs
) -> Result:
    """Call into sympy, and abandon the call with a LimitError when the deadline passes.

    It may stop between any two bytecodes, so it must hold no lock and change no state of ours.
    """
    if (current := _EARLIEST.get()) is None:
        return function(*args, **kwargs)
    check_deadline()
    if not current.is_watched:
        current.is_watched = True
        threading.Thread(target=current.watch, daemon=True).start()
    try:
        try:
            # No portable call reads another thread's clock, so the watcher goes by the process's.
            stop = time.process_time() + current.end - time.thread_time()
            current.interruptible = threading.get_ident(), stop
            return function(*args, **kwargs)
        finally:
            with current.lock:
                current.interruptible = None
    except _Interrupt:
        current.interruptible = None
        raise LimitError(current.message) from None
