"""Calls in parallel processes, which loky starts, watches and stops, or on a Dask cluster.

A worker is a fresh interpreter that never imports the caller's script, which therefore needs no
`__main__` guard. None outlives even a killed parent.
"""

import multiprocessing
import os
import pickle
import signal
import sys
import threading
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import suppress
from contextvars import ContextVar
from functools import partial
from multiprocessing import resource_tracker
from queue import Empty, SimpleQueue
from typing import Any, TypeVar

import cloudpickle

from precise_dynamics.base.errors import InputError, LimitError
from precise_dynamics.base.numbers.exact import Exact, to_count
from precise_dynamics.base.text import abbreviate

Item = TypeVar("Item")
Result = TypeVar("Result")
_Event = tuple[int, str, Any]
"""A call's index, then "progress", "result", "error" or "crash", and what goes with that."""

MAX_JOBS = 256
# A scheduler answers at once, but its workers may first have to wait in a batch queue.
CONNECT_SECONDS, WORKER_SECONDS = 10, 600
_ONE_THREAD = {"OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1"}
_listener: ContextVar[Callable[[float], object] | None] = ContextVar("listener", default=None)


def to_jobs(jobs: Exact = None) -> int:
    """Check a number of processes. The default is one for each core that this process may use."""
    if jobs is not None:
        return to_count(jobs, "jobs", MAX_JOBS)
    import loky

    return int(loky.cpu_count())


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
    on_crash: Callable[[LimitError], Result] | None = None,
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
    events: SimpleQueue[_Event] = SimpleQueue()
    workers = [_Worker(calls, events) for _ in range(jobs)]
    try:
        for worker in workers:
            worker.start()
        for _ in items:
            index, kind, payload = _next_event(events)
            while kind == "progress":
                hear(index, payload)
                index, kind, payload = _next_event(events)
            if kind == "result":
                yield index, payload
            elif kind == "crash" and on_crash:
                yield index, on_crash(payload)
            else:
                raise payload
    finally:
        for worker in workers:
            worker.kill()


def as_finished_on(
    scheduler: str,
    function: Callable[[Item], Result],
    items: Sequence[Item],
    on_crash: Callable[[LimitError], Result],
) -> Generator[tuple[int, Result], None, None]:
    """Do as `as_finished` does, on a cluster. Closing the generator cancels the rest."""
    try:
        from distributed import Client, as_completed
        from distributed.comm.addressing import get_address_host
    except ImportError:
        raise InputError("a scheduler needs Dask; install precise-dynamics[cluster]") from None
    shown = abbreviate(scheduler, 80)
    try:
        get_address_host(scheduler)  # A Client would hang on a misspelt address, even in closing.
        client = Client(scheduler, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        cause = abbreviate(str(error), 120)
        raise InputError(f"cannot reach a Dask scheduler at {shown}: {cause}") from None
    try:
        futures = client.map(function, items, pure=False)
        try:
            client.wait_for_workers(1, timeout=WORKER_SECONDS)
        except TimeoutError:
            raise LimitError(f"no worker joined {shown} within {WORKER_SECONDS} seconds") from None
        indices = {future.key: index for index, future in enumerate(futures)}
        for future in as_completed(futures, loop=client.loop):
            index = indices[future.key]
            try:
                result = future.result()
            except Exception as error:
                result = on_crash(LimitError(f"the cluster failed: {error!r}"))
            yield index, result
    finally:
        client.close()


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


def _next_event(events: SimpleQueue[_Event]) -> _Event:
    """Wait in short spells, because on Windows Ctrl-C does not end a wait."""
    while True:
        with suppress(Empty):
            return events.get(timeout=0.1)


class _Worker(threading.Thread):
    """Feeds one process, so that it stays busy while the caller handles a result.

    Each has a pool of its own, because a crash fails every call in its pool.
    """

    def __init__(self, calls: Iterator[tuple[int, bytes]], events: SimpleQueue[_Event]) -> None:
        super().__init__(daemon=True)
        self._calls, self._events = calls, events
        self._pool: Any = None
        self._our_end, self._its_end = multiprocessing.Pipe()
        self._lock, self._is_killed = threading.Lock(), False

    def kill(self) -> None:
        with self._lock:
            self._is_killed = True
            self._close_pool()

    def run(self) -> None:
        import loky

        for index, call in self._calls:
            try:
                with self._lock:
                    if self._is_killed:
                        break
                    future = self._submit(call)
            except Exception as error:
                self._crashed(index, error)
                continue
            # The pipe carries the call's reports, and then this None however the call ended.
            future.add_done_callback(lambda _: self._its_end.send(None))
            for share in iter(self._our_end.recv, None):
                self._events.put((index, "progress", share))
            failure = loky.BrokenProcessPool() if future.cancelled() else future.exception()
            if failure is None:
                self._events.put((index, "result", future.result()))
            elif isinstance(failure, loky.BrokenProcessPool):
                self._crashed(index, failure)
            else:
                self._events.put((index, "error", failure))
        self.kill()

    def _submit(self, call: bytes) -> Any:
        import loky

        if self._pool is None:
            threads = {name: os.environ.get(name, one) for name, one in _ONE_THREAD.items()}
            self._pool = loky.ProcessPoolExecutor(
                1, initializer=_become_worker, initargs=(self._its_end,), env=threads
            )
            # The process inherits this, so Ctrl-C prints nothing there even while it starts.
            if sys.platform != "win32":
                resource_tracker.ensure_running()  # Starting it later would undo the block.
                signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
        return self._pool.submit(_answer, call)

    def _crashed(self, index: int, error: BaseException) -> None:
        with self._lock:
            self._close_pool()
        cause = f" ({error.strerror})" if isinstance(error, OSError) else ""
        failure = LimitError(f"a worker process failed{cause}; if memory ran out, use fewer jobs")
        failure.__cause__ = error
        self._events.put((index, "crash", failure))

    def _close_pool(self) -> None:
        if self._pool is not None:
            self._pool.shutdown(kill_workers=True)
            self._pool = None


def _become_worker(parent: Any) -> None:
    def end_with_parent() -> None:
        # The parent sends nothing, so this wait ends only when the parent does.
        with suppress(EOFError, OSError):
            parent.recv()
        os._exit(0)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    sys.stdout = sys.stderr  # What a call prints must not get into the parent's JSON.
    threading.Thread(target=end_with_parent, daemon=True).start()
    _listener.set(parent.send)


def _answer(call: bytes) -> Any:
    function, item = pickle.loads(call)
    return function(item)
