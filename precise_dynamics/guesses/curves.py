"""Finds polynomials P with P(τ + h) ≈ step(P(τ)), where h is one round. Nothing here is proved.

Each sweep runs the step on P's power series and solves for a better P: a slow direction of the
state adds up what the rounds give it, and a fast one follows. The degree grows with the accuracy.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any

from flint import arb, arb_mat, arb_poly, arb_series, ctx, fmpq

from precise_dynamics.errors import Undecided
from precise_dynamics.guesses.curves_series import (
    LEFT,
    UNIT,
    Series,
    centre,
    terms,
    through,
    to_polynomial,
)
from precise_dynamics.programs.program import Program

_FIRST_TERMS = 5
# Sweeps are given up after this many that bring no gain.
_PATIENCE = 5
# A direction is fast if it changes by this many times its size in half a leap.
_FAST = 6
_CLOSE_BITS = 4


@dataclass(frozen=True)
class Curve:
    polynomials: list[arb_poly]
    terms: int
    """How many coefficients the step's own values need along it."""
    is_slow: list[bool]
    """Whether each number of the state adds up its errors from round to round."""
    missing_bits: float
    """By how much the accuracy was missed, if this is positive."""
    bits_per_term: float
    """How quickly the coefficients fall."""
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


@lru_cache(maxsize=4096)
def _bernoulli(order: int) -> fmpq:
    return fmpq.bernoulli(order) / math.factorial(order)


def summed(term: arb_poly, rounds: int, spare_bits: int = 0) -> arb_poly:
    """Return S with S(τ + h) − S(τ) = term(τ) and h = 2/rounds, by the Euler–Maclaurin formula."""
    h, term = arb(2) / rounds, centre(term)
    total, derivative = term.integral() * (1 / h) - term * 0.5, term.derivative() * h
    negligible = total(UNIT).abs_upper() * arb((1, spare_bits - ctx.prec))
    for order in range(2, term.length() + 1, 2):
        part = derivative * arb(_bernoulli(order))
        if part(UNIT).abs_upper() < negligible:
            break
        total, derivative = total + part, derivative.derivative().derivative() * (h * h)
    return centre(total)


class CurveGuesser:
    def __init__(self, step: Program, balls: Any) -> None:
        self.series = Series(balls)
        self._step = self.series.compile(step)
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
        tape: list[Any] = []

        def step(curve: Sequence[arb_poly]) -> list[arb_poly]:
            images = self.series.taped(self._step, tape, list(map(arb_series, curve)))
            return list(map(to_polynomial, images))

        curve, full = [arb_poly([value]) for value in start], degree + 1
        self.series.reach = full // 3
        with terms(1):
            step(curve)
            sweep = _Sweep(step, start, length)
        count, bits, effort = min(_FIRST_TERMS, full), ctx.prec, 0
        history: list[float] = []
        wanted: float = accuracy
        while True:
            spare = max(0, accuracy - int(wanted) - 32) if history else 0
            with terms(count), self.series.precision(bits - spare):
                better = sweep(curve, bits - accuracy - 16)
                change, tail = _progress(curve, better, count, accuracy)
            curve, effort = better, effort + count
            history.append(change)
            per_term = max(accuracy - tail, 1) / max(count - 2, 1)
            is_settled = change < max(tail, 0) + _CLOSE_BITS
            is_stuck = len(history) > _PATIENCE and change > history[-1 - _PATIENCE] - 2
            is_hopeless = is_settled and count >= 16 and per_term * full < 0.75 * accuracy
            is_done = is_settled and not spare and (tail <= 0 or count == full)
            if is_done or is_stuck or is_hopeless or change > 1e8 or len(history) > 2 * full + 20:
                break
            gain = max(0, history[max(0, len(history) - 3)] - change)
            wanted = min(accuracy, max(0, accuracy - change) + gain + 16)
            if is_settled:
                wanted = min(accuracy, max(wanted, 2 * (accuracy - tail)))
            count = min(
                full, max(count + is_settled * 2, min(3 * count, int(wanted / per_term) + 3))
            )
        return Curve(curve, count + 1, sweep.is_slow, max(change, tail), per_term, effort)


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


class _Sweep:
    """One improvement of a curve, as if the Jacobian stayed what it is in the first round."""

    def __init__(
        self, step: Callable[[Sequence[arb_poly]], list[arb_poly]], start: list[arb], length: int
    ) -> None:
        self.step, self.start, self.length = step, start, length
        self.ahead, self.back = (arb_poly([arb(sign * 2) / length, 1]) for sign in (1, -1))
        span = range(len(start))
        with terms(2):
            moved = [step([arb_poly([start[i], int(i == j)]) for i in span]) for j in span]
        jacobian = arb_mat([[moved[j][i][1].mid() for j in span] for i in span])
        # μ/(μ + 1 − λ) is near 1 for a slow eigenvalue λ, and near 0 for a fast one.
        rate, identity = arb(2 * _FAST) / max(length, 8 * _FAST), arb_mat(len(span), len(span), 1)
        shares = (identity * (1 + rate) - jacobian).solve(identity * rate, algorithm="approx")
        self.is_slow = [float(jacobian[i, i]) > 0.5 for i in span]
        self.is_aligned = all(
            abs(shares[i, i] - int(slow)) < 0.4 and abs(jacobian[i, i] - int(slow)) < 2**-4
            for i, slow in enumerate(self.is_slow)
        )
        """Whether each number either adds up or forgets, so that no matrices are needed."""
        if not self.is_aligned:
            self.slow = _projector(shares)
            others = identity - self.slow
            self.fast = (identity - jacobian + self.slow).solve(others, algorithm="approx")
            self.is_slow = [abs(self.slow[i, i]) > 2**-6 for i in span]

    def __call__(self, curve: list[arb_poly], spare_bits: int) -> list[arb_poly]:
        images = self.step(curve)
        if self.is_aligned:
            return [
                self._added_up(image - old, first, spare_bits) if slow else centre(image(self.back))
                for image, old, first, slow in zip(
                    images, curve, self.start, self.is_slow, strict=True
                )
            ]
        defects = [image - old(self.ahead) for image, old in zip(images, curve, strict=True)]
        offsets = arb_mat(
            [[first - old(LEFT)] for first, old in zip(self.start, curve, strict=True)]
        )
        slow, fast = through(self.slow, defects), through(self.fast, defects)
        return [
            centre(old + self._added_up(arb_poly(a), offset, spare_bits) + arb_poly(b)(self.back))
            for old, a, b, offset in zip(
                curve, slow, fast, (self.slow * offsets).entries(), strict=True
            )
        ]

    def _added_up(self, term: arb_poly, first: arb, spare_bits: int) -> arb_poly:
        total = summed(term.truncate(ctx.cap - 1), self.length, max(0, spare_bits))
        return total.right_shift(1).left_shift(1) + (first - total(LEFT) + total[0]).mid()


def _projector(shares: arb_mat) -> arb_mat:
    """Π ← 3Π² − 2Π³ takes each eigenvalue to the nearer of 0 and 1."""
    three = arb_mat(shares.nrows(), shares.nrows(), 3)
    for _ in range(24):
        square = shares * shares
        change = max(abs(entry.mid()) for entry in (square - shares).entries())
        shares = (square * (three - shares * 2)).mid()
        if change < arb((1, -ctx.prec // 2)):
            return shares
    raise Undecided("the state's slow directions cannot be told from its fast ones")
