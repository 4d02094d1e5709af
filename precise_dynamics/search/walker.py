"""The walker that proposes hints to the checker.

It uses the cheapest method that holds the error: exact rationals where a tie needs them,
plain balls while their growth is small, then Jacobians; and leaps wherever they pay.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from flint import arb

from precise_dynamics.arithmetics.walker import Walker
from precise_dynamics.checker import Enclosure, Proved, Scan, Stretch
from precise_dynamics.checker.ellipsoid import ErrorEllipsoid
from precise_dynamics.checker.enclosure import MAX_TRACKED
from precise_dynamics.checker.hints import Exact, Hint, Plain, Tracked
from precise_dynamics.errors import Undecided
from precise_dynamics.programs import stepping
from precise_dynamics.programs.values import Value, Watch
from precise_dynamics.search.leaps import Pilot, sample_leap
from precise_dynamics.search.precision import Precision

_SHORTEST_TRACKED = 4


class AccuracyLost(Undecided):
    """The state's error bound has outgrown the digits asked for."""


class _Band(NamedTuple):
    """The next block is longer below `low` and shorter above `high`; `refused` redoes this one."""

    low: float
    high: float
    refused: float


_BLUR = _Band(2.0**-32, 2.0**-25, 2.0**-16)
_BITS_LOST = _Band(24, 40, 56)


