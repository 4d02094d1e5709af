"""All the rounds of a System, computed on demand, at a precision that rises by itself."""

import bisect
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, TypeVar

from precise_dynamics.base.budget import (
    Budget,
    Limits,
    Pace,
    Progress,
    check_deadline,
    seconds_text,
)
from precise_dynamics.base.errors import InputError, LimitError, Undecided
from precise_dynamics.base.numbers.balls import digits_to_bits
from precise_dynamics.base.numbers.digits import TooWide, target_bits
from precise_dynamics.base.numbers.exact import count_text
from precise_dynamics.base.text import abbreviate
from precise_dynamics.engine.arithmetics.record import Inspect, Record
from precise_dynamics.engine.arithmetics.walker import Checkpoint, Walker
from precise_dynamics.engine.checker import Scan
from precise_dynamics.engine.checker.ellipsoid import ErrorEllipsoid
from precise_dynamics.engine.programs.arithmetic import Number
from precise_dynamics.engine.programs.program import width
from precise_dynamics.engine.programs.system import System
from precise_dynamics.engine.programs.values import Value, Watch
from precise_dynamics.engine.search.leaps import GuardForecast
from precise_dynamics.engine.search.precision import Precision, first_guard
from precise_dynamics.engine.search.ties import TiePlan
from precise_dynamics.engine.search.walker import AccuracyLost, ProvingWalker

ARITHMETICS = ("arb", "mpmath", "float64")
Answer = TypeVar("Answer")

_CHECKPOINT_BITS = 2**28
_MAX_CHECKPOINTS = 4096
_MPMATH_GUARD_BITS = 34
# More precision settles a near tie at once, and a true tie never.
_MAX_STALLS = 4
# A run that may yet converge, and then leap, gets one such part of its time limit to show it.
_PATIENCE_PARTS = 20_000
_FEW_DIGITS = 20
_TRIAL_SECONDS = 1.0


def check_arithmetic(arithmetic: str) -> None:
    if arithmetic not in ARITHMETICS:
        shown = abbreviate(repr(arithmetic))
        raise InputError(f"unknown arithmetic {shown}; use {', '.join(ARITHMETICS)}")


