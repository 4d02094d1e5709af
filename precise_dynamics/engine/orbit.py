"""The whole sequence of rounds, computed on demand, at a precision that rises by itself."""

import bisect
import threading
from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar

from flint import arb

from precise_dynamics.deadline import check_deadline
from precise_dynamics.engine.dynamics import Dynamics, Round, Watch
from precise_dynamics.engine.leaps.fit import MAX_ACCURACY, LeapFitter
from precise_dynamics.engine.leaps.forecast import GuardForecast
from precise_dynamics.engine.pace import Pace, Progress
from precise_dynamics.engine.precision import SPARE_BITS, Precision, first_guard, shadow_guard
from precise_dynamics.engine.proved_walker import ProvedWalker
from precise_dynamics.engine.record import Record
from precise_dynamics.engine.setup import Setup
from precise_dynamics.engine.walker import Checkpoint, Walker
from precise_dynamics.errors import InputError, LimitError, Undecided
from precise_dynamics.numbers.balls import digits_to_bits
from precise_dynamics.numbers.digits import TooWide
from precise_dynamics.numbers.exact import count_text
from precise_dynamics.programs.arithmetic import Number
from precise_dynamics.programs.program import Program, width
from precise_dynamics.programs.values import Value
from precise_dynamics.text import abbreviate

ARITHMETICS = ("arb", "mpmath", "float64")
Answer = TypeVar("Answer")

_CHECKPOINT_BITS = 2**28
_MAX_CHECKPOINTS = 4096
_MPMATH_GUARD_BITS = 34
# More precision settles a near tie at once, and a true tie never.
_MAX_STALLS = 4
# A run that may yet converge, and then leap, gets one such part of its time limit to show it.
_PATIENCE_PARTS = 3000


@dataclass(frozen=True)
class Limits:
    """Past one of these, a computation stops with a LimitError that says how far it got."""

    extra_digits: int = 20_000
    """How far the working precision may rise above the digits asked for."""
    seconds: int = 24 * 3600
    """The CPU time of one request. A run that is forecast to need more stops at once."""
    search_rounds: int = 10**7
    """How many rounds a search for an event may play one by one. Shadowed leaps count at cost."""


def check_arithmetic(arithmetic: str) -> None:
    if arithmetic not in ARITHMETICS:
        shown = abbreviate(repr(arithmetic))
        raise InputError(f"unknown arithmetic {shown}; use {', '.join(ARITHMETICS)}")


