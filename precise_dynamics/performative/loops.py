"""The compiled inner loops.

Early rounds can be chaotic, so a run must not differ in even one bit with the runs beside it.
BLAS and NumPy order a sum by the shape of the batch. These loops add in one fixed order, and are
quick because the innermost index, the run, carries no dependence.
"""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numpy.typing import NDArray

from precise_dynamics.performative.arrays import Array

_Function = TypeVar("_Function", bound=Callable[..., Any])


def compiled(function: _Function) -> _Function:
    return cast(_Function, numba.njit(cache=True, error_model="numpy")(function))


@compiled
def all_finite(batch: Array) -> bool:
    finite = True
    for row in range(batch.shape[0]):
        for run in range(batch.shape[1]):
            finite &= abs(batch[row, run]) < np.inf
    return finite


@compiled
def dot(left: Array, right: Array) -> Array:
    """Return each run's inner product."""
    total = np.zeros(left.shape[1])
    for row in range(left.shape[0]):
        for run in range(left.shape[1]):
            total[run] += left[row, run] * right[row, run]
    return total


@compiled
def affine_map(matrix: Array, offset: Array, batch: Array) -> Array:
    """Return matrix @ batch + offset."""
    image = np.empty((matrix.shape[0], batch.shape[1]))
    for row in range(matrix.shape[0]):
        for run in range(batch.shape[1]):
            image[row, run] = offset[row]
        for k in range(matrix.shape[1]):
            entry = matrix[row, k]
            if entry != 0:
                for run in range(batch.shape[1]):
                    image[row, run] += entry * batch[k, run]
    return image


@compiled
def combine(stack: Array, weights: Array) -> Array:
    """Return Σ_k weights[k]·stack[k], run by run."""
    total = np.zeros((stack.shape[1], stack.shape[2]))
    for k in range(stack.shape[0]):
        for row in range(stack.shape[1]):
            for run in range(stack.shape[2]):
                total[row, run] += weights[k, run] * stack[k, row, run]
    return total


@compiled
def regress(
    theta: Array, features: Array, direction: Array, seen: Array, step: float, keep: float
) -> None:
    """Set Θ ← keep·Θ + step·(seen − Θ·features)·directionᵀ."""
    for k in range(theta.shape[0]):
        gain = dot(theta[k], features)
        for run in range(theta.shape[2]):
            gain[run] = step * (seen[k, run] - gain[run])
        for row in range(theta.shape[1]):
            for run in range(theta.shape[2]):
                theta[k, row, run] = keep * theta[k, row, run] + gain[run] * direction[row, run]


@compiled
def harmonics(angles: Array, count: int) -> Array:
    """Return 1, cos a, sin a, cos 2a, sin 2a, … for each coordinate's angle a."""
    table = np.ones((angles.shape[0], 2 * count + 1, angles.shape[1]))
    for k in range(angles.shape[0]):
        waves = table[k]
        for run in range(angles.shape[1]):
            waves[1, run], waves[2, run] = np.cos(angles[k, run]), np.sin(angles[k, run])
        for j in range(3, 2 * count, 2):
            for run in range(angles.shape[1]):
                waves[j, run] = (
                    waves[j - 2, run] * waves[1, run] - waves[j - 1, run] * waves[2, run]
                )
            for run in range(angles.shape[1]):
                waves[j + 1, run] = (
                    waves[j - 1, run] * waves[1, run] + waves[j - 2, run] * waves[2, run]
                )
    return table


@compiled
def products(table: Array, choices: NDArray[np.int64], scales: Array) -> Array:
    """Return scales[m]·Π_k table[k, choices[m, k]] for each m."""
    result = np.empty((choices.shape[0], table.shape[2]))
    for m in range(choices.shape[0]):
        scale, choice = scales[m], choices[m, 0]
        for run in range(table.shape[2]):
            result[m, run] = scale * table[0, choice, run]
        for k in range(1, choices.shape[1]):
            choice = choices[m, k]
            if choice:
                for run in range(table.shape[2]):
                    result[m, run] *= table[k, choice, run]
    return result


@compiled
def periodic_product(gaps: Array, periods: Array, constant: float, along: int) -> Array:
    """Return Π_k (constant − 40·B₄({gap_k/period_k})), differentiated along one k if along ≥ 0."""
    result = np.ones(gaps.shape[1])
    for k in range(gaps.shape[0]):
        frequency = 1 / periods[k]
        for n in range(gaps.shape[1]):
            turns = gaps[k, n] * frequency
            r = turns - np.floor(turns)
            bump = r - r * r
            if k == along:
                result[n] *= -80 * frequency * bump * (1 - 2 * r)
            else:
                result[n] *= constant + 4 / 3 - 40 * bump * bump
    return result


@compiled
def squared_norms(gaps: Array, lengths: Array) -> Array:
    """Return Σ_k (gap_k/length_k)²."""
    result = np.zeros(gaps.shape[1])
    for k in range(gaps.shape[0]):
        weight = 1 / lengths[k] ** 2
        for n in range(gaps.shape[1]):
            result[n] += weight * gaps[k, n] * gaps[k, n]
    return result