class Orbit:
    """Any round can be asked for, in any order: earlier ones are replayed from checkpoints.

    `horizon` is about the latest round that will be wanted, and `size_bits` about the bits that a
    round's numbers have before the point. They only guide the effort. With `record`, the `sampled`
    values of each round are kept for plots. `inspect` is shown them.
    """

    def __init__(
        self,
        system: System,
        sampled: Sequence[Value],
        digits: int,
        horizon: int,
        *,
        size_bits: int = 0,
        arithmetic: str = "arb",
        limits: Limits | None = None,
        record: bool = False,
        inspect: Inspect | None = None,
        leaps: bool = True,
        guard: int | None = None,
        progress: Progress | None = None,
    ) -> None:
        check_arithmetic(arithmetic)
        self.system, self.sampled, self.size_bits = system, sampled, size_bits
        self.digits, self.horizon, self.arithmetic = digits, horizon, arithmetic
        self.limits, self.progress = limits or Limits(), progress
        self.target, self._size = target_bits(digits), horizon.bit_length() + size_bits
        self._records, self._inspect, self._leaps = record or bool(inspect), inspect, leaps
        self._lock = threading.RLock()
        self._budget: Budget | None = None
        self._has_lost_digits = False
        self._cycles = GuardForecast(self.target, horizon, self.limits, system.dimension)
        self._ties = TiePlan()
        self.restart(first_guard(self.target, self._size) if guard is None else guard, exact=False)

    def restart(self, guard: int, *, exact: bool, stored: Sequence[Checkpoint] = ()) -> None:
        """Begin again with so many guard bits, from round 1 or from the last stored state."""
        self.guard, self.exact = guard, exact
        self.new_walker, adopt = self._walker_factory()
        self.checkpoints: list[Any] = [self.new_walker(None).here, *map(adopt, stored)]
        """Where replays start from, earliest first."""
        self.front = self._cursor = self.new_walker(self.checkpoints[-1])
        """The walker that has got furthest. It alone records."""
        self._spacing, self._unsaved = 1, 0
        self.front.record = Record(width(self.sampled), self._inspect) if self._records else None

    @property
    def can_leap(self) -> bool:
        return self.front.can_leap

    @contextmanager
    def request(self) -> Iterator[Budget]:
        """Let all the work within share one time limit."""
        with self._lock:
            outer = self._budget
            self._budget = outer or Budget(self.limits.seconds)
            try:
                yield self._budget
            finally:
                self._budget = outer

    def evaluate(
        self, values: Sequence[Value], t: int, check: Callable[[Sequence[Number]], Answer]
    ) -> Answer:
        """Pass these values of round t to `check`, with more precision while it is Undecided."""
        return self._retrying(lambda: check(self._walk_to(t).evaluate(values)))

    def checkpoint_at(self, t: int) -> Any:
        return self._retrying(lambda: self._walk_to(t).here)

    def find(self, watch: Watch, first: int, last: int) -> Sequence[int]:
        """Return the first of these rounds that meets the watch, or nothing. None is skipped."""

        def search() -> Sequence[int]:
            scan, t = Scan(self.system, watch, first), first
            while True:
                walker = self._walk_to(t)
                if isinstance(walker, ProvingWalker):
                    walker.scan = scan
                if t == last:
                    is_met = walker.meets(watch)
                else:
                    is_met = self._walk(walker, min(last, self._next_stop(walker) or last), watch)
                if is_met or t == last:
                    is_proving = isinstance(walker, ProvingWalker)
                    return scan.conclusion(last) if is_proving else [walker.t] * is_met
                t = walker.t

        return self._retrying(search) if first <= last else []

    def first_round(self, watch: Watch, first: int, last: int) -> int | None:
        return next(iter(self.find(watch, first, last)), None)

    def _walker_factory(self) -> tuple[Callable[[Any], Walker], Callable[[Checkpoint], Any]]:
        """Return how to make a walker, and how to turn a stored state into a checkpoint."""
        system, sampled = self.system, self.sampled
        if self.arithmetic == "float64":
            from precise_dynamics.engine.arithmetics.float64.walker import FloatWalker

            return lambda here: FloatWalker(system, sampled, here), lambda stored: stored
        if self.arithmetic == "mpmath":
            from precise_dynamics.engine.arithmetics.multiprecision import Multiprecision

            numbers = Multiprecision(self.target + _MPMATH_GUARD_BITS + self.guard // 2)
            return (
                lambda here: Walker(system, sampled, numbers, here),
                lambda stored: Checkpoint(stored.t, list(map(numbers.adopt, stored.numbers))),
            )
        sizes = self.target, self.guard, self.horizon, self._size
        self.precision = precision = Precision(
            system,
            *sizes,
            exact=self.exact,
            leaps=self._leaps,
            shears=self._cycles.shears,
            tied_until=self._ties.until,
            ceiling=digits_to_bits(self.limits.extra_digits),
        )
        return (
            lambda here: ProvingWalker(precision, sampled, here),
            lambda stored: precision.checker.assume(*stored),
        )

    def _retrying(self, attempt: Callable[[], Answer]) -> Answer:
        with self.request() as budget:
            reached = stalls = 0
            while True:
                began = budget.spent()
                try:
                    return attempt()
                except Undecided as doubt:
                    t = self._cursor.t
                    if self._is_worth_following_ties(doubt):
                        self.restart(self.guard, exact=self.exact)
                        continue
                    stalls, reached = stalls + 1 if t == reached else 0, t
                    guard = self._next_guard(doubt, t, stalls, budget.spent() - began)
                    self.restart(guard, exact=self.exact or stalls > 0)
                except BaseException:
                    # An interrupted walker may be halfway through a move.
                    self.restart(self.guard, exact=self.exact)
                    raise

    def _is_worth_following_ties(self, doubt: Undecided) -> bool:
        if not isinstance(self.front, ProvingWalker) or isinstance(doubt, TooWide):
            return False
        is_lost, here = isinstance(doubt, AccuracyLost), self._cursor.here
        return self._ties.revise(self.precision, here, self.front.stepped, is_lost=is_lost)

    def _next_guard(self, doubt: Undecided, t: int, stalls: int, seconds: float) -> int:
        """Assume that digits go on being lost at the same rate, as they are in chaos."""
        ceiling, guard = digits_to_bits(self.limits.extra_digits), max(self.guard, 16)
        needed = guard * max(self.horizon, t) // t
        is_lost = isinstance(doubt, AccuracyLost)
        is_hopeless = is_lost and 8 * guard > ceiling and needed > 2 * ceiling
        may_tie = not is_lost and not isinstance(doubt, TooWide)
        if guard >= ceiling or is_hopeless or (stalls >= _MAX_STALLS and may_tie):
            remedy = (
                f"ask for fewer steps, or allow more than {self.limits.extra_digits:,} extra digits"
                if not may_tie
                else "as at an exact tie, more do not help; the arithmetic mpmath needs no proof"
            )
            raise LimitError(
                f"the proof got as far as round {count_text(t)} with "
                f"{int(guard * 0.30103):,} extra digits, where {doubt}; {remedy}"
            ) from None
        if not is_lost:
            return min(ceiling, 2 * guard)
        if self._cursor is self.front and getattr(self.front, "stepped", t) < t // 2:
            guard = self._cycles.after_loss(guard, t, seconds)
            self._has_lost_digits = not self._cycles.shears
            return min(ceiling, guard)
        self._has_lost_digits = True
        return min(ceiling, max(3 * guard // 2, min(8 * guard, 5 * needed // 4)))

    def _around(self, t: int) -> tuple[Any, Any]:
        """Return the checkpoints on both sides of a past round."""
        after = bisect.bisect(self.checkpoints, t, key=lambda point: point.t)
        nearest, *later = self.checkpoints[after - 1 : after + 1]
        return nearest, later[0] if later else self.front.here

    def _next_stop(self, walker: Walker) -> int | None:
        """Return the round at which a replay should look again for a better place to start from."""
        if walker is self.front:
            return None
        later = self._around(walker.t)[1]
        flight = getattr(later, "flight", None)
        return int(flight.tube.origin if flight and flight.tube.origin > walker.t else later.t)

    def _walk_to(self, t: int) -> Walker:
        if t >= self.front.t:
            self._cursor = self.front
        else:
            nearest, later = self._around(t)
            if (flight := getattr(later, "flight", None)) and flight.tube.origin <= t:
                self._cursor = self.new_walker(later.along(flight, t))
            elif not nearest.t <= self._cursor.t <= t:
                self._cursor = self.new_walker(nearest)
        self._walk(self._cursor, t, None)
        return self._cursor

    def _walk(self, walker: Walker, stop: int, watch: Watch | None) -> bool:
        assert self._budget is not None
        limits, effort_before = self.limits, walker.effort
        patience = limits.seconds / _PATIENCE_PARTS if walker.can_leap else 0
        pace = Pace(self._budget, walker.t, self.progress, patience)
        while walker.t < stop:
            check_deadline()
            is_met = walker.advance(stop, watch)
            if walker is self.front:
                self._keep_checkpoint()
            if is_met:
                return True
            aim = stop if watch is None else walker.t
            paced = walker.stepping_ends(aim)
            seconds = pace.at_present_rate(walker.t, aim, paced)
            if self._cycles.is_steady(walker.t) and pace.is_past_patience():
                paced, seconds = aim, pace.at_mean_rate(walker.t, aim)
            if watch is None and seconds > limits.seconds and walker.t < stop:
                seconds = max(seconds, pace.at_mean_rate(walker.t, paced))
                raise self._too_long(walker.t, stop, paced, seconds, pace.budget.spent())
            if watch is not None and seconds > limits.seconds:
                raise _search_stopped(walker.t, f"{limits.seconds:,} seconds{walker.why_no_leap()}")
            is_spent = watch is not None and walker.effort - effort_before > limits.search_rounds
            if is_spent and pace.at_mean_rate(walker.t, stop) > limits.seconds:
                raise _search_stopped(
                    walker.t,
                    f"{limits.search_rounds:,} rounds played one by one{walker.why_no_leap()}",
                )
        return False

    def _keep_checkpoint(self) -> None:
        self._unsaved += 1
        if self._unsaved < self._spacing or self.front.t == self.checkpoints[-1].t:
            return
        self._unsaved = 0
        self.checkpoints.append(here := self.front.here)
        size = len(here.numbers) * (self.front.arithmetic.bits + 1000) + 1
        if isinstance(error := getattr(here, "error", None), ErrorEllipsoid):
            size += 8 * error.shape.nbytes
        elif error:
            size *= 2 + self.system.dimension
        if flight := getattr(here, "flight", None):
            size *= 1 + flight.hint.degree
        if len(self.checkpoints) > min(_MAX_CHECKPOINTS, max(16, _CHECKPOINT_BITS // size)):
            self.checkpoints, self._spacing = self.checkpoints[::2], 2 * self._spacing

    def _too_long(self, t: int, stop: int, paced: int, seconds: float, spent: float) -> LimitError:
        """The seconds are those up to round `paced`, from which leaps might have been quicker."""
        limit, about = self.limits.seconds, "about" if paced == stop else "at least"
        message = (
            f"stopped at round {count_text(t)}: {count_text(stop)} rounds would take {about} "
            f"{seconds_text(seconds)} seconds, and the limit is {limit:,}"
        ) + self._cursor.why_no_leap()
        if self._has_lost_digits:
            return LimitError(f"{message}; the run loses digits, so later rounds cost even more")
        if self._fits_with_few_digits(stop):
            proved = "" if self.arithmetic == "arb" else "--arithmetic arb with "
            return LimitError(f"{message}; {proved}--digits {_FEW_DIGITS} would fit")
        fitting = t + int((paced - t) * (limit - spent) / (seconds - spent)) if spent < limit else t
        return LimitError(f"{message}; about {count_text(fitting)} steps would fit at this rate")

    def _fits_with_few_digits(self, stop: int) -> bool:
        """Try it for a moment, so that the advice is given only if it works."""
        is_same = self.arithmetic == "arb" and self.digits <= _FEW_DIGITS
        if is_same or self.limits.seconds < 10 * _TRIAL_SECONDS:
            return False
        trial = Orbit(self.system, self.sampled, _FEW_DIGITS, stop, size_bits=self.size_bits)
        pace = Pace(Budget(_TRIAL_SECONDS), 1)
        try:
            while trial.front.t < stop and pace.budget.left() > 0:
                trial.front.advance(stop)
        except (Undecided, InputError):
            return False
        return 2 * pace.at_mean_rate(trial.front.t, stop) < self.limits.seconds


def _search_stopped(t: int, limit: str) -> LimitError:
    return LimitError(f"the search stopped at round {count_text(t)}, at its limit of {limit}")