class Orbit:
    """Any round can be asked for, in any order: earlier ones are replayed from checkpoints.

    `horizon` is about the latest round that will be wanted. It only guides the effort.
    """

    def __init__(
        self,
        setup: Setup,
        digits: int,
        horizon: int,
        *,
        arithmetic: str = "arb",
        limits: Limits | None = None,
        record: bool = False,
        leaps: bool = True,
        guard: int | None = None,
        progress: Progress | None = None,
    ) -> None:
        check_arithmetic(arithmetic)
        self.dynamics = Dynamics(setup)
        self.digits, self.horizon, self.arithmetic = digits, horizon, arithmetic
        self.limits, self.progress = limits or Limits(), progress
        self.target = digits_to_bits(digits) + SPARE_BITS
        self._records, self._leaps = record, leaps
        self._forecast = GuardForecast(MAX_ACCURACY - self.target, horizon, self.limits.seconds)
        self._cycles_end = 0
        """A round by which whole cycles have been leapt, so that the mean rate is a guide."""
        self._lock = threading.RLock()
        usual = first_guard(self.dynamics, self.target, horizon)
        self.restart(usual if guard is None else guard, exact=False)

    @property
    def round(self) -> Round:
        return self.dynamics.round

    @property
    def is_proved(self) -> bool:
        return self.arithmetic == "arb"

    def restart(self, guard: int, *, exact: bool, front: Checkpoint | None = None) -> None:
        """Begin again from round 1, or from a saved checkpoint, with so many guard bits."""
        self.guard, self.exact = guard, exact
        self._new_walker = self._walker_factory()
        self.front = self._cursor = self._new_walker(None)
        """The walker that has got furthest. It alone records."""
        self._checkpoints, self._spacing = [self.front.checkpoint()], 1
        if front is not None:
            self.front = self._cursor = self._new_walker(front)
            self._checkpoints.append(front)
        self._unsaved = 0
        self.front.record = Record(width(self.dynamics.recorded)) if self._records else None

    @property
    def checkpoints(self) -> list[Checkpoint]:
        """Where replays start from, earliest first. Saved ones may be put back."""
        return self._checkpoints

    def evaluate(self, program: Program, t: int, check: Callable[[list[Number]], Answer]) -> Answer:
        """Run a program on round t, with more precision for as long as `check` is Undecided."""
        return self._retrying(lambda: check(self._walk_to(t).evaluate(program)))

    def enclose(self, quantity: Value, t: int) -> arb:
        """Return a ball around a quantity in round t, with a radius of at most 10^−digits."""

        def narrow(numbers: list[Number]) -> arb:
            with self.precision.balls.active():
                ball = arb(numbers[0])
            if not (ball.is_finite() and ball.rad() <= self.precision.tolerance):
                raise Undecided("a quantity is not yet known to the digits asked for")
            return ball

        return self.evaluate(self.dynamics.evaluation(quantity), t, narrow)

    def first_round(self, watch: Watch, start: int, stop: int) -> int | None:
        """Return the first round from start to stop that meets the watch. None is skipped."""

        def search() -> int | None:
            t = start
            while t < stop:
                walker = self._walk_to(t)
                if self._walk(walker, min(stop, self._next_leap(walker) or stop), watch):
                    return walker.t
                t = walker.t
            return stop if self._walk_to(stop).meets(watch) else None

        return self._retrying(search) if start <= stop else None

    def _walker_factory(self) -> Callable[[Checkpoint | None], Walker]:
        dynamics = self.dynamics
        if self.arithmetic == "float64":
            from precise_dynamics.engine.float_walker import FloatWalker

            return lambda checkpoint: FloatWalker(dynamics, checkpoint)
        if self.arithmetic == "mpmath":
            from precise_dynamics.arithmetics.multiprecision import Multiprecision

            numbers = Multiprecision(self.target + _MPMATH_GUARD_BITS + self.guard // 2)
            return lambda checkpoint: Walker(dynamics, numbers, checkpoint)
        self.precision = precision = Precision(
            dynamics, self.target, self.guard, self.horizon, exact=self.exact, leaps=self._leaps
        )
        return lambda checkpoint: ProvedWalker(precision, checkpoint)

    def _retrying(self, attempt: Callable[[], Answer]) -> Answer:
        with self._lock:
            reached = stalls = 0
            while True:
                try:
                    return attempt()
                except Undecided as doubt:
                    t = self._cursor.t
                    stalls, reached = stalls + 1 if t == reached else 0, t
                    self.restart(self._next_guard(doubt, t, stalls), exact=self.exact or stalls > 0)
                except BaseException:
                    # An interrupted walker may be halfway through a move.
                    self.restart(self.guard, exact=self.exact)
                    raise

    def _next_guard(self, doubt: Undecided, t: int, stalls: int) -> int:
        """Assume that digits go on being lost at the same rate, as they are in chaos."""
        ceiling, guard = digits_to_bits(self.limits.extra_digits), max(self.guard, 16)
        needed = guard * max(self.horizon, t) // t
        is_lost = not self._cursor.is_accurate
        is_hopeless = is_lost and 8 * guard > ceiling and needed > 2 * ceiling
        may_tie = not is_lost and not isinstance(doubt, TooWide)
        if guard >= ceiling or is_hopeless or (stalls >= _MAX_STALLS and may_tie):
            remedy = (
                f"ask for fewer steps, or allow more than {self.limits.extra_digits:,} extra digits"
                if not may_tie
                else "as at an exact tie, more do not help; the arithmetic mpmath needs no proof"
            )
            raise LimitError(
                f"the proof got as far as round {count_text(self._cursor.proved_to)} with "
                f"{int(guard * 0.30103):,} extra digits, where {doubt}; {remedy}"
            ) from None
        if not is_lost:
            return min(ceiling, 2 * guard)
        if self._cursor.stepped < t // 2:
            return min(ceiling, self._guard_for_leaps(guard))
        return min(ceiling, max(3 * guard // 2, min(8 * guard, 5 * needed // 4)))

    def _guard_for_leaps(self, guard: int) -> int:
        """Try a shadow. If cycles cost digits even then, as a clip's do, pay for them."""
        t = self._cursor.proved_to
        self._cycles_end = self._cycles_end or t
        if not self._cursor.can_leap:
            return 2 * guard
        with_shadow = shadow_guard(self.dynamics, self.target, self.horizon)
        if guard < with_shadow <= self._forecast.most:
            return with_shadow
        return self._forecast.after_loss(guard, t)

    def _around(self, t: int) -> tuple[Checkpoint, Checkpoint]:
        """Return the checkpoints on both sides of a past round. A leap is kept with its end."""
        after = bisect.bisect(self._checkpoints, t, key=lambda c: c.t)
        nearest, *later = self._checkpoints[after - 1 : after + 1]
        return nearest, later[0] if later else self.front.checkpoint()

    def _next_leap(self, walker: Walker) -> int | None:
        """Return the round at which a replay should look again for a kept leap or the front."""
        if walker is self.front:
            return None
        later = self._around(walker.t)[1]
        return later.leap.origin if later.leap and later.leap.origin > walker.t else later.t

    def _walk_to(self, t: int) -> Walker:
        if t >= self.front.t:
            self._cursor = self.front
        else:
            nearest, later = self._around(t)
            if later.leap is not None and later.leap.origin <= t:
                self._cursor = self._new_walker(later.leap.checkpoint(t))
            elif not nearest.t <= self._cursor.t <= t:
                self._cursor = self._new_walker(nearest)
        self._walk(self._cursor, t, None)
        return self._cursor

    def _walk(self, walker: Walker, stop: int, watch: Watch | None) -> bool:
        patience = self.limits.seconds / _PATIENCE_PARTS if walker.can_leap else 0
        pace, budget = Pace(walker.t, patience, self.progress), self.limits.search_rounds
        effort_before = walker.effort
        while walker.t < stop:
            check_deadline()
            is_met = walker.advance(stop, watch)
            if walker is self.front:
                self._keep_checkpoint()
            if is_met:
                return True
            aim = stop if watch is None else walker.t
            seconds = pace.seconds_needed(walker.t, aim, walker.stepping_ends(aim))
            if self._cycles_end and walker is self.front and walker.t > self._cycles_end:
                seconds = max(seconds, pace.seconds_at_mean_rate(walker.t, aim))
            is_late = seconds > self.limits.seconds
            if watch is None and is_late:
                raise self._too_long(walker.t, stop, seconds)
            if watch is not None and (is_late or walker.effort - effort_before > budget):
                limit = f"{budget:,} rounds played one by one"
                raise LimitError(
                    f"the search stopped at round {count_text(walker.t)}, at its limit of "
                    + (f"{self.limits.seconds:,} seconds" if is_late else limit)
                )
        return False

    def _keep_checkpoint(self) -> None:
        self._unsaved += 1
        if self._unsaved < self._spacing:
            return
        self._unsaved = 0
        self._checkpoints.append(self.front.checkpoint())
        size = width(self.dynamics.state) * (self.front.bits + 1000) + 1
        if (leap := self._checkpoints[-1].leap) is not None:
            size *= 1 + leap.fit.curve.degree
        if len(self._checkpoints) > min(_MAX_CHECKPOINTS, max(16, _CHECKPOINT_BITS // size)):
            self._checkpoints, self._spacing = self._checkpoints[::2], 2 * self._spacing

    def _too_long(self, t: int, stop: int, seconds: int) -> LimitError:
        limit = self.limits.seconds
        could_leap = self._leaps and LeapFitter.suits(self.dynamics, MAX_ACCURACY)
        at_few_digits = seconds * 1000 // (1000 + int((self.digits / 3) ** 1.5))
        if could_leap and not self.is_proved:
            remedy = "--arithmetic arb with --digits 20 could leap over rounds"
        elif could_leap and not self.front.can_leap and self.digits > 20:
            remedy = "--digits 20 could leap over rounds"
        elif self.arithmetic != "float64" and self.digits > 100 and 2 * at_few_digits < limit:
            remedy = "--digits 20 would fit"
        else:
            fitting = t + (stop - t) * limit // seconds
            remedy = f"about {count_text(fitting)} steps would fit at this rate"
        return LimitError(
            f"stopped at round {count_text(t)}: {count_text(stop)} rounds would take about "
            f"{count_text(seconds)} seconds, and the limit is {limit:,}; {remedy}"
        )
