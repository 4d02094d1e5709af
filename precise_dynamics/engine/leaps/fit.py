"""Fits a polynomial to a few rounds, and bounds how far it is from obeying the dynamics.

The defect d(t) = g(P(t)) − P(t + 1) is zero at t = −k, …, −1. If it is analytic and at most M
on |t| ≤ R, then by Schwarz's lemma it is at most M·((N + k)/R)^k on [0, N].
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from flint import acb, arb

from precise_dynamics.arithmetics.complex_balls import ComplexBalls, is_analytic
from precise_dynamics.checker.balls import RealBalls
from precise_dynamics.engine.dynamics import Dynamics
from precise_dynamics.engine.leaps.curve import Curve
from precise_dynamics.engine.leaps.regime import Regime, Roles, roles_at, weights_of
from precise_dynamics.errors import Undecided
from precise_dynamics.numbers.balls import binary_exponent
from precise_dynamics.programs.program import Program

MAX_ACCURACY = 1600
"""Past this many bits, a leap costs as much as hundreds of thousands of rounds."""
# From this accuracy on, a lower degree saves more time than a shorter leap costs.
_COSTLY_ACCURACY = 400
_SHRINK = 0.8


@dataclass(frozen=True)
class Fit:
    """The curve's t = 0 lies `lead` rounds after the state that it was fitted from."""

    curve: Curve
    regime: Regime
    lead: int
    length: int
    radius: int
    defect: list[arb]
    allowed: arb | None = None
    """If a later fit may be better, the largest error at which this one is worth having."""


class LeapFitter:
    def __init__(self, dynamics: Dynamics, balls: RealBalls, accuracy: int, rest: int) -> None:
        """Defects are kept to `accuracy` bits. A run's last leap, at rest, needs only `rest`."""
        self._rest_slack = max(0, accuracy - rest)
        self.rest_error = arb((1, -rest))
        self.dynamics, self.balls, self.accuracy = dynamics, balls, accuracy
        self.tolerance = arb((1, -accuracy))
        # Each degree gains this many bits, so a leap is 2^-this of the radius of its disc.
        self._gain = 3 if accuracy < _COSTLY_ACCURACY else 4
        self.degree = accuracy // self._gain + 2
        self.complex_balls = ComplexBalls(balls.bits)
        step = Program(dynamics.driving, [dynamics.next_driving])
        self._weights = Program(dynamics.driving, [weights_of(step)])
        self._solves = any(value.op == "invert" for value in step.nodes)
        self._regimes: dict[Roles, Regime] = {}
        self._orbit_balls: dict[int, RealBalls] = {}

    @staticmethod
    def suits(dynamics: Dynamics, accuracy: int) -> bool:
        """Whether a round is analytic but for its clips, and a leap has nothing else to sum."""
        step = Program(dynamics.driving, [dynamics.next_driving])
        return (
            accuracy <= MAX_ACCURACY
            and 0 < len(dynamics.driving) == len(dynamics.state)
            and all(value.size is None for value in dynamics.driving)
            and all(value.op == "clip" or is_analytic(value) for value in step.nodes)
        )

    def cost(self, radius: int) -> int:
        """Estimate the time of one leap, in plain rounds."""
        bits = self._orbit_bits(radius)
        per_round = (1 + (bits / 900) ** 1.6) / (1 + (self.balls.bits / 900) ** 1.6)
        return int(2 * self.degree * per_round + (0 if self._solves else 500 + self.degree**2 / 8))

    def motion(self, state: Sequence[arb]) -> list[arb]:
        """Bound the defect of a curve that stays at the state's midpoint."""
        centre = [ball.mid() for ball in state]
        (images,) = self.balls.compile(self._regime(state).step)(centre)
        return [(image - value).abs_upper() for image, value in zip(images, centre, strict=True)]

    def at_rest(self, state: Sequence[arb], motion: list[arb], length: int) -> Fit | None:
        """Fit that constant, if the run has converged."""
        centre = [ball.mid() for ball in state]
        excess = self._excess_bits(centre, motion)
        if excess > self._rest_slack:
            return None
        curve = Curve([centre], self.balls.bits, self.balls.bits)
        allowed = self.rest_error if excess > 0 else None
        return Fit(curve, self._regime(state), 0, length, 1, motion, allowed)

    def in_motion(self, state: Sequence[arb], radius: int, shortest: int) -> Fit | None:
        """Fit a polynomial, on the disc within this radius that gives the longest leap."""
        regime, degree = self._regime(state), self.degree
        curve = self.curve(state, regime, radius)
        best: tuple[int, int, list[arb]] | None = None
        while radius > (shortest if best is None else best[0]) << self._gain:
            if (bounds := self.defect_bounds(curve.on_disc(radius + 1), regime)) is not None:
                ratio = 2.0 ** min(-1, -self._excess_bits(curve.origin, bounds) / degree)
                length = _scaled(radius, ratio) - degree
                if length > (shortest if best is None else best[0]):
                    best = length, radius, bounds
            radius = _scaled(radius, _SHRINK)
        if best is None:
            return None
        length, radius, bounds = best
        factor = (arb(length + degree) / radius) ** degree
        return Fit(curve, regime, 2 * degree, length, radius, [m * factor for m in bounds])

    def _regime(self, state: Sequence[arb]) -> Regime:
        (weights,) = self.balls.compile(self._weights)([ball.mid() for ball in state])
        roles = roles_at(weights, self.tolerance)
        if roles not in self._regimes:
            self._regimes[roles] = Regime(self.dynamics, self._weights.groups[0], roles)
        return self._regimes[roles]

    def _orbit_bits(self, radius: int) -> int:
        """Extrapolating k values to a distance R magnifies their errors by about (2eR/k)^k."""
        gain = max(0.0, math.log2(radius) + math.log2(2 * math.e / self.degree))
        return (self.balls.bits + int(self.degree * gain)) // 128 * 128 + 128

    def curve(self, state: Sequence[arb], regime: Regime, radius: int) -> Curve:
        """Follow the midpoint's orbit. Its first half damps the fast mode that optimism adds."""
        bits = self._orbit_bits(radius)
        if bits not in self._orbit_balls:
            self._orbit_balls[bits] = RealBalls(bits)
        balls, orbit = self._orbit_balls[bits], [[ball.mid() for ball in state]]
        step = balls.compile(regime.step)
        with balls.active():
            for _ in range(2 * self.degree):
                orbit.append(step(orbit[-1])[0])
        return Curve(orbit[self.degree :], bits, self.balls.bits)

    def defect_bounds(self, boxes: list[acb], regime: Regime) -> list[arb] | None:
        """Return M for any curve that stays in the boxes, if the map is proved analytic there."""
        try:
            (images,) = self.complex_balls.compile(regime.step)(boxes)
        except Undecided:
            return None
        defects = [image - box for image, box in zip(images, boxes, strict=True)]
        return [d.abs_upper() for d in defects] if all(d.is_finite() for d in defects) else None

    def _excess_bits(self, state: list[arb], bounds: list[arb]) -> int:
        """Return the bits by which M exceeds a rounding error of the state."""
        pairs = zip(bounds, state, strict=True)
        excess = max(binary_exponent(bound / (1 + abs(value))) for bound, value in pairs)
        return min(excess + self.accuracy, 2**20)


def _scaled(count: int, factor: float) -> int:
    """Multiply a count that may be beyond float64's range."""
    numerator, denominator = factor.as_integer_ratio()
    return count * numerator // denominator
