"""One attempt's working precision, and what its walkers share."""

import math
from collections.abc import Sequence

from flint import arb

from precise_dynamics.base.numbers.balls import binary_exponent
from precise_dynamics.engine.checker import Checker
from precise_dynamics.engine.programs.system import System

_SHORT_BITS, _SMALL = 256, 64
# Measured: the entries of a Jacobian that cost as much as one operation on short balls.
_FLOATS_PER_BALL = 120
# The attempts that find the precision add about this factor.
_RESTARTS = 1.5


def first_guard(target: int, size: int) -> int:
    """Return guard bits that suit most runs: errors usually grow like the square of the time."""
    return 40 + 2 * size + _plain_bits(target)


class Precision:
    """Results need `target` bits, and the walkers work with `guard` more.

    `size` is about the bits before the point of a sum over the whole run.
    """

    def __init__(
        self,
        system: System,
        target: int,
        guard: int,
        horizon: int,
        size: int,
        *,
        exact: bool,
        leaps: bool,
        tied_until: int = 0,
        ceiling: float = math.inf,
        shears: bool = False,
    ) -> None:
        self.target, self.guard, self.horizon, self.size = target, guard, horizon, size
        self.bits = target + guard
        self.checker = Checker(system, self.bits)
        self.tolerance = arb((1, -target))
        self.exact, self.leaps, self.dimension = exact, leaps, system.dimension
        self.exact_bits = 4 * self.bits if exact else _SHORT_BITS * (self.dimension <= _SMALL)
        """How long rationals may get. With `exact`, a tie needs them; else they must be cheap."""
        self.ceiling = ceiling
        """The most guard bits that a later attempt may have."""
        self.tied_until = tied_until
        """The round up to which exact relations are followed, at least."""
        self.first_kink: int | None = None
        """The first round in which a box straddled a kink, with all the bits."""
        self.shears = shears
        """Whether to keep the error in a parallelepiped, as many slow cycles need."""
        self.plain_allowance = min(_plain_bits(target), guard // 2) - size // 2
        """The `bits_lost` up to which plain balls are used."""
        self.leap_accuracy = max(self.bits - size - _plain_bits(target) - 16, self.bits // 2)
        """The bits to which a leap's curve is fitted."""
        self.rest_bits = target + guard // 8
        """A run has converged once its motion is below so many bits."""
        self.slope_bits = min(self.bits, 160 + size)
        """Enough for slopes, which end up in float64."""

    def prefers_more_bits(self, loss_rate: float) -> bool:
        """Whether plain balls that lose so many bits a round cost less than a large Jacobian."""
        lost = loss_rate * min(self.horizon, 10**18)
        if self.dimension <= _SMALL or 2 * lost > self.ceiling:
            return False
        tracked = (
            _cost(self.bits) + 1.5 * _cost(self.slope_bits) + self.dimension / _FLOATS_PER_BALL
        )
        return _RESTARTS * _cost(self.target + lost) < tracked

    def bits_lost(self, balls: Sequence[arb]) -> float:
        """Return how many bits wider the balls are than the rounding of a sum over the run."""
        if not all(map(arb.is_finite, balls)):
            return math.inf
        return binary_exponent(max(map(arb.rad, balls), default=arb(0))) + self.bits - self.size


def _cost(bits: float) -> float:
    """Return the time of an operation on balls, in units of one on short balls."""
    return float(1 + (bits / 2000) ** 1.5)


def _plain_bits(target: int) -> int:
    """Return the bits that plain balls may waste: cheaper, in short runs, than Jacobians."""
    return 48 + target // 64
