"""Forecasts of what a long run will need. They can refuse a run, but never change a result."""

import math

from precise_dynamics.base.budget import Limits
from precise_dynamics.base.errors import LimitError
from precise_dynamics.base.numbers.balls import digits_to_bits
from precise_dynamics.base.numbers.exact import count_text
from precise_dynamics.engine.search.blocks import MOST_SHEARED

# A smaller fall in the peak motion, in bits, may be an accident of sampling.
_CLEAR_FALL = 0.05
# A cycle takes about this power of the precision in time.
_COST_POWER = 2


class GuardForecast:
    """Decides what to do when a run that leaps has lost its digits.

    It tries a parallelepiped, in which cycles cost no digits unless they are truly chaotic.
    Otherwise the guard that is needed grows in proportion to the rounds.
    """

    def __init__(self, target: int, horizon: int, limits: Limits, dimension: int) -> None:
        self.target, self.horizon, self.limits = target, horizon, limits
        self.shears = False
        self._cycles_end = 0
        self._may_shear = dimension <= MOST_SHEARED
        self._earlier: tuple[int, int] | None = None

    def is_steady(self, t: int) -> bool:
        """Whether cycles cost no digits, and so many are past that their mean rate is a guide."""
        return self.shears and t > 2 * self._cycles_end

    def after_loss(self, guard: int, t: int, seconds: float) -> int:
        """Return the next guard, given that this one ran out in round t, after so many seconds."""
        if self.shears:
            self.shears = t > 4 * self._cycles_end
            return 2 * guard
        self._cycles_end = self._cycles_end or t
        if self._may_shear:
            self.shears, self._may_shear, self._earlier = True, False, (guard, t)
            # The error's square must be negligible, even after a slow stretch has multiplied it.
            return guard + max(32, t.bit_length() + 56 - self.target)
        (old_guard, old_t), self._earlier = self._earlier or (guard, t), (guard, t)
        # A loss that comes hardly later than the last one says nothing about the rate.
        if not (old_guard < guard and 5 * old_t < 4 * t < 4 * self.horizon):
            return 2 * guard

        def guard_for(stop: int) -> int:
            return guard + (guard - old_guard) * (stop - t) // (t - old_t)

        def fits(stop: int, leeway: int) -> bool:
            if guard_for(stop) > leeway * digits_to_bits(self.limits.extra_digits):
                return False
            dearer = ((self.target + guard_for(stop)) / (self.target + guard)) ** _COST_POWER
            return seconds * dearer * (stop / t) <= leeway * self.limits.seconds

        if fits(self.horizon, 2):
            return min(4 * guard, max(3 * guard // 2, 9 * guard_for(self.horizon) // 8))
        reach = t
        while fits(reach + reach // 8 + 1, 1):
            reach += reach // 8 + 1
        raise LimitError(
            f"stopped at round {count_text(t)}: each cycle costs digits, and so makes the next "
            f"ones slower; about {count_text(reach)} steps would fit the limits"
        ) from None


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
