"""Approximate roots of increasing functions. Nothing here is proved; balls check the result."""

import math
from collections.abc import Sequence
from typing import Any

from precise_dynamics.arithmetics.base import Number
from precise_dynamics.tracing.primitives import Equation

# Below this, a lower precision is no quicker.
_FIRST_BITS = 160


def next_guess(low: Number, high: Number, guess: Number, step: Number, previous: Number) -> Number:
    """Take Newton's step if it stays in the bracket and is shrinking; else split the bracket."""
    if low < guess - step < high and 2 * abs(step) <= abs(previous):
        return guess - step
    if high == math.inf:
        return low + 2 * abs(low) + 1
    if low == -math.inf:
        return high - 2 * abs(high) - 1
    # A geometric mean crosses many orders of magnitude in few steps.
    if low >= 0 and high > 16 * (low + 1):
        return ((low + 1) * high) ** 0.5
    if high <= 0 and low < 16 * (high - 1):
        return -(((high - 1) * low) ** 0.5)
    return (low + high) / 2


class Newton:
    """Solves one equation in one arithmetic, doubling the precision along with the accuracy."""

    def __init__(self, arithmetic: Any, equation: Equation) -> None:
        self.arithmetic = arithmetic
        self.function = arithmetic.compile(equation.program)
        self.low, self.high, self.guess = map(
            arithmetic.from_float, (equation.low, equation.high, equation.guess)
        )

    def approximate(self, target: Number, parameters: Sequence[Number], bits: int) -> Number:
        if bits <= _FIRST_BITS:
            return self.refine(self.guess, target, parameters, bits)
        rough = self.approximate(target, parameters, bits // 2 + 16)
        return self.refine(rough, target, parameters, bits)

    def refine(self, guess: Number, target: Number, parameters: Sequence[Number], bits: int) -> Any:
        point, from_float = self.arithmetic.point, self.arithmetic.from_float
        low, high = self.low, self.high
        previous = infinity = from_float(math.inf)
        with self.arithmetic.precision(bits):
            tolerance = from_float(0.5) ** (bits // 2)
            for _ in range(bits + 200):
                ((value, slope),) = self.function([guess, *parameters])
                excess, slope = point(value - target), point(slope)
                step = point(excess / slope) if slope > 0 else infinity
                reach = tolerance * (1 + abs(guess))
                if abs(step) <= reach and self.low < (better := point(guess - step)) < self.high:
                    return better
                low, high = (low, guess) if excess > 0 else (guess, high)
                if high - low <= 4 * tolerance * reach:
                    break
                better = point(next_guess(low, high, guess, step, previous))
                guess, previous = better, guess - better
        return guess
