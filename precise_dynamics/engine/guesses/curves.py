"""Fits polynomials P with P(τ + h) ≈ step(P(τ)), where h is one round, by Picard iteration.

Each sweep runs the step on P's power series and finds a better P. Early sweeps gain only a few
bits, so they get few terms and a low precision.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from flint import arb, arb_poly, ctx

from precise_dynamics.base.immutable import cached_property
from precise_dynamics.base.numbers.balls import magnitude, series_terms
from precise_dynamics.engine.guesses.picard import PicardSweep, parts_of
from precise_dynamics.engine.guesses.series import TERMS_PER_UNIT, SeriesArithmetic
from precise_dynamics.engine.programs.arithmetic import Arithmetic
from precise_dynamics.engine.programs.program import Program

# Stored certificates hold no curves, so a change to these constants must leave them verifying.
# A sweep's precision exceeds the accuracy that it might reach by this, to cover its rounding.
_GUARD_BITS = 32
# A change within so many bits of the truncation error is as small as these terms allow.
_CLOSE_BITS = 4
# A side of a parallelepiped that is this far below the accuracy does not move the curve.
_NEGLIGIBLE_BITS = 8
# The iteration is stuck if so many sweeps gain fewer bits than this.
_PATIENCE, _LEAST_GAIN = 5, 2
# A sweep gains at least one order. So it is also stuck after two for each term, and these.
_SPARE_SWEEPS = 20
# From so many terms on, their decay predicts the full degree's accuracy. This share is needed.
_TELLING_TERMS, _HOPEFUL_SHARE = 16, 0.75
# The error left is taken to be the last change, less this share of its gain, up to so many bits.
_TRUSTED_SHARE, _MOST_TRUSTED_GAIN = 0.75, 24
# A sweep's gain in bits is first expected to be this, and a good one is forgotten at this rate.
_FIRST_GAIN, _GAIN_MEMORY = 16.0, 0.8
# Too few terms or bits waste a whole sweep, so both are chosen with a margin.
_FIRST_TERMS, _SPARE_TERMS, _SPARE_GAIN, _SPARE_FACTOR = 5, 3, 10, 1.25
# Where terms are what limits the accuracy, the aim jumps by this factor, and the terms by at most
# this one. With many terms it jumps before the sweeps have settled, since each is costly.
_JUMP, _MOST_GROWTH, _MANY_TERMS = 2.5, 3, 128
HUGE_BITS = 1e9
"""Stands for the logarithm of infinity, and its negative for that of 0."""
MOST_FLOAT_BITS = 1000
"""2^this is still a float."""
# A tail this far below the tolerance counts as zero.
_FAINTEST_BITS = 1e4


@dataclass(frozen=True)
class Curve:
    polynomials: list[arb_poly]
    terms: int
    """How many coefficients the step's own values need along it."""
    is_slow: list[bool]
    """Whether each number of the state adds up its errors from round to round."""
    accuracy: int
    missing_bits: float
    """By how much the accuracy was missed, if this is positive."""
    bits_per_term: float
    """How quickly the coefficients fall."""
    overreach_bits: float
    """log₂ of the factor by which it is too long to follow a weight that is not negligible."""
    effort: int
    """The terms of all sweeps together."""

    @cached_property
    def scales(self) -> list[arb]:
        return list(map(_scale, self.polynomials))


def _scale(polynomial: arb_poly) -> arb:
    """Accuracy is relative to this. It omits the linear part: scores may share a large drift."""
    return (1 + magnitude(polynomial.right_shift(2))).mid()


def bits_of(ball: arb) -> float:
    """Return about log₂|ball|, within bounds that suit floats."""
    if not ball.is_finite():
        return HUGE_BITS
    mantissa, exponent = ball.abs_upper().man_exp()
    bounded = max(-HUGE_BITS, min(HUGE_BITS, int(exponent)))
    return bounded + math.log2(int(mantissa)) if mantissa else -HUGE_BITS


