"""Approximate roots of increasing functions. Nothing here is proved; balls check the result."""

import math
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from precise_dynamics.arithmetics.base import Number
from precise_dynamics.arithmetics.float64.roots import next_guess
from precise_dynamics.arithmetics.float64.scalars import Float64
from precise_dynamics.errors import InputError
from precise_dynamics.programs.primitives import Equation

# Below this, a lower precision is no quicker.
_FIRST_BITS = 350


class Newton:
    """Solves one equation in one arithmetic, doubling the precision along with the accuracy."""

    def __init__(self, arithmetic: Any, equation: Equation) -> None:
        self.arithmetic = arithmetic
        self.function = arithmetic.compile(equation.program)
        self.low, self.high, self.guess = map(
            arithmetic.from_float, (equation.low, equation.high, equation.guess)
        )
        self._floats, self._in_floats = Float64(), None
        # The equation's constants may be beyond float64's range.
        with suppress(InputError):
            self._in_floats = self._floats.solver(equation)

    def approximate(self, target: Number, parameters: Sequence[Number], bits: int) -> Number:
        if bits <= _FIRST_BITS:
            return self.refine(self._first_guess(target, parameters), target, parameters, bits)
        rough = self.approximate(target, parameters, bits // 2 + 8)
        return self.refine(rough, target, parameters, bits)

    def _first_guess(self, target: Number, parameters: Sequence[Number]) -> Number:
        """Let float64 do the search, which is most of the steps."""
        if self._in_floats is None:
            return self.guess
        aim, *given = np.array([float(number) for number in (target, *parameters)])
        with self._floats.active():
            guess = self.arithmetic.from_float(
                float(self._in_floats(aim, -math.inf, math.inf, given))
            )
        return guess if self.low < guess < self.high else self.guess

    def refine(self, guess: Number, target: Number, parameters: Sequence[Number], bits: int) -> Any:
        point, from_float = self.arithmetic.point, self.arithmetic.from_float
        low, high = self.low, self.high
        previous = infinity = from_float(math.inf)
        with self.arithmetic.precision(bits):
            tolerance = self.arithmetic.power_of_two(-(bits // 2))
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
