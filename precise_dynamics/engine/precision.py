"""One attempt's working precision, and what its walkers share."""

import math
from collections.abc import Sequence
from functools import cached_property

from flint import arb

from precise_dynamics.checker.balls import RealBalls
from precise_dynamics.checker.rationals import Rationals
from precise_dynamics.engine.dynamics import Dynamics
from precise_dynamics.engine.leaps import LeapFitter
from precise_dynamics.engine.tangents import Tangents
from precise_dynamics.learners.mirror import RegularizedRule
from precise_dynamics.learners.step_sizes import nominal_eta
from precise_dynamics.numbers.balls import binary_exponent

# Rounding a ball's midpoint to the digits asked for must leave it within one unit.
SPARE_BITS = 8


def size_bits(dynamics: Dynamics) -> int:
    """Return the bits that losses take up before the point, and that huge steps or β ≈ 1 cost."""
    costs = [
        rule.regularizer.lost_bits + (int(nominal_eta(rule) or 0) >> 8).bit_length()
        for rule in dynamics.setup.rules
        if isinstance(rule, RegularizedRule)
    ]
    return int(dynamics.largest_loss).bit_length() + max(costs, default=0)


def first_guard(dynamics: Dynamics, target: int, horizon: int) -> int:
    """Return guard bits that suit most runs: errors usually grow like the square of the time."""
    return 40 + 2 * (horizon.bit_length() + size_bits(dynamics)) + _plain_bits(target)


def shadow_guard(dynamics: Dynamics, target: int, horizon: int) -> int:
    """Return guard bits for a shadow, which needs the error's square to be negligible."""
    size = horizon.bit_length() + size_bits(dynamics)
    needed = 2 * (_plain_bits(target) + 2 * size) + size + 24 - target
    return max(needed, first_guard(dynamics, target, horizon) + 32)


class Precision:
    """Results need `target` bits, and the walkers work with `guard` more."""

    def __init__(
        self, dynamics: Dynamics, target: int, guard: int, horizon: int, *, exact: bool, leaps: bool
    ) -> None:
        self.dynamics, self.target, self.guard, self.horizon = dynamics, target, guard, horizon
        self.bits = target + guard
        self.balls, self.rationals = RealBalls(self.bits), Rationals()
        self.tolerance = arb((1, -target))
        self.starts_exact = exact and all(
            map(self.rationals.can_run, (dynamics.start, dynamics.step(record=True, watch=None)))
        )
        usual = first_guard(dynamics, target, horizon)
        self.shadows = usual < guard <= shadow_guard(dynamics, target, horizon)
        """A shadow is too slow to try first, and a run that needs more bits is truly chaotic."""
        self._leaps = leaps
        self._size = horizon.bit_length() + size_bits(dynamics)
        self._plain = min(_plain_bits(target), guard // 2)
        self.plain_allowance = self._plain - self._size // 2
        """The `bits_lost` up to which plain balls are used."""

    def bits_lost(self, state: Sequence[arb]) -> float:
        """Return how many bits wider the state is than the rounding of a sum over the whole run."""
        if not all(map(arb.is_finite, state)):
            return math.inf
        return binary_exponent(max(map(arb.rad, state), default=arb(0))) + self.bits - self._size

    @cached_property
    def rough_balls(self) -> RealBalls:
        """Enough for slopes, which end up in float64."""
        return RealBalls(min(self.bits, 160 + self._size))

    @cached_property
    def tangents(self) -> Tangents:
        return Tangents(self.dynamics)

    @cached_property
    def leap_fitter(self) -> LeapFitter | None:
        accuracy = self.bits - self._plain
        if self._leaps and LeapFitter.suits(self.dynamics, accuracy):
            return LeapFitter(self.dynamics, self.balls, accuracy, self.target + self.guard // 8)
        return None


def _plain_bits(target: int) -> int:
    """Return the bits that plain balls may waste: cheaper, in short runs, than Jacobians."""
    return 48 + target // 64
