"""The walker whose state always encloses the true one.

It uses the cheapest method that holds the error: exact rationals where a tie needs them,
plain balls while their growth is small, then Jacobians; and leaps wherever they pay.
"""

from collections.abc import Sequence
from contextlib import suppress
from functools import cache, cached_property
from typing import NamedTuple

import numpy as np
from flint import arb, fmpq
from threadpoolctl import ThreadpoolController

from precise_dynamics.engine.dynamics import Watch
from precise_dynamics.engine.ellipsoid import ErrorEllipsoid
from precise_dynamics.engine.leaps import Leap, LeapSchedule, Shadow
from precise_dynamics.engine.precision import Precision
from precise_dynamics.engine.walker import Checkpoint, Played, Walker
from precise_dynamics.errors import Undecided
from precise_dynamics.programs.arithmetic import Number
from precise_dynamics.programs.program import Program

# Jacobians of more numbers than this cost more than extra precision does.
_MAX_TRACKED = 1200
_SHORTEST_TRACKED = 4
# A shadow that is this much wider than the box has met a lasting kink, and starts afresh.
_SHADOW_SLACK_BITS = 32


class _Band(NamedTuple):
    """The next block is longer below `low` and shorter above `high`; `refused` redoes this one."""

    low: float
    high: float
    refused: float


_BLUR = _Band(2.0**-32, 2.0**-25, 2.0**-16)
_BITS_LOST = _Band(24, 40, 56)


