"""When to try a leap. Nothing here can make a result wrong, only slow."""

from collections.abc import Sequence

from flint import arb

from precise_dynamics.engine.leaps.fit import Fit, LeapFitter
from precise_dynamics.engine.leaps.leap import Leap
from precise_dynamics.engine.leaps.transport import bound_error
from precise_dynamics.errors import Undecided

# Attempts that fail may cost this part of the whole run.
_WASTE = 50
# A leap is about this part of its disc's radius.
_RADIUS_PER_LENGTH = 20


class LeapSchedule:
    """After a failure it waits twice as long as after the one before."""

    def __init__(self, fitter: LeapFitter | None, horizon: int, t: int) -> None:
        self.fitter, self.horizon = fitter, horizon
        self.next_origin: int | None = None
        """The round to step to, from which the fit in hand starts."""
        self._fit: Fit | None = None
        self._radius = 0
        self._wait = self._wasted = 0
        self._due = t

    def leap_from(self, t: int, state: Sequence[arb], stop: int) -> Leap | None:
        """Return a leap that starts in round t, or prepare one that starts soon."""
        fitter = self.fitter
        if fitter is None or (self._fit is None and t < self._due):
            return None
        cost = fitter.cost(self._radius or 2**17)
        try:
            if self._fit is None:
                end = max(self.horizon, stop)
                if stop - t < 2 * cost or (self._wasted + cost) * _WASTE > max(self.horizon, t):
                    self._due = t + cost
                    return None
                self._fit = fitter.at_rest(state, end - t) or self._moving(state, cost, end - t)
                self.next_origin = None if self._fit is None else t + self._fit.lead
            if self._fit is not None and t != self.next_origin:
                return None
            bound = self._fit and bound_error(
                self._fit, state, fitter.balls, fitter.tolerance, cost
            )
        except Undecided:
            bound = None
        if self._fit is None or not bound:
            self._wasted += cost
            self._wait = min(max(cost, 2 * self._wait), 2 * _WASTE * cost)
            self._radius, self._due = 0, t + self._wait
            self._fit = self.next_origin = None
            return None
        (length, error), fit = bound, self._fit
        self._fit, self.next_origin, self._wait = None, None, 0
        # A disc that was as large as asked for could have been much larger.
        is_capped = length == fit.length and fit.radius >= self._radius
        self._radius = length * _RADIUS_PER_LENGTH * (16 if is_capped else 2)
        return Leap(fitter.dynamics, fitter.balls, fit.curve, error, t, t + length)

    def give_up(self, t: int) -> None:
        """Drop the fit in hand."""
        if self._fit is not None:
            self._fit, self.next_origin, self._due = None, None, t + self._fit.lead

    def _moving(self, state: Sequence[arb], cost: int, remaining: int) -> Fit | None:
        assert self.fitter is not None
        radius = max(self._radius, 8 * cost * _RADIUS_PER_LENGTH)
        self._radius = min(radius, 2 * remaining * _RADIUS_PER_LENGTH)
        return self.fitter.in_motion(state, self._radius, cost)
