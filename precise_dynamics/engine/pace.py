"""Reports progress, and stops early a run that could not finish in time."""

import time
from collections.abc import Callable

Progress = Callable[[int, int], object]
"""Called now and then with the work done and the whole: for a run, in rounds."""

_REPORT_SECONDS, _WINDOW_SECONDS = 0.1, 1.0


class Pace:
    def __init__(self, t: int, patience: float, progress: Progress | None) -> None:
        """No forecast is made in the first `patience` seconds."""
        self.patience, self.progress = patience, progress
        self.started = self._reported = self._window_start = time.thread_time()
        self._first_round = self._window_round = t

    def seconds_at_mean_rate(self, t: int, stop: int) -> int:
        """Cycles may shrink until the run converges, so this forecast is patient too."""
        elapsed = int(time.thread_time() - self.started)
        if elapsed < self.patience:
            return 0
        return elapsed * (stop - self._first_round) // max(1, t - self._first_round)

    def seconds_needed(self, t: int, stop: int, stepping_ends: int) -> int:
        """Return the time that the whole job will take, once that can be judged, or else 0."""
        now = time.thread_time()
        if self.progress and now - self._reported >= _REPORT_SECONDS:
            self._reported = now
            self.progress(t, stop)
        elapsed = now - self._window_start
        if elapsed < _WINDOW_SECONDS:
            return 0
        before, self._window_round, self._window_start = self._window_round, t, now
        if now - self.started < self.patience:
            return int(now - self.started)
        return int(now - self.started) + (stepping_ends - t) * int(elapsed) // max(1, t - before)
