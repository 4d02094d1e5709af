"""When to try a leap. Nothing here can make a result wrong, only slow."""

from collections.abc import Sequence
from contextlib import suppress

from flint import arb

from precise_dynamics.engine.leaps.fit import Fit, LeapFitter
from precise_dynamics.engine.leaps.forecast import RestForecast
from precise_dynamics.engine.leaps.leap import Leap
from precise_dynamics.engine.leaps.transport import bound_error
from precise_dynamics.errors import Undecided

# Attempts that fail may cost this part of the whole run.
_WASTE = 50
# A leap is about this part of its disc's radius.
_RADIUS_PER_LENGTH = 20
# Seeing that a run has not converged costs a few rounds, and proving that it has, about this many.
_REST_COST = 500
# A path that slows like a power of t can be leapt before it has taken so many leaps' time.
_PATIENCE = 250


class LeapSchedule:
    """After a failure it waits twice as long as after the one before."""

    def __init__(self, fitter: LeapFitter | None, horizon: int, t: int) -> None:
        self.fitter, self.horizon = fitter, horizon
        self.next_origin: int | None = None
        """The round to step to, from which the fit in hand starts."""
        self._fit: Fit | None = None
        self._radius = 0
        self._wait = self._wasted = 0
        self._due = self._rest_due = self._landed = t
        self._rest_wait, self._rest = _REST_COST, RestForecast()

    def leap_from(self, t: int, state: Sequence[arb], stop: int) -> Leap | None:
        """Return a leap that starts in round t, or prepare one that starts soon."""
        if self.fitter is None:
            return None
        if self._fit is not None:
            return self._launch(self.fitter, self._fit, t, state) if t == self.next_origin else None
        remaining = max(self.horizon, stop) - t
        if t >= self._rest_due and stop - t > 4 * _REST_COST:
            if leap := self._at_rest(self.fitter, t, state, remaining):
                return leap
            self._rest_due = t + self._rest_wait
        if t >= self._due:
            self._prepare(self.fitter, t, state, stop, remaining)
        return None

    def stepping_ends(self, t: int, stop: int) -> int:
        """Return the round up to which there is no hope of a leap."""
        if self.fitter is not None and t - self._landed < _PATIENCE * self._cost(self.fitter):
            return t
        return min(stop, max(t, self._rest.round or stop))

    def give_up(self, t: int) -> None:
        """Drop the fit in hand."""
        if self._fit is not None:
            self._due = t + self._fit.lead
            self._fit = self.next_origin = None

    def _at_rest(
        self, fitter: LeapFitter, t: int, state: Sequence[arb], remaining: int
    ) -> Leap | None:
        """Cover all the remaining rounds, or none."""
        with suppress(Undecided):
            motion = fitter.motion(state)
            fit = fitter.at_rest(state, motion, remaining)
            self._rest.add(t, max(motion) / fitter.rest_error)
            if fit is not None:
                self._rest_wait = min(2 * self._rest_wait, _WASTE * _REST_COST)
                bound = bound_error(fit, state, fitter.balls, fitter.tolerance, remaining)
                if bound and (fit.allowed is None or all(abs(e) < fit.allowed for e in bound[1])):
                    return self._leap(fitter, fit, t, *bound)
        return None

    def _prepare(
        self, fitter: LeapFitter, t: int, state: Sequence[arb], stop: int, remaining: int
    ) -> None:
        cost = self._cost(fitter)
        if stop - t < 2 * cost or (self._wasted + cost) * _WASTE > max(self.horizon, t):
            self._due = t + cost
            return
        radius = max(self._radius, 8 * cost * _RADIUS_PER_LENGTH)
        self._radius = min(radius, 2 * remaining * _RADIUS_PER_LENGTH)
        with suppress(Undecided):
            self._fit = fitter.in_motion(state, self._radius, cost)
        if self._fit is None:
            self._fail(t, cost)
        else:
            self.next_origin = t + self._fit.lead

    def _launch(self, fitter: LeapFitter, fit: Fit, t: int, state: Sequence[arb]) -> Leap | None:
        self._fit = self.next_origin = bound = None
        cost = self._cost(fitter)
        with suppress(Undecided):
            bound = bound_error(fit, state, fitter.balls, fitter.tolerance, min(cost, fit.length))
        if bound is None:
            self._fail(t, cost)
            return None
        (length, error), self._wait = bound, 0
        # A disc that was as large as asked for could have been much larger.
        is_capped = length == fit.length and fit.radius >= self._radius
        self._radius = length * _RADIUS_PER_LENGTH * (16 if is_capped else 2)
        return self._leap(fitter, fit, t, length, error)

    def _leap(self, fitter: LeapFitter, fit: Fit, t: int, length: int, error: list[arb]) -> Leap:
        self._landed, self._rest = t + length, RestForecast()
        return Leap(fitter.dynamics, fitter.balls, fit, error, t, t + length)

    def _fail(self, t: int, cost: int) -> None:
        self._wasted += cost
        self._wait = min(max(cost, 2 * self._wait), 2 * _WASTE * cost)
        self._radius, self._due = 0, t + self._wait

    def _cost(self, fitter: LeapFitter) -> int:
        return fitter.cost(self._radius or 2**17)
