"""Forecasts when a circling path will have converged. It can refuse a run, but not change one."""

import math

# A smaller fall in the peak motion, in bits, may be an accident of sampling.
_CLEAR_FALL = 0.05


class RestForecast:
    """Extrapolates the peak motion of one epoch to the next. Each is twice as long as the last."""

    def __init__(self) -> None:
        self.round: int | None = None
        """When the run will have converged, if it is converging."""
        self._samples = 0
        self._peak = self._earlier_peak = (-math.inf, 0)

    def add(self, t: int, excess_bits: float) -> None:
        """Take the bits by which the motion in round t exceeds the most that counts as rest."""
        self._samples += 1
        self._peak = max(self._peak, (max(excess_bits, 0), t))
        if self._samples.bit_count() == 1:
            (before, first), (bits, last) = self._earlier_peak, self._peak
            is_falling = before - bits > _CLEAR_FALL
            self.round = last + int((last - first) * bits / (before - bits)) if is_falling else None
            self._earlier_peak, self._peak = self._peak, (-math.inf, t)