class ProvedWalker(Walker):
    def __init__(self, precision: Precision, checkpoint: Checkpoint | None = None) -> None:
        is_exact = precision.starts_exact if checkpoint is None else _is_exact(checkpoint.state)
        arithmetic = precision.rationals if is_exact else precision.balls
        super().__init__(precision.dynamics, arithmetic, checkpoint)
        self.precision, self.bits = precision, precision.bits
        self.block = min(16, self.longest_block)
        self.error: ErrorEllipsoid | None = None
        self.needs_all_bits = len(self.state) > self.dynamics.dimension
        self._loss_rate = 0.0
        """Bits a round, in the last plain block."""
        self._plain_until = self._plain_rounds = 0
        self.leap: Leap | None = checkpoint.leap if checkpoint else None
        self._shadow: Shadow | None = None
        self._shadow_effort = 0
        self.can_leap = precision.leap_fitter is not None

    @cached_property
    def schedule(self) -> LeapSchedule:
        return LeapSchedule(self.precision.leap_fitter, self.precision.horizon, self.t)

    @property
    def effort(self) -> int:
        """A shadow means many cycles, so a search that needs one may never end: its leaps count."""
        return self.stepped + self._shadow_effort

    def checkpoint(self) -> Checkpoint:
        return Checkpoint(self.t, self.state, self.leap)

    def evaluate(self, program: Program) -> list[Number]:
        balls = self.precision.balls
        with balls.active():
            if self.arithmetic is balls or self.precision.rationals.can_run(program):
                return super().evaluate(program)
            return balls.compile(program)(list(map(arb, self.state)))[0]

    def advance(self, stop: int, watch: Watch | None = None) -> bool:
        with self.precision.balls.active():
            if self.arithmetic is self.precision.rationals:
                return self._advance_exactly(stop, watch)
            if self.leap is not None and self.t == self.leap.end:
                self.leap = None
            if self.leap is None and self.can_leap:
                self.leap = self.schedule.leap_from(self.t, self.state, stop)
            if self.leap is not None:
                self.t, is_met = self.leap.cross(self.t, stop, watch, self.record)
                self.state, self.error = self.leap.enclose(self.t, self.t), None
                if self.t == self.leap.end and self.precision.shadows:
                    self._tighten(self.leap)
            else:
                is_met = self._advance_block(stop, watch)
            if not _is_within(self.state, self.precision.tolerance):
                self.is_accurate = False
                raise Undecided("the error bound outgrows the digits asked for")
            self.proved_to = self.t
            return is_met

    def stepping_ends(self, stop: int) -> int:
        return self.t if self.leap else self.schedule.stepping_ends(self.t, stop)

    def _tighten(self, leap: Leap) -> None:
        """At a leap's end, take the shadow's enclosure where it is narrower, or start a shadow."""
        if self._shadow is not None:
            curves = self.dynamics.dimension + 2
            self._shadow_effort += curves * self._shadow.fitter.cost(leap.fit.radius)
            with suppress(Undecided):
                found, lost = self._shadow.follow(leap), self.precision.bits_lost
                if lost(found) < lost(self.state) + _SHADOW_SLACK_BITS:
                    self.state = [
                        min(pair, key=arb.rad) for pair in zip(self.state, found, strict=True)
                    ]
                    return
        assert self.precision.leap_fitter is not None
        self._shadow = Shadow(self.precision.leap_fitter, self.t, self.state)

    def _advance_exactly(self, stop: int, watch: Watch | None) -> bool:
        step = self.dynamics.step(record=False, watch=watch)
        height = max((number.height_bits() for number in self.state), default=0)
        # Sizes may stay small for ever, and only balls can leap.
        must_leap = self.can_leap and self.t > 16 * self.bits and stop > 1000 * self.t
        if must_leap or height > 4 * self.bits or not self.precision.rationals.can_run(step):
            self.arithmetic, self.state = self.precision.balls, list(map(arb, self.state))
            return False
        # Sizes may double in each round, so long blocks are only for sizes that stay small.
        count = min(stop - self.t, 1 + self.t // 64, self.longest_block)
        played = self._play(self.arithmetic, self.state, count, watch, self.record is not None)
        return self._accept(played)

    def _advance_block(self, stop: int, watch: Watch | None) -> bool:
        origin = self.schedule.next_origin if self.can_leap else None
        count = min(self.block if origin is None else origin - self.t, stop - self.t)
        try:
            played = None
            if self.error is None or origin is not None:
                played = self._plain_block(count, watch, always=origin is not None)
            if played is None:
                count = min(count, self.block)
                played = self._tracked_block(count, watch)
            # Shorter blocks find the round at fault. An ellipsoid has moved on already.
            if played and self.error is None and not all(map(arb.is_finite, played.state)):
                raise Undecided("the rule may be undefined, as 1/0 and log(0) are")
        except Undecided:
            if count == 1 and self.needs_all_bits:
                raise
            self.block, self.needs_all_bits = max(1, count // 2), count == 1 or self.needs_all_bits
            self.schedule.give_up(self.t)
            return False
        return played is not None and self._accept(played)

    def _plain_block(self, count: int, watch: Watch | None, *, always: bool) -> Played | None:
        """Play in plain balls, unless they would grow past their allowance."""
        dimension, precision = self.dynamics.dimension, self.precision
        always = always or self.t < self._plain_until or not 0 < dimension <= _MAX_TRACKED
        before = precision.bits_lost(self.state[:dimension])
        if always or before + self._loss_rate * count <= precision.plain_allowance:
            played = self._play(self.arithmetic, self.state, count, watch, self.record is not None)
            after = precision.bits_lost(played.state[:dimension])
            self._loss_rate = max(0, after - max(before, 0)) / count
            if always or after <= precision.plain_allowance:
                self.block, self.error = min(2 * self.block, self.longest_block), None
                return played
        self.error = ErrorEllipsoid(self.state[:dimension], precision.bits)
        if self._loss_rate * count > _BITS_LOST.high:
            self.block = max(_SHORTEST_TRACKED, int(_BITS_LOST.low / self._loss_rate))
        return None

    def _tracked_block(self, count: int, watch: Watch | None) -> Played | None:
        """Play from the whole error set for the slopes, and from its centre for the new centre."""
        assert self.error is not None
        tangents, dimension = self.precision.tangents, self.dynamics.dimension
        record, is_full = self.record is not None, self.needs_all_bits or watch is not None
        arithmetic = self.arithmetic if is_full else self.precision.rough_balls
        with arithmetic.active():
            wide = self._play(
                arithmetic, self.state, count, watch, record and is_full, tangents.slopes
            )
        if wide.rounds == 0:
            return wide
        with np.errstate(all="ignore"), _thread_pools().limit(limits=1):
            jacobian = tangents.of_block(wide.extras, wide.rounds, self.error.box)
            blur, can_shorten = self.error.blur(jacobian), count > _SHORTEST_TRACKED
            is_sharp = blur < _BLUR.refused
            if is_sharp:
                start = [*self.error.centre, *self.state[dimension:]]
                narrow = self._play(
                    self.arithmetic, start, wide.rounds, None, record and not is_full
                )
                lost = self.precision.bits_lost(narrow.state[:dimension])
            if can_shorten and not (is_sharp and lost < _BITS_LOST.refused):
                self.block = max(count // 4, _SHORTEST_TRACKED)
                return None
            if not (is_sharp and self.error.advance(jacobian, narrow.state[:dimension])):
                return self._at_kink(wide if is_full else None)
        if blur > _BLUR.high or lost > _BITS_LOST.high:
            self.block = min(max(2 * count // 3, _SHORTEST_TRACKED), self.longest_block)
        elif blur < _BLUR.low and lost < _BITS_LOST.low:
            self.block = min(3 * self.block // 2 + 1, self.longest_block)
        played = wide if is_full else narrow
        played.state = [*self.error.balls(), *wide.state[dimension:]]
        self._plain_rounds = 0
        return played

    def _at_kink(self, with_all_bits: Played | None) -> Played | None:
        """Handle slopes too wide to help. More bits may clear the kink; else use plain balls."""
        if with_all_bits is None:
            self.needs_all_bits = True
        else:
            self._plain_rounds = 2 * self._plain_rounds + with_all_bits.rounds
            self.error, self._plain_until = None, self.t + self._plain_rounds
        return with_all_bits


@cache
def _thread_pools() -> ThreadpoolController:
    """BLAS's threads wait by spinning, which on a busy machine costs thirty times the product."""
    return ThreadpoolController()


def _is_exact(state: Sequence[Number]) -> bool:
    return any(isinstance(number, fmpq) for number in state)


def _is_within(state: Sequence[arb], radius: arb) -> bool:
    return all(ball.rad() <= radius and ball.is_finite() for ball in state)
