"""When to try a leap, and how long a one."""

import math
from collections import deque

from precise_dynamics.base.errors import InputError, Undecided
from precise_dynamics.engine.checker import Enclosure
from precise_dynamics.engine.checker.leaps.flight import Flight
from precise_dynamics.engine.checker.leaps.tube import MAX_CURVE_BITS, MAX_DIMENSION, MAX_LENGTH
from precise_dynamics.engine.guesses.curves import bits_of
from precise_dynamics.engine.programs import stepping
from precise_dynamics.engine.search.leaps.attempt import TOO_QUICK, Attempt, Plan, scaled
from precise_dynamics.engine.search.leaps.forecast import RestForecast
from precise_dynamics.engine.search.leaps.kinks import sides_program
from precise_dynamics.engine.search.precision import Precision

# Attempts that fail may cost this part of the whole run.
_WASTE = 64
# Each coefficient of a curve is planned to gain this many bits.
_BITS_PER_TERM = 2.25
# Looking at the path costs a few rounds. It is done this often, and more so just after a leap.
_LOOK_EVERY, _FIRST_LOOK = 1000, 16
# A path is slow if it is smooth over so many rounds. A leap may then be due within so many costs.
_SLOW, _PATIENCE = 250, 20
# The quick turn between two slow stretches takes fewer rounds than this. With many digits it adds
# the rounds in which weights return and fade, a few times the longest wait for a leap so far.
_TURN, _FADINGS = 20_000, 4
# So many leaps of about one length show a path that goes on circling.
_STEADY_LEAPS = 16


