"""One attempt's working precision, and what its walkers share."""

import math
from collections.abc import Sequence

from flint import arb

from precise_dynamics.checker import Checker
from precise_dynamics.numbers.balls import binary_exponent
from precise_dynamics.programs.system import System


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
    ) -> None:
        self.target, self.guard, self.horizon, self.size = target, guard, horizon, size
        self.bits = target + guard
        self.checker = Checker(system, self.bits)
        self.tolerance = arb((1, -target))
        self.exact, self.leaps = exact, leaps
        """Whether to play in rationals for as long as they are short, and whether to try leaps."""
        self.plain_allowance = min(_plain_bits(target), guard // 2) - size // 2
        """The `bits_lost` up to which plain balls are used."""
        self.leap_accuracy = max(self.bits - size - _plain_bits(target) - 16, self.bits // 2)
        """The bits to which a leap's curve is fitted."""
        self.rest_bits = target + guard // 8
        """A run has converged once its motion is below so many bits."""
        self.slope_bits = min(self.bits, 160 + size)
        """Enough for slopes, which end up in float64."""

    def bits_lost(self, balls: Sequence[arb]) -> float:
        """Return how many bits wider the balls are than the rounding of a sum over the run."""
        if not all(map(arb.is_finite, balls)):
            return math.inf
        return binary_exponent(max(map(arb.rad, balls), default=arb(0))) + self.bits - self.size


def _plain_bits(target: int) -> int:
    """Return the bits that plain balls may waste: cheaper, in short runs, than Jacobians."""
    return 48 + target // 64
