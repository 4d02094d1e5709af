"""When to try a leap, and how long a one."""

import math
from contextlib import suppress

from flint import arb

from precise_dynamics.checker import Enclosure
from precise_dynamics.checker.leaps.flight import Flight
from precise_dynamics.checker.leaps.tube import MAX_CURVE_BITS, MAX_DIMENSION
from precise_dynamics.errors import Undecided
from precise_dynamics.guesses.curves import bits_of
from precise_dynamics.programs import stepping
from precise_dynamics.search.leaps.attempt import Attempt, Plan, scaled
from precise_dynamics.search.leaps.forecast import RestForecast
from precise_dynamics.search.precision import Precision

# Attempts that fail may cost this part of the whole run.
_WASTE = 50
# Each coefficient of a curve is planned to gain this many bits.
_BITS_PER_TERM = 2.25
_LOOK_EVERY = 1000
# A path that slows like a power of t can be leapt before it has taken so many leaps' time.
_PATIENCE = 100


class Pilot:
    """After a failure it waits twice as long as after the one before."""

    def __init__(self, precision: Precision, t: int) -> None:
        self.precision, self.system = precision, precision.checker.system
        dimension = self.system.dimension
        self.can_leap = precision.leaps and 0 < dimension <= MAX_DIMENSION
        affordable = MAX_CURVE_BITS // (max(dimension, 1) * precision.bits) - 1
        wanted = int(precision.leap_accuracy / _BITS_PER_TERM) + 4
        self.plan = Plan(max(2, min(wanted, affordable, precision.bits)))
        self.reason: str | None = None
        """Why the last attempt failed."""
        if precision.leaps and dimension > MAX_DIMENSION:
            self.reason = f"the state has more than {MAX_DIMENSION:,} numbers"
        step = self.system.program(self.system.step)
        self._solves = any(value.op == "invert" for value in step.nodes)
        self._length = self._wait = self._effort = self._wasted = 0
        self._reach: float | None = None
        """log₂ of the length that the last leap could have had."""
        self._due = self._landed = t
        self._look_due, self._rest_wait = t + _LOOK_EVERY, _LOOK_EVERY
        self._rest = RestForecast()

    def cost(self) -> int:
        """Estimate the time of one leap, in rounds."""
        degree, dimension = self.plan.degree, self.system.dimension
        rounds = 100 + degree * (4 + degree // 32) + dimension * (10 + dimension // 4)
        # A root costs a round far more than it costs a series, whose last root is at hand.
        return rounds // 3 if self._solves else rounds

    def rounds_to_wait(self, t: int) -> int:
        """Return how far a block may go, so that the next attempt is not much delayed."""
        return max(self._due - t, self.cost()) if self.can_leap else 2**62

    def take_effort(self) -> int:
        """Return the work since the last call, in rounds."""
        effort, self._effort = self._effort, 0
        return effort

    def stepping_ends(self, t: int, stop: int) -> int:
        """Return the round up to which there is no hope of a leap."""
        if self.can_leap and t - self._landed < _PATIENCE * self.cost():
            return t
        return min(stop, max(t, self._rest.round or stop))

    def launch(self, here: Enclosure, stop: int) -> Flight | None:
        """Return a leap that starts here, if it is time to try and one is found."""
        t, cost, horizon = here.t, self.cost(), max(self.precision.horizon, stop)
        if not self.can_leap or stop - t < 2 * cost:
            return None
        is_due = t >= self._due and (self._wasted + cost) * _WASTE <= max(self.precision.horizon, t)
        if not (is_due or self._seems_at_rest(here, horizon - t)):
            return None
        longest = min(horizon - t, max(self.precision.horizon - t, 16 * t, 2 * cost))
        attempt = Attempt(self.precision, self.plan, here, 2 * cost, longest)
        flight = attempt.fly(self._length)
        spent = int(attempt.work * cost)
        self._effort += spent
        if flight is None:
            self.reason, self._wasted = attempt.reason, self._wasted + spent
            self._wait = min(max(spent, 2 * self._wait), 2 * _WASTE * spent)
            self._length, self._reach, self._due = 0, None, t + self._wait
        else:
            self._plan_next(attempt, flight.hint.length)
            self.reason, self._landed, self._rest = None, flight.tube.end, RestForecast()
        return flight

    def _plan_next(self, attempt: Attempt, length: int) -> None:
        """Expect the room to go on growing or shrinking as it just did."""
        self._wait, self.plan.caution = 0, self.plan.caution * 0.95
        if attempt.ends_at_kink or attempt.room > 4:
            self._length, self._reach = 0, None
            return
        reach = math.log2(length) + attempt.room
        trend = 0 if self._reach is None else max(-1, min(1, reach - self._reach))
        self._length, self._reach = scaled(length, attempt.room + trend), reach

    def _seems_at_rest(self, here: Enclosure, remaining: int) -> bool:
        """Whether the state moves along a straight line. Scores of unused actions always drift."""
        if here.t < self._look_due or remaining < 4 * self.cost():
            return False
        self._look_due = here.t + _LOOK_EVERY
        checker, size = self.precision.checker, self.system.dimension
        path = [[ball.mid() for ball in here.balls]]
        with suppress(Undecided):
            for t in (here.t, here.t + 1):
                path.append(list(stepping.play(checker.balls, self.system, t, path[-1], 1).numbers))
            bends = [abs(a - 2 * b + c) for a, b, c in list(zip(*path, strict=True))[:size]]
            excess = bits_of(max(map(arb.mid, bends))) + self.precision.rest_bits
            self._rest.add(here.t, excess)
            if excess < 0:
                self._rest_wait = min(2 * self._rest_wait, _WASTE * self.cost())
                self._look_due = here.t + self._rest_wait
                return True
        return False
