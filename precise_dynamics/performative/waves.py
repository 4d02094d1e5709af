"""Compiled sines and cosines, and Fourier features that are never written out in full.

Feature m is scales[m]·Π_k table[k, choices[m, k]], where the table is that of `harmonics`.
"""

import math

import numpy as np
from numpy.typing import ArrayLike, NDArray

from precise_dynamics.base.numbers.floats import Floats
from precise_dynamics.performative.loops import compiled

_TAYLOR = tuple(
    ((-1) ** n / math.factorial(2 * n), (-1) ** n / math.factorial(2 * n + 1))
    for n in range(8, -1, -1)
)


@compiled
def _on_circle(turns: float) -> tuple[float, float]:
    """Return cos and sin of 2π·turns. Unlike the C library's functions, this vectorises."""
    quarters = 4 * (turns - np.rint(turns))
    whole = np.rint(quarters)
    angle = (quarters - whole) * (np.pi / 2)
    square, x, y = angle * angle, 0.0, 0.0
    for even, odd in _TAYLOR:
        x, y = x * square + even, y * square + odd
    y *= angle
    axis_x, axis_y = 1 - abs(whole), whole * (2 - abs(whole))
    return x * axis_x - y * axis_y, y * axis_x + x * axis_y


@compiled
def _wave(angles: Floats, is_sine: bool) -> Floats:
    values = np.empty(angles.size)
    for place in range(angles.size):
        x, y = _on_circle(angles[place] / (2 * np.pi))
        values[place] = y if is_sine else x
    return values


def cos(angles: ArrayLike) -> Floats:
    """Like `sin`, it takes a number or a row of them, and returns a row."""
    return _wave(np.ascontiguousarray(angles, float), False)


def sin(angles: ArrayLike) -> Floats:
    return _wave(np.ascontiguousarray(angles, float), True)


@compiled
def harmonics(points: Floats, periods: Floats, count: int) -> Floats:
    """Return 1, cos a, sin a, cos 2a, sin 2a, … for each coordinate's angle a, and a spare row."""
    runs = points.shape[1]
    table = np.empty((points.shape[0], 2 * count + 2, runs))
    turn_x, turn_y = np.empty(runs), np.empty(runs)
    for k in range(points.shape[0]):
        frequency, x, y = 1 / periods[k], np.ones(runs), np.zeros(runs)
        for run in range(runs):
            turn_x[run], turn_y[run] = _on_circle(points[k, run] * frequency)
            table[k, 0, run] = 1
        for j in range(1, count + 1):
            for run in range(runs):
                x[run], y[run] = (
                    x[run] * turn_x[run] - y[run] * turn_y[run],
                    y[run] * turn_x[run] + x[run] * turn_y[run],
                )
            for run in range(runs):
                table[k, 2 * j - 1, run] = x[run]
            for run in range(runs):
                table[k, 2 * j, run] = y[run]
    return table


@compiled
def _rest(table: Floats, choices: NDArray[np.int64], m: int) -> int:
    """Return the row that holds the product of feature m's factors after the first.

    It is a number because a view's reference counts would cost as much as the arithmetic.
    """
    if len(table) <= 2:
        return int(choices[m, 1]) if len(table) == 2 else 0
    row, spare = choices[m, 1], table.shape[1] - 1
    for k in range(2, len(table)):
        choice = choices[m, k]
        if choice > 0:
            for run in range(table.shape[2]):
                table[1, spare, run] = table[1, row, run] * table[k, choice, run]
            row = spare
    return int(row)


@compiled
def predict(theta: Floats, table: Floats, choices: NDArray[np.int64], scales: Floats) -> Floats:
    """Return Θ·features."""
    sums, layer = np.zeros((len(theta), table.shape[2])), min(1, len(table) - 1)
    for m in range(len(choices)):
        scale, first, rest = scales[m], choices[m, 0], _rest(table, choices, m)
        for k in range(len(theta)):
            for run in range(table.shape[2]):
                feature = scale * table[0, first, run] * table[layer, rest, run]
                sums[k, run] += theta[k, m, run] * feature
    return sums


@compiled
def update(
    theta: Floats,
    keep: float,
    gain: Floats,
    table: Floats,
    choices: NDArray[np.int64],
    scales: Floats,
) -> None:
    """Set Θ ← keep·Θ + gain·featuresᵀ."""
    layer = min(1, len(table) - 1)
    for m in range(len(choices)):
        scale, first, rest = scales[m], choices[m, 0], _rest(table, choices, m)
        for k in range(len(theta)):
            for run in range(table.shape[2]):
                feature = scale * table[0, first, run] * table[layer, rest, run]
                theta[k, m, run] = keep * theta[k, m, run] + gain[k, run] * feature