class CurveFitter:
    def __init__(self, step: Program, balls: Arithmetic) -> None:
        self.step, self.series = step, SeriesArithmetic(balls)
        self._parts = [(self.series.compile(part), places) for part, places in parts_of(step)]
        self._last: tuple[object, Curve] | None = None

    def curve(self, state: Sequence[arb], length: int, degree: int, accuracy: int) -> Curve:
        """Fit the rounds from this state's midpoint on, to `accuracy` bits of each number's size.

        The last answer is kept, since the search asks first and the checker then asks again.
        """
        start = [ball.mid() for ball in state]
        key = start, length, degree, accuracy
        if self._last is None or self._last[0] != key:
            self._last = key, self._fit(*key)
        return self._last[1]

    def polynomials(
        self, state: Sequence[arb], length: int, degree: int, accuracy: int
    ) -> tuple[list[arb_poly], int]:
        curve = self.curve(state, length, degree, accuracy)
        return curve.polynomials, curve.terms

    def variations(
        self,
        centre: Sequence[arb],
        sides: Sequence[Sequence[arb]],
        length: int,
        degree: int,
        accuracy: int,
    ) -> tuple[list[list[arb_poly]], int]:
        """Return how the curve moves with each side of its start, and the terms that this needs."""
        curve = self.curve(centre, length, degree, accuracy)
        moves = []
        for side in sides:
            moved = curve
            if max(map(bits_of, side)) > -accuracy - _NEGLIGIBLE_BITS:
                start = [(value + step).mid() for value, step in zip(centre, side, strict=True)]
                moved = self._fit(start, length, degree, accuracy)
            moves.append([q - p for p, q in zip(curve.polynomials, moved.polynomials, strict=True)])
        return moves, curve.terms

    def _fit(self, start: list[arb], length: int, degree: int, accuracy: int) -> Curve:
        curve, bits, effort = [arb_poly([value]) for value in start], ctx.prec, 0
        self.series.widest_power = (degree + 1) // TERMS_PER_UNIT
        with series_terms(1):
            sweep = PicardSweep(self.series, self._parts, start, length)
        # The checker bounds each number's defect alone. Where directions are mixed, it must then
        # add every defect up over the rounds, so the fit needs that many more bits.
        extra = 0 if sweep.is_aligned else length.bit_length()
        control = _DegreeController(degree + 1, accuracy + extra)
        while True:
            spare = max(0, control.accuracy - control.wanted - _GUARD_BITS)
            with series_terms(control.count), self.series.precision(bits - spare):
                self.series.dropped.clear()
                better = sweep(curve)
                change, tail = _progress(curve, better, control.count, control.accuracy)
                fast = bits_of(sweep.fast_change / min(map(_scale, better))) + control.accuracy
            curve, effort = better, effort + control.count
            if not control.goes_on(max(change - extra, fast), tail, is_precise=not spare):
                break
        faintest = -math.log(2) * (accuracy + length.bit_length())
        counting = [bits_of(excess) for first, excess in self.series.dropped if first > faintest]
        return Curve(
            polynomials=curve,
            terms=control.count + 1,
            is_slow=sweep.is_slow,
            accuracy=control.accuracy,
            missing_bits=max(control.error, tail),
            bits_per_term=control.per_term,
            overreach_bits=min(max(counting, default=0), MOST_FLOAT_BITS),
            effort=effort,
        )


class _DegreeController:
    """Chooses how many terms the next sweep gets, and when to stop.

    A sweep's `change`, and the `tail` of its last two terms, are in bits above the tolerance.
    """

    def __init__(self, full: int, accuracy: int) -> None:
        self.full, self.accuracy, self.count = full, accuracy, min(_FIRST_TERMS, full)
        self.wanted = accuracy
        """The accuracy that the next sweep might reach."""
        self.error = self.per_term = 0.0
        self._changes: list[float] = []
        self._tail, self._gain, self._was_limited = -math.inf, _FIRST_GAIN, False

    def goes_on(self, change: float, tail: float, *, is_precise: bool) -> bool:
        accuracy, changes, count, full = self.accuracy, self._changes, self.count, self.full
        gain = max(0, changes[-1] - change) if changes else 0
        changes.append(change)
        self.error = change - _TRUSTED_SHARE * min(gain, _MOST_TRUSTED_GAIN)
        self.per_term = max(accuracy - tail, 1) / max(count - 2, 1)
        is_settled = self.error < max(tail, 0) + _CLOSE_BITS
        is_done = is_settled and is_precise and (tail <= 0 or count == full)
        is_stuck = len(changes) > _PATIENCE and change > changes[-1 - _PATIENCE] - _LEAST_GAIN
        is_stuck = is_stuck or change > HUGE_BITS / 10 or len(changes) > 2 * full + _SPARE_SWEEPS
        # The last sweep got as far as its terms allowed, so more terms would have helped.
        is_limited = is_settled or change < self._tail + _CLOSE_BITS
        is_hopeless = count >= _TELLING_TERMS and self.per_term * full < _HOPEFUL_SHARE * accuracy
        if is_done or is_stuck or (is_limited and is_hopeless):
            return False
        # The change is the error before this sweep, so the next result is two gains below it.
        self._gain = max(gain, _GAIN_MEMORY * self._gain)
        wanted = max(0, accuracy - max(change - self._gain, tail)) + self._gain + _SPARE_GAIN
        if is_settled or (is_limited and self._was_limited and full > _MANY_TERMS):
            wanted = max(wanted, _JUMP * (accuracy - tail))
        self._tail, self._was_limited = tail, is_limited
        needed = int(min(accuracy, wanted) / self.per_term) + _SPARE_TERMS
        least = count + 2 * (is_settled and tail > 0)
        self.count = min(full, max(least, min(_MOST_GROWTH * count, needed)))
        self.wanted = int(min(accuracy, _SPARE_FACTOR * self.count * self.per_term))
        return True


def _progress(
    old: list[arb_poly], new: list[arb_poly], count: int, accuracy: int
) -> tuple[float, float]:
    """Return by how many bits the change, and the last coefficients, exceed the tolerance."""
    change = tail = arb(0)
    for before, after in zip(old, new, strict=True):
        scale = _scale(after)
        change = change.max(magnitude(after - before) / scale)
        tail = tail.max(magnitude(after.right_shift(max(count - 2, 2))) / scale)
    tail_bits = max(bits_of(tail), -_FAINTEST_BITS - accuracy)
    return max(bits_of(change), -2 * accuracy) + accuracy, tail_bits + accuracy
