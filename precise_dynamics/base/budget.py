"""What a request may spend, and the one clock that measures it: its thread's CPU time.

A `Budget` counts the seconds, a `Pace` forecasts whether they will suffice, and a `deadline` puts a
budget in force for code that is not handed one. They work in any thread and on any system.
"""

import ctypes
import math
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from fractions import Fraction
from typing import ParamSpec, TypeVar

from precise_dynamics.base.errors import LimitError
from precise_dynamics.base.numbers.digits import MAX_DIGITS
from precise_dynamics.base.numbers.exact import Exact, to_count, to_positive

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")
Progress = Callable[[int, int], object]
"""Called now and then with the work done and the whole: for a run, in rounds."""

MAX_STEPS = 10**100
DEFAULT_SECONDS = 30.0
# Progress is reported, and an overdue call interrupted, sooner than a person would notice.
_REPORT_SECONDS = _POLL_SECONDS = 0.1
# A rate is measured over this long, which evens out compiling and garbage collection.
_WINDOW_SECONDS = 1.0


@dataclass(frozen=True)
class Limits:
    """Past one of these, a computation stops with a LimitError that says how far it got.

    Pass it as `limits=`. `seconds` is CPU time, and `extra_digits` is how far the working precision
    may rise. `search_rounds` ends a search for an event that could not reach its last round in
    time.

    >>> Limits(seconds=60)
    Limits(extra_digits=20000, seconds=60, search_rounds=10000000)
    """

    extra_digits: int = 20_000
    """How far the working precision may rise above the digits asked for."""
    seconds: float = 24 * 3600
    """The CPU time of one request. A run that is forecast to need more stops at once."""
    search_rounds: int = 10**7
    """How many rounds a search may play for an event, if it could not reach its end in time."""

    def __post_init__(self) -> None:
        seconds = min(to_positive(self.seconds, "the limit on seconds"), Fraction(10**12))
        checked = {
            "seconds": int(seconds) if seconds == int(seconds) else float(seconds),
            "extra_digits": to_count(self.extra_digits, "the limit on extra digits", MAX_DIGITS, 0),
            "search_rounds": to_count(self.search_rounds, "the limit on search rounds", 10**18),
        }
        vars(self).update(checked)


def to_seconds(limit: Exact) -> float:
    """Read a user's time limit. One that is longer than a thread can wait is cut to that."""
    return float(min(to_positive(limit, "the time limit"), Fraction(threading.TIMEOUT_MAX) - 1))


def seconds_text(seconds: float) -> str:
    return f"{math.ceil(seconds):,}" if 10 < seconds < 10**15 else f"{seconds:.3g}"


class Budget:
    """So many seconds of this thread's CPU time from now, however busy the machine is."""

    def __init__(self, seconds: float) -> None:
        self.seconds, self._began = seconds, time.thread_time()

    def spent(self) -> float:
        return time.thread_time() - self._began

    def left(self) -> float:
        return self.seconds - self.spent()


class Pace:
    """Reports the progress of one loop, and forecasts how much of a budget is spent by its end."""

    def __init__(
        self, budget: Budget, done: int, progress: Progress | None = None, patience: float = 0
    ) -> None:
        """No forecast is made in the loop's first `patience` seconds."""
        self.budget, self.progress, self.patience = budget, progress, patience
        self._began = self._reported = self._window_began = budget.spent()
        self._done_at_first = self._done_at_window = done
        self._forecast = 0.0

    def is_past_patience(self) -> bool:
        return self.budget.spent() - self._began >= self.patience

    def at_mean_rate(self, done: int, total: int) -> float:
        spent = self.budget.spent()
        return spent + _scaled(spent - self._began, total - done, done - self._done_at_first)

    def at_present_rate(self, done: int, total: int, until: int | None = None) -> float:
        """Count the work up to `until`, if what follows may be quicker.

        Of two forecasts in a row the lower counts, so that one bad moment does not end a run.
        """
        spent = self.budget.spent()
        if self.progress and spent - self._reported >= _REPORT_SECONDS:
            self._reported = spent
            self.progress(done, total)
        if (window := spent - self._window_began) < _WINDOW_SECONDS:
            return spent
        timed, self._done_at_window, self._window_began = done - self._done_at_window, done, spent
        earlier, self._forecast = self._forecast, _scaled(window, (until or total) - done, timed)
        return spent + min(earlier, self._forecast) * (spent - self._began >= self.patience)


def _scaled(seconds: float, rounds: int, rounds_timed: int) -> float:
    """Counts of rounds may be beyond float64's range."""
    return seconds * (min(1000 * rounds // max(1, rounds_timed), 10**300) / 1000)


class _Interrupt(BaseException):
    """Not an Exception, because sympy catches those."""


class _Deadline(Budget):
    def __init__(self, seconds: float, task: str) -> None:
        super().__init__(seconds)
        self.message = f"{task} reached the time limit of {seconds:g} s"
        self.has_ended = threading.Event()
        self.is_watched = False
        self.interruptible: tuple[int, float] | None = None
        """The thread in such a call, and the process's CPU time at which to stop it."""
        self.lock = threading.Lock()

    def watch(self) -> None:
        """Once time is up, interrupt the call. Repeat, as a finalizer may swallow the exception."""
        while not self.has_ended.wait(_POLL_SECONDS):
            with self.lock:
                if self.interruptible and time.process_time() >= self.interruptible[1]:
                    ctypes.pythonapi.PyThreadState_SetAsyncExc(
                        ctypes.c_ulong(self.interruptible[0]), ctypes.py_object(_Interrupt)
                    )


_EARLIEST: ContextVar[_Deadline | None] = ContextVar("deadline", default=None)


@contextmanager
def deadline(seconds: float, task: str) -> Iterator[None]:
    """Give the block a budget, which `check_deadline` and `interruptibly` enforce.

    Of nested deadlines, the earliest counts. `task` names the work in the LimitError, which is
    also raised if the stack runs out.
    """
    own, outer = _Deadline(seconds, task), _EARLIEST.get()
    token = _EARLIEST.set(outer if outer and outer.left() <= seconds else own)
    try:
        yield
    except RecursionError:
        raise LimitError(f"{task} led to expressions that are nested too deeply") from None
    finally:
        _EARLIEST.reset(token)
        own.has_ended.set()


def check_deadline() -> None:
    """Raise LimitError if this thread's deadline has passed. Call it where it is safe to stop."""
    if (current := _EARLIEST.get()) and current.left() <= 0:
        raise LimitError(current.message)


def interruptibly(
    function: Callable[Arguments, Result], *args: Arguments.args, **kwargs: Arguments.kwargs
) -> Result:
    """Call into sympy, and abandon the call with a LimitError when the deadline passes.

    It may stop between any two bytecodes, so it must hold no lock and change no state of ours.
    """
    if (current := _EARLIEST.get()) is None or current.interruptible:
        return function(*args, **kwargs)
    check_deadline()
    if not current.is_watched:
        current.is_watched = True
        threading.Thread(target=current.watch, daemon=True).start()
    try:
        try:
            # No portable call reads another thread's clock, so the watcher goes by the process's.
            stop = time.process_time() + current.left()
            current.interruptible = threading.get_ident(), stop
            return function(*args, **kwargs)
        finally:
            with current.lock:
                current.interruptible = None
    except _Interrupt:
        current.interruptible = None
    # If other threads used that time, this one still has some.
    return interruptibly(function, *args, **kwargs)