class ProvingWalker(Walker):
    here: Enclosure

    def __init__(
        self, precision: Precision, sampled: Sequence[Value], enclosure: Enclosure | None = None
    ) -> None:
        checker = precision.checker
        super().__init__(checker.system, sampled, checker.balls, enclosure or checker.start())
        self.precision = precision
        self.scan: Scan | None = None
        """Is given every stretch that is played under its watch."""
        self.block = min(16, self.longest_block)
        self.needs_all_bits = bool(self.system.tallies)
        self._loss_rate = 0.0
        """Bits a round, in the last plain block."""
        self._plain_until = self._plain_rounds = 0
        self.stepped = 0
        """The rounds played one by one."""
        self.pilot = Pilot(precision, self.t)
        self.can_leap = self.pilot.can_leap

    def stepping_ends(self, stop: int) -> int:
        return self.pilot.stepping_ends(self.t, stop)

    def why_no_leap(self) -> str:
        return f"; it cannot leap here, because {self.pilot.reason}" if self.pilot.reason else ""

    def evaluate(self, values: Sequence[Value]) -> Proved:
        return self.here.evaluate(values)

    def meets(self, watch: Watch) -> bool:
        return self.here.meets(watch) if self.scan is None else self.scan.look_at(self.here)

    def advance(self, stop: int, watch: Watch | None = None) -> bool:
        with self.arithmetic.active():
            stretch = self._exact_block(stop, watch)
            stretch = stretch or self._leap(stop, watch) or self._block(stop, watch)
            if stretch is None:
                return False
            if not (
                stretch.end.is_exact or _is_within(stretch.end.balls, self.precision.tolerance)
            ):
                raise AccuracyLost("the error bound outgrows the digits asked for")
        if watch is not None and self.scan is not None:
            self.scan.include(stretch)
        if stretch.end.flight is None or stretch.end.t == self.t:
            self.stepped += stretch.end.t - self.t
            self._move_to(stretch.end, stretch.samples)
        else:
            if self.record is not None:
                sample_leap(stretch, self.sampled, self.record, max(stop, self.precision.horizon))
            self.here = stretch.end
        return stretch.is_met

    def _propose(self, hint: Hint, watch: Watch | None) -> Stretch:
        return self.here.advance(hint, watch, self._wanted)

    def _leap(self, stop: int, watch: Watch | None) -> Stretch | None:
        flight = self.here.flight
        if flight is None or self.t == flight.tube.end:
            flight = self.pilot.launch(self.here, stop)
            self.effort += self.pilot.take_effort()
            if flight is None:
                return None
            self.here = self.here.along(flight, self.t)
        return self._propose(
            replace(flight.hint, rounds=min(stop, flight.tube.end) - self.t), watch
        )

    def _exact_block(self, stop: int, watch: Watch | None) -> Stretch | None:
        precision = self.precision
        if not (precision.exact and self.here.is_exact):
            return None
        program = self.system.round_program(self._wanted, stepping.watched(watch))
        height = max((number.height_bits() for number in self.here.numbers), default=0)
        # Sizes may stay small for ever, and only balls can leap.
        must_leap = self.can_leap and self.t > 16 * precision.bits and stop > 1000 * self.t
        if must_leap or height > 4 * precision.bits or not program.is_rational:
            return None
        # Sizes may double in each round, so long blocks are only for sizes that stay small.
        return self._propose(Exact(min(stop - self.t, 1 + self.t // 64, self.longest_block)), watch)

    def _block(self, stop: int, watch: Watch | None) -> Stretch | None:
        """Return the next stretch, or None after changing the plan for another try."""
        count = min(self.block, stop - self.t, self.pilot.rounds_to_wait(self.t))
        try:
            stretch = None if self.here.error else self._plain_block(count, watch)
            return stretch or self._tracked_block(min(count, self.block), watch)
        except Undecided:
            # Shorter blocks find the round at fault, and all the bits may then decide it.
            if count == 1 and self.needs_all_bits:
                if self.t < self._plain_until:
                    raise
                self._stay_plain(count)
            self.block, self.needs_all_bits = max(1, count // 2), count == 1 or self.needs_all_bits
            return None

    def _plain_block(self, count: int, watch: Watch | None) -> Stretch | None:
        """Play in plain balls, unless they would grow past their allowance."""
        size, precision = self.system.dimension, self.precision
        always = self.t < self._plain_until or not 0 < size <= MAX_TRACKED
        before = precision.bits_lost(self.here.balls[:size])
        if always or before + self._loss_rate * count <= precision.plain_allowance:
            stretch = self._propose(Plain(count), watch)
            after = precision.bits_lost(stretch.end.balls[:size])
            self._loss_rate = max(0, after - max(before, 0)) / count
            if always or after <= precision.plain_allowance:
                self.block = min(2 * self.block, self.longest_block)
                return stretch
        if self._loss_rate * count > _BITS_LOST.high:
            self.block = max(_SHORTEST_TRACKED, int(_BITS_LOST.low / self._loss_rate))
        return None

    def _tracked_block(self, count: int, watch: Watch | None) -> Stretch | None:
        if self.t < self._plain_until:
            return self._propose(Plain(count), watch)
        precision = self.precision
        has_all_bits = self.needs_all_bits or watch is not None
        hint = Tracked(count, precision.bits if has_all_bits else precision.slope_bits)
        stretch = self._propose(hint, watch)
        if stretch.end is self.here:
            return stretch
        error = stretch.end.error
        assert error is not None
        lost, is_sharp = self._rounding_lost(error), error.blur < _BLUR.refused
        if count > _SHORTEST_TRACKED and not (is_sharp and lost < _BITS_LOST.refused):
            self.block = max(count // 4, _SHORTEST_TRACKED)
            return None
        if not is_sharp:
            # The box straddles a kink. More bits may clear it, and else Jacobians do not help.
            if has_all_bits:
                self._stay_plain(count)
            self.needs_all_bits = True
            return None
        if error.blur > _BLUR.high or lost > _BITS_LOST.high:
            self.block = min(max(2 * count // 3, _SHORTEST_TRACKED), self.longest_block)
        elif error.blur < _BLUR.low and lost < _BITS_LOST.low:
            self.block = min(3 * self.block // 2 + 1, self.longest_block)
        self._plain_rounds = 0
        return stretch

    def _rounding_lost(self, error: ErrorEllipsoid) -> int:
        return error.spill + self.precision.bits - self.precision.size

    def _stay_plain(self, count: int) -> None:
        """Use plain balls for a while, twice as long as the last time."""
        self._plain_rounds = 2 * self._plain_rounds + count
        self._plain_until = self.t + self._plain_rounds


def _is_within(balls: Sequence[arb], radius: arb) -> bool:
    return all(ball.rad() <= radius and ball.is_finite() for ball in balls)
