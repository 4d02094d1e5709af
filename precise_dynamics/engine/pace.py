"""Reports progress, and stops early a run that could not finish in time."""

import time
from collections.abc import Callable

Progress = Callable[[int, int], object]
"""Called now and then with the round reached and the round aimed at."""

_REPORT_SECONDS = 0.1
_STEPPING_WINDOW, _LEAPING_WINDOW = 1.0, 10.0


class Pace:
    def __init__(self, t: int, can_leap: bool, progress: Progress | None) -> None:
        self.can_leap, self.progress = can_leap, progress
        self.started = self._reported = self._window_start = time.thread_time()
        self._window_round = t

    def seconds_needed(self, t: int, stop: int) -> int:
        """Return the time that the whole job will take, once that can be judged, or else 0."""
        now = time.thread_time()
        if self.progress and now - self._reported >= _REPORT_SECONDS:
            self._reported = now
            self.progress(t, stop)
        elapsed = now - self._window_start
        if elapsed < (_LEAPING_WINDOW if self.can_leap else _STEPPING_WINDOW):
            return 0
        before, self._window_round, self._window_start = self._window_round, t, now
        # Leaps that lengthen as they go make any steady rate a bad forecast.
        if self.can_leap and 4 * t > 5 * before:
            return int(now - self.started)
        return int(now - self.started) + (stop - t) * int(elapsed) // max(1, t - before)
