"""Forecasts of what a long run will need. They can refuse a run, but never change a result."""

import math

from flint import arb

from precise_dynamics.errors import LimitError
from precise_dynamics.numbers.exact import count_text

# Balls play no more rounds than this in a second.
_ROUNDS_PER_SECOND = 10**5
# A smaller fall in the peak motion, in bits, may be an accident of sampling.
_CLEAR_FALL = 0.05


class GuardForecast:
    """Where each cycle costs bits, the round reached grows like a power of the guard."""

    def __init__(self, most: int, horizon: int, seconds: int) -> None:
        """Leaps can have at most `most` guard bits."""
        self.most, self.horizon = most, horizon
        self._needs_leaps = horizon > seconds * _ROUNDS_PER_SECOND
        self._earlier: tuple[int, int] | None = None

    def after_loss(self, guard: int, t: int) -> int:
        """Return the next guard, given that this one ran out after round t."""
        (old_guard, old_t), self._earlier = self._earlier or (guard, t), (guard, t)
        factor, reach = 2.0, math.inf if guard < self.most else t
        # A loss that comes hardly later than the last one says nothing about the rate.
        if old_guard < guard < self.most and 3 * old_t < 2 * t < 2 * self.horizon:
            power = max(1, math.log(t / old_t) / math.log(guard / old_guard))
            factor = min(3, 1.2 * self.horizon / t)
            reach = t * math.exp(min(power * math.log(self.most / guard), 300))
        if self._needs_leaps and self.horizon > (t if guard >= self.most else 1.5 * reach):
            raise LimitError(
                f"stopped at round {count_text(t)}: each cycle costs digits, and leaps would run "
                f"out of them; about {count_text((t + int(reach)) // 2)} steps would fit"
            ) from None
        return min(int(guard * factor), self.most) if guard < self.most else 2 * guard


class RestForecast:
    """Extrapolates the peak motion of one epoch to the next. Each is twice as long as the last."""

    def __init__(self) -> None:
        self.round: int | None = None
        """When the run will have converged, if it is converging."""
        self._samples = 0
        self._peak = self._earlier_peak = (-math.inf, 0)

    def add(self, t: int, motion: arb) -> None:
        """Take the change that round t makes, as a multiple of the most that counts as rest."""
        self._samples += 1
        self._peak = max(self._peak, (float((1 + motion).log()) / math.log(2), t))
        if self._samples.bit_count() == 1:
            (before, first), (bits, last) = self._earlier_peak, self._peak
            is_falling = before - bits > _CLEAR_FALL
            self.round = last + int((last - first) * bits / (before - bits)) if is_falling else None
            self._earlier_peak, self._peak = self._peak, (-math.inf, t)
