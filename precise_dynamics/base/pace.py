"""Reports progress, and forecasts how long a request will take."""

import math
import time
from collections.abc import Callable

Progress = Callable[[int, int], object]
"""Called now and then with the work done and the whole: for a run, in rounds."""

_REPORT_SECONDS, _WINDOW_SECONDS = 0.1, 1.0


class Pace:
    """Times one walk. Its seconds count from `started`, which is when the whole request began."""

    def __init__(self, started: float, t: int, patience: float, progress: Progress | None) -> None:
        """No forecast is made in the walk's first `patience` seconds."""
        self.started, self.patience, self.progress = started, patience, progress
        self._walk_start = self._reported = self._window_start = time.thread_time()
        self._first_round = self._window_round = t
        self._forecast = 0.0

    def seconds_at_mean_rate(self, t: int, stop: int) -> float:
        """Return the time that the request will take if the walk goes on at its mean rate."""
        now = time.thread_time()
        return now - self.started + _scaled(now - self._walk_start, stop - t, t - self._first_round)

    def spent(self) -> float:
        return time.thread_time() - self.started

    def is_past_patience(self) -> bool:
        return time.thread_time() - self._walk_start >= self.patience

    def seconds_needed(self, t: int, stop: int, stepping_ends: int) -> float:
        """Return the time spent, plus that still needed at the present rate once it is known.

        Of two forecasts in a row the lower counts, so that one bad moment does not end a run.
        """
        now = time.thread_time()
        if self.progress and now - self._reported >= _REPORT_SECONDS:
            self._reported = now
            self.progress(t, stop)
        spent, window = now - self.started, now - self._window_start
        if window < _WINDOW_SECONDS:
            return spent
        before, self._window_round, self._window_start = self._window_round, t, now
        earlier, self._forecast = self._forecast, _scaled(window, stepping_ends - t, t - before)
        if now - self._walk_start < self.patience:
            return spent
        return spent + min(earlier, self._forecast)


def _scaled(seconds: float, rounds: int, rounds_timed: int) -> float:
    """Counts of rounds may be beyond float64's range."""
    return seconds * (min(1000 * rounds // max(1, rounds_timed), 10**300) / 1000)


def seconds_text(seconds: float) -> str:
    return f"{math.ceil(seconds):,}" if 10 < seconds < 10**15 else f"{seconds:.3g}"
