"""Calls in parallel processes.

A worker is a fresh interpreter that never imports the caller's script, which therefore needs no
`__main__` guard. It ends as soon as its pipe closes, so none outlives even a killed parent.
"""

import os
import pickle
import signal
import subprocess
import sys
import threading
import traceback
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import suppress
from contextvars import ContextVar
from functools import partial
from queue import SimpleQueue
from typing import IO, Any, TypeVar

import cloudpickle

from precise_dynamics.errors import InputError, LimitError
from precise_dynamics.numbers.exact import Exact, to_count

Item = TypeVar("Item")
Result = TypeVar("Result")

MAX_JOBS = 256
_BOOTSTRAP = f"import sys; sys.path[:] = sys.argv[1:]; from {__name__} import _serve; _serve()"
_ONE_THREAD = {"OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1"}
_listener: ContextVar[Callable[[float], object] | None] = ContextVar("listener", default=None)


def to_jobs(jobs: Exact = None) -> int:
    """Check a number of processes. The default is one for each core that this process may use."""
    if jobs is not None:
        return to_count(jobs, "jobs", MAX_JOBS)
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def report_progress(done: float, total: float) -> None:
    """Tell `as_finished` how far the current call has got. Anywhere else, do nothing."""
    if listener := _listener.get():
        listener(done / total)


def as_finished(
    function: Callable[[Item], Result],
    items: Iterable[Item],
    *,
    jobs: Exact = None,
    progress: Callable[[int, float], object] | None = None,
    on_crash: Callable[[Item, LimitError], Result] | None = None,
) -> Generator[tuple[int, Result], None, None]:
    """Start function(item) for the items in order, and yield (index, result) as each finishes.

    With one job or one item, the work is done in this process. `progress(index, share)` hears
    each `report_progress`. A call's exception is raised here. If a worker dies, `on_crash` stands
    in for its result; without that it is a LimitError. Closing the generator, or any exception
    in it such as Ctrl-C, kills the workers at once.
    """
    items = list(items)
    jobs = min(to_jobs(jobs), len(items))
    hear = progress or (lambda index, share: None)
    if jobs <= 1:
        yield from _in_this_process(function, items, hear)
        return
    calls = iter([(index, _pickled((function, item))) for index, item in enumerate(items)])
    events: SimpleQueue[tuple[int, str, Any]] = SimpleQueue()
    workers = [_Worker(calls, events) for _ in range(jobs)]
    try:
        for worker in workers:
            worker.start()
        for _ in items:
            index, kind, payload = events.get()
            while kind == "progress":
                hear(index, payload)
                index, kind, payload = events.get()
            if kind == "result":
                yield index, pickle.loads(payload)
            elif kind == "crash" and on_crash:
                yield index, on_crash(items[index], payload)
            else:
                raise pickle.loads(payload) if kind == "error" else payload
    finally:
        for worker in workers:
            worker.kill()


def _in_this_process(
    function: Callable[[Item], Result], items: list[Item], hear: Callable[[int, float], object]
) -> Iterator[tuple[int, Result]]:
    for index, item in enumerate(items):
        token = _listener.set(partial(hear, index))
        try:
            result = function(item)
        finally:
            _listener.reset(token)
        yield index, result


def _pickled(call: object) -> bytes:
    try:
        return bytes(cloudpickle.dumps(call))
    except (pickle.PicklingError, TypeError) as error:
        raise InputError(
            f"other processes cannot be sent this work ({error}); use jobs=1"
        ) from error


class _Worker(threading.Thread):
    """Feeds one process, so that it stays busy while the caller handles a result."""

    def __init__(
        self, calls: Iterator[tuple[int, bytes]], events: SimpleQueue[tuple[int, str, Any]]
    ) -> None:
        super().__init__(daemon=True)
        self._calls, self._events = calls, events
        self._process: subprocess.Popen[bytes] | None = None
        self._lock, self._is_killed = threading.Lock(), False

    def kill(self) -> None:
        with self._lock:
            self._is_killed = True
            if self._process:
                self._process.kill()
                self._process.wait()

    def run(self) -> None:
        for index, call in self._calls:
            try:
                with self._lock:
                    if self._is_killed:
                        break
                    process = self._process = self._process or _new_process()
                self._exchange(process, index, call)
            except (EOFError, OSError, pickle.UnpicklingError) as error:
                cause = f"status {self._retire()}" if self._process else error
                message = f"a worker process failed ({cause}); if memory ran out, use fewer jobs"
                self._events.put((index, "crash", LimitError(message)))
        self._retire()

    def _exchange(self, process: "subprocess.Popen[bytes]", index: int, call: bytes) -> None:
        assert process.stdin is not None
        assert process.stdout is not None
        _send(process.stdin, call)
        kind = "progress"
        while kind == "progress":
            kind, payload = pickle.load(process.stdout)
            self._events.put((index, kind, payload))

    def _retire(self) -> int | None:
        if (process := self._process) is None:
            return None
        with suppress(OSError):
            process.communicate()
        self._process = None
        return process.wait()


def _new_process() -> "subprocess.Popen[bytes]":
    # In a session of its own, a worker does not hear the terminal's Ctrl-C, even while it starts.
    return subprocess.Popen(
        [sys.executable, "-c", _BOOTSTRAP, *map(str, sys.path)],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        env=_ONE_THREAD | dict(os.environ),
        start_new_session=True,
    )


def _send(pipe: IO[bytes], message: object) -> None:
    pickle.dump(message, pipe)
    pipe.flush()


def _serve() -> None:
    """Answer calls until the parent closes the pipe."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # What a call prints must not get into the answers.
    sys.stdout = sys.stderr
    calls: SimpleQueue[bytes] = SimpleQueue()

    def listen() -> None:
        try:
            with os.fdopen(os.dup(0), "rb") as pipe:
                while True:
                    calls.put(pickle.load(pipe))
        finally:
            os._exit(0)

    def answer(kind: str, payload: object) -> None:
        try:
            _send(answers, (kind, payload))
        except OSError:
            os._exit(0)

    threading.Thread(target=listen, daemon=True).start()
    _listener.set(partial(answer, "progress"))
    while True:
        try:
            function, item = pickle.loads(calls.get())
            answer("result", cloudpickle.dumps(function(item)))
        except Exception as error:
            error.add_note(f"In a worker process:\n{traceback.format_exc()}")
            answer("error", cloudpickle.dumps(error))
