"""Approximate roots of increasing functions."""

import math
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from precise_dynamics.base.errors import InputError
from precise_dynamics.engine.guesses.floats import Float64
from precise_dynamics.engine.guesses.newton import Bracket, continue_search
from precise_dynamics.engine.programs.arithmetic import Number
from precise_dynamics.engine.programs.primitives import Equation

# Below this, a lower precision is no quicker.
_FIRST_BITS = 350
# Each stage keeps a few bits beyond half of the next, since a step does not quite double them.
_SPARE_BITS = 8
# Bisection needs a try for each bit, and these to find a bracket first.
_SPARE_TRIES = 200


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
        rough = self.approximate(target, parameters, bits // 2 + _SPARE_BITS)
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
        point = self.arithmetic.point
        search: Bracket = (True, guess, self.low, self.high, math.inf, bits + _SPARE_TRIES)
        with self.arithmetic.precision(bits):
            close = self.arithmetic.power_of_two(-(bits // 2))
            while search[0]:
                ((value, slope),) = self.function([guess, *parameters])
                excess, narrow = point(value - target), 4 * close * close
                search = continue_search(search, excess, point(slope), close, narrow)
                guess = point(search[1])
                search = (search[0], guess, *search[2:])
        return guess
