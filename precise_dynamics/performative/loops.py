"""The compiled inner loops.

Early rounds can be chaotic, so a run must not differ in even one bit with the runs beside it.
BLAS and NumPy order a sum by the shape of the batch and the number of threads. These loops add in
one fixed order, and are quick because the innermost index, the run, carries no dependence.
"""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numpy as np

from precise_dynamics.base.numbers.floats import Floats
from precise_dynamics.engine.arithmetics.numba_cache import cached_njit

_Function = TypeVar("_Function", bound=Callable[..., Any])


def compiled(function: _Function, fastmath: set[str] | bool = False) -> _Function:
    return cast(_Function, cached_njit(function, error_model="numpy", fastmath=fastmath))


@compiled
def all_finite(batch: Floats) -> bool:
    finite = True
    for row in range(batch.shape[0]):
        for run in range(batch.shape[1]):
            finite &= abs(batch[row, run]) < np.inf
    return finite


@compiled
def dot(left: Floats, right: Floats) -> Floats:
    """Return each run's inner product."""
    total = np.zeros(left.shape[1])
    for row in range(left.shape[0]):
        for run in range(left.shape[1]):
            total[run] += left[row, run] * right[row, run]
    return total


@compiled
def affine_map(matrix: Floats, offset: Floats, batch: Floats) -> Floats:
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
def symmetric_product(matrix: Floats, batch: Floats) -> Floats:
    """Return matrix @ batch for a dense symmetric matrix, eight terms to each pass over it."""
    size, runs = batch.shape
    image = np.zeros((size, runs))
    for k in range(0, size - 7, 8):
        for row in range(size):
            a, b, c, d = matrix[k, row], matrix[k + 1, row], matrix[k + 2, row], matrix[k + 3, row]
            e, f, g, h = (
                matrix[k + 4, row],
                matrix[k + 5, row],
                matrix[k + 6, row],
                matrix[k + 7, row],
            )
            for run in range(runs):
                image[row, run] += (
                    (a * batch[k, run] + b * batch[k + 1, run])
                    + (c * batch[k + 2, run] + d * batch[k + 3, run])
                ) + (
                    (e * batch[k + 4, run] + f * batch[k + 5, run])
                    + (g * batch[k + 6, run] + h * batch[k + 7, run])
                )
    for k in range(size - size % 8, size):
        for row in range(size):
            for run in range(runs):
                image[row, run] += matrix[k, row] * batch[k, run]
    return image


def _long_sums(weights: Floats, terms: Floats) -> Floats:
    """Return Σ_n weights[k, run, n]·terms[run, n], in an order set by the length alone."""
    sums = np.empty((len(weights), len(terms)))
    for k in range(len(weights)):
        for run in range(len(terms)):
            total = 0.0
            for n in range(terms.shape[1]):
                total += weights[k, run, n] * terms[run, n]
            sums[k, run] = total
    return sums


long_sums = compiled(_long_sums, fastmath={"reassoc"})


@compiled
def combine(stack: Floats, weights: Floats) -> Floats:
    """Return Σ_k weights[k]·stack[k], run by run."""
    total = np.zeros((stack.shape[1], stack.shape[2]))
    for k in range(stack.shape[0]):
        for row in range(stack.shape[1]):
            for run in range(stack.shape[2]):
                total[row, run] += weights[k, run] * stack[k, row, run]
    return total


@compiled
def learn(
    theta: Floats, features: Floats, along: Floats, y: Floats, nu: float, ridge: float
) -> None:
    """Set Θ ← (1 − νλ)Θ + ν(y − Θ·features)·alongᵀ."""
    keep = 1 - nu * ridge
    for k in range(theta.shape[0]):
        gain = nu * (y[k] - dot(theta[k], features))
        for m in range(theta.shape[1]):
            for run in range(theta.shape[2]):
                theta[k, m, run] = keep * theta[k, m, run] + gain[run] * along[m, run]


@compiled
def periodic_product(gaps: Floats, periods: Floats, constant: float, along: int) -> Floats:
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
def squared_norms(gaps: Floats, lengths: Floats) -> Floats:
    """Return Σ_k (gap_k/length_k)²."""
    result = np.zeros(gaps.shape[1])
    for k in range(gaps.shape[0]):
        weight = 1 / lengths[k] ** 2
        for n in range(gaps.shape[1]):
            result[n] += weight * gaps[k, n] * gaps[k, n]
    return result
