"""Finds polynomials P with P(τ + h) ≈ step(P(τ)), where h is one round. Nothing here is proved.

Each sweep runs the step on P's power series and finds a better P. The degree grows as it goes.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from flint import arb, arb_poly, ctx

from precise_dynamics.base.immutable import cached_property
from precise_dynamics.engine.guesses.curves_series import (
    UNIT,
    Series,
    terms,
)
from precise_dynamics.engine.guesses.curves_sweep import Sweep, parts_of
from precise_dynamics.engine.programs.program import Program

_FIRST_TERMS, _MANY_TERMS = 5, 128
# Sweeps are given up after this many that bring no gain.
_PATIENCE = 5
_CLOSE_BITS = 4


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
    """How much too long it is to follow a weight that it left out, though that starts to count."""
    effort: int
    """The coefficients of all sweeps together."""

    @cached_property
    def scales(self) -> list[arb]:
        return list(map(_scale, self.polynomials))


def _scale(polynomial: arb_poly) -> arb:
    """The size that accuracy is relative to. A drift is left out: scores may share a large one."""
    return (1 + polynomial.right_shift(2)(UNIT).abs_upper()).mid()


def bits_of(ball: arb) -> float:
    """Return about log₂|ball|, within bounds that suit floats."""
    if not ball.is_finite():
        return 1e9
    mantissa, exponent = ball.abs_upper().man_exp()
    return max(-1e9, min(1e9, int(exponent))) + math.log2(int(mantissa)) if mantissa else -1e9


class CurveGuesser:
    def __init__(self, step: Program, balls: Any) -> None:
        self.series = Series(balls)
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

    def sides(
        self, centre: list[arb], sides: list[list[arb]], length: int, degree: int, accuracy: int
    ) -> tuple[list[list[arb_poly]], int]:
        """Return how the curve moves with each side of its start, and the terms that this needs."""
        curve = self.curve(centre, length, degree, accuracy)
        moves = []
        for side in sides:
            moved = curve
            if max(map(bits_of, side)) > -accuracy - 8:
                start = [(value + step).mid() for value, step in zip(centre, side, strict=True)]
                moved = self._fit(start, length, degree, accuracy)
            moves.append([q - p for p, q in zip(curve.polynomials, moved.polynomials, strict=True)])
        return moves, curve.terms

    def _fit(self, start: list[arb], length: int, degree: int, accuracy: int) -> Curve:
        curve, bits, effort = [arb_poly([value]) for value in start], ctx.prec, 0
        self.series.reach = (degree + 1) // 3
        with terms(1):
            sweep = Sweep(self.series, self._parts, start, length)
        # A box cannot tell that a defect lies in a fast direction, so it adds each one up.
        extra = 0 if sweep.is_aligned else length.bit_length()
        growth = _Growth(degree + 1, accuracy + extra)
        while True:
            spare = max(0, growth.accuracy - growth.wanted - 32)
            with terms(growth.count), self.series.precision(bits - spare):
                self.series.dropped.clear()
                better = sweep(curve)
                change, tail = _progress(curve, better, growth.count, growth.accuracy)
                fast = bits_of(sweep.fast_change / min(map(_scale, better))) + growth.accuracy
            curve, effort = better, effort + growth.count
            if not growth.goes_on(max(change - extra, fast), tail, is_precise=not spare):
                break
        faintest = -math.log(2) * (accuracy + length.bit_length())
        counting = [bits_of(excess) for first, excess in self.series.dropped if first > faintest]
        return Curve(
            polynomials=curve,
            terms=growth.count + 1,
            is_slow=sweep.is_slow,
            accuracy=growth.accuracy,
            missing_bits=max(growth.error, tail),
            bits_per_term=growth.per_term,
            overreach_bits=min(max(counting, default=0), 1000),
            effort=effort,
        )


class _Growth:
    """Chooses how many terms the next sweep gets, and when to stop.

    Sizes are in bits above the tolerance: of a sweep's change, and of the last coefficients.
    """

    def __init__(self, full: int, accuracy: int) -> None:
        self.full, self.accuracy, self.count = full, accuracy, min(_FIRST_TERMS, full)
        self.wanted = accuracy
        """The accuracy that the next sweep might reach."""
        self.error = self.per_term = 0.0
        self._changes: list[float] = []
        self._tail, self._gain, self._was_limited = -math.inf, 16.0, False

    def goes_on(self, change: float, tail: float, *, is_precise: bool) -> bool:
        accuracy, changes, count, full = self.accuracy, self._changes, self.count, self.full
        gain = max(0, changes[-1] - change) if changes else 0
        changes.append(change)
        self.error = change - 0.75 * min(gain, 24)
        self.per_term = max(accuracy - tail, 1) / max(count - 2, 1)
        is_settled = self.error < max(tail, 0) + _CLOSE_BITS
        is_done = is_settled and is_precise and (tail <= 0 or count == full)
        is_stuck = len(changes) > _PATIENCE and change > changes[-1 - _PATIENCE] - 2
        # The last sweep got as far as its terms allowed, so more terms would have helped.
        is_limited = is_settled or change < self._tail + _CLOSE_BITS
        is_hopeless = is_limited and count >= 16 and self.per_term * full < 0.75 * accuracy
        if is_done or is_stuck or is_hopeless or change > 1e8 or len(changes) > 2 * full + 20:
            return False
        # The change shows the error before this sweep, so the next one gains twice on it.
        self._gain = max(gain, 0.8 * self._gain)
        wanted = max(0, accuracy - max(change - self._gain, tail)) + self._gain + 10
        if is_settled or (is_limited and self._was_limited and full > _MANY_TERMS):
            wanted = max(wanted, 2.5 * (accuracy - tail))
        self._tail, self._was_limited = tail, is_limited
        needed = int(min(accuracy, wanted) / self.per_term) + 3
        self.count = min(full, max(count + 2 * (is_settled and tail > 0), min(3 * count, needed)))
        self.wanted = int(min(accuracy, 1.25 * self.count * self.per_term))
        return True


def _progress(
    old: list[arb_poly], new: list[arb_poly], count: int, accuracy: int
) -> tuple[float, float]:
    """Return by how many bits the change, and the last coefficients, exceed the tolerance."""
    change = tail = arb(0)
    for before, after in zip(old, new, strict=True):
        scale = _scale(after)
        change = change.max((after - before)(UNIT).abs_upper() / scale)
        tail = tail.max(after.right_shift(max(count - 2, 2))(UNIT).abs_upper() / scale)
    return max(bits_of(change), -2 * accuracy) + accuracy, max(
        bits_of(tail), -1e4 - accuracy
    ) + accuracy