class Pilot:
    """After a failure it waits twice as long as after the one before."""

    def __init__(self, precision: Precision, t: int) -> None:
        self.precision, self.system = precision, precision.checker.system
        dimension = self.system.dimension
        self.can_leap = precision.leaps and 0 < dimension <= MAX_DIMENSION
        affordable = MAX_CURVE_BITS // (max(dimension, 1) * precision.bits) - 1
        wanted = int(precision.leap_accuracy / _BITS_PER_TERM) + 4
        degree = max(2, min(wanted, affordable, precision.bits))
        self.plan = Plan(degree, sides_program(self.system))
        self._has_full_degree = 4 * affordable > wanted
        self.reason: str | None = None
        """Why the last attempt failed."""
        if precision.leaps and dimension > MAX_DIMENSION:
            self.reason = f"the state has more than {MAX_DIMENSION:,} numbers"
        step = self.system.program(self.system.step)
        self._solves = any(value.op == "invert" for value in step.nodes)
        self._length = self._wait = self._effort = self._wasted = 0
        self._reach: float | None = None
        """log₂ of the length that the last leap could have had."""
        self._due = self._rest_due = self._landed = t
        self._look_due, self._rest_wait = t + _FIRST_LOOK, _LOOK_EVERY
        self._slow_since: int | None = None
        self._hope_ends, self._longest_wait, self._dearness = 0, 0, 1.0
        self._lengths: deque[int] = deque(maxlen=_STEADY_LEAPS)
        """Those of the latest leaps, if no rounds were stepped between them."""
        self._rest = RestForecast()

    def cost(self) -> int:
        """Estimate the time of one leap, in rounds."""
        degree, dimension = self.plan.degree, self.system.dimension
        rounds = 150 + degree * (6 + degree // 32) + dimension * (12 + dimension // 4)
        # A root costs a round far more than it costs a series, whose last root is at hand.
        return rounds // 4 if self._solves else rounds

    def obstacle(self, t: int) -> str | None:
        """Say why it does not leap, unless this is only the quick turn after a leap."""
        return None if t < self._hope_ends else self.reason

    def take_effort(self) -> int:
        """Return the work since the last call, in rounds."""
        effort, self._effort = self._effort, 0
        return effort

    def stepping_ends(self, t: int, stop: int) -> int:
        """Return the round up to which there is no hope of a quicker pace."""
        lengths = self._lengths
        if len(lengths) == _STEADY_LEAPS and max(lengths) < 4 * min(lengths):
            return stop
        is_slowing = self._slow_since and t < self._slow_since + _PATIENCE * self.cost()
        if t < self._hope_ends or (is_slowing and self._has_full_degree):
            return t
        return min(stop, max(t, self._rest.round or stop))

    def launch(self, here: Enclosure, stop: int) -> Flight | None:
        """Return a leap that starts here, if it is time to try and one is found."""
        t, cost, horizon = here.t, self.cost(), max(self.precision.horizon, stop)
        if not self.can_leap or stop - t < 2 * cost or not self._is_promising(here, cost):
            return None
        shortest = int(cost * max(2, 1.5 * self._dearness))
        longest = min(horizon - t, max(self.precision.horizon - t, 16 * t, shortest))
        attempt = Attempt(self.precision, self.plan, here, shortest, longest)
        flight = attempt.fly(self._length)
        spent = int(attempt.work * cost)
        self._effort += spent
        if flight is None:
            self.reason, self._wasted = attempt.reason, self._wasted + spent
            self._dearness *= 0.9
            self.plan = Plan(self.plan.degree, self.plan.sides)
            self._lengths.clear()
            self._wait = min(max(spent, 2 * self._wait), 2 * _WASTE * spent)
            self._length, self._reach, self._due = 0, None, t + self._wait
        else:
            self._plan_next(attempt, flight.hint.length)
            self._wasted = max(0, self._wasted + spent - flight.hint.length)
            self._longest_wait = max(self._longest_wait, t - self._landed)
            self._landed = self._due = flight.tube.end
            self._look_due = self._landed + _FIRST_LOOK
            self._hope_ends = self._landed + _TURN + _FADINGS * self._longest_wait
            self.reason, self._slow_since, self._rest = None, None, RestForecast()
        return flight

    def _plan_next(self, attempt: Attempt, length: int) -> None:
        """Expect the room to go on growing or shrinking as it just did."""
        self._wait, plan = 0, self.plan
        plan.ceiling = 3 * length // 2 if attempt.was_refused else min(2 * plan.ceiling, MAX_LENGTH)
        self._dearness = attempt.dearness
        self._lengths.append(length)
        if attempt.ends_at_kink:
            self.plan = Plan(plan.degree, plan.sides)
        if attempt.ends_at_kink or (attempt.room > 4 and plan.ceiling == MAX_LENGTH):
            self._length, self._reach, self._dearness = 0, None, 1.0
            self._lengths.clear()
            return
        reach = math.log2(length) + attempt.room
        trend = 0 if self._reach is None else max(-1, min(1, reach - self._reach))
        self._length, self._reach = scaled(length, min(attempt.room, 8) + trend), reach

    def _is_promising(self, here: Enclosure, cost: int) -> bool:
        t = here.t
        if t == self._landed and self._length:
            return True
        if t < self._look_due:
            return False
        since, horizon = t - self._landed, max(self.precision.horizon, t)
        is_affordable = (self._wasted + 2 * cost) * _WASTE <= horizon
        # Even so, a run that has converged can be finished for next to nothing.
        if not (is_affordable or (since > _LOOK_EVERY and horizon - t > 16 * cost)):
            return False
        usual = min(max(_LOOK_EVERY, since // 8), 4 * _LOOK_EVERY) * (1 if is_affordable else 2)
        self._look_due = t + min(usual, max(_FIRST_LOOK, since))
        try:
            bend, smooth_rounds = _motion(here)
        except (Undecided, InputError):
            return False
        self._rest.add(t, bend + self.precision.rest_bits)
        self._slow_since = (self._slow_since or t) if smooth_rounds > _SLOW else None
        if smooth_rounds < cost:
            self.reason = TOO_QUICK
            return False
        if bend < -self.precision.rest_bits and t >= self._rest_due:
            self._rest_wait = min(2 * self._rest_wait, _WASTE * cost)
            self._rest_due = t + self._rest_wait
            return True
        return t >= self._due and is_affordable


def _motion(here: Enclosure) -> tuple[float, float]:
    """Return log₂ of the path's bend, and for about how many rounds a cubic would follow it.

    A path at rest has no bend, though the scores of unused actions still drift.
    """
    checker = here.checker
    system, start = checker.system, [ball.mid() for ball in here.balls]
    path = stepping.play(checker.balls, system, here.t, start, 5, extras=system.state).extras
    size, sizes = system.dimension, []
    for _ in range(4):
        path = [later - earlier for earlier, later in zip(path, path[size:], strict=False)]
        sizes.append(bits_of(max(abs(change.mid()) for change in path)))
    _, bend, _, fourth = sizes
    # The fourth-order term may be as large as 1, or as the second-order one.
    return bend, 2.0 ** min(max((4.6 - fourth) / 4, (bend + 3.6 - fourth) / 2), 999)
