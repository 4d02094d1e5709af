"""The distance from many float64 points to one exact polytope.

An exact active-set method finds which constraints hold a point's projection. Those fix an affine
map, which then serves every other point of the same region. No step has a tolerance, so flat,
thin and degenerate polytopes are no special case.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import combinations
from typing import NamedTuple, SupportsInt

import numpy as np
from flint import fmpq, fmpq_mat, fmpz, fmpz_mat
from numpy.typing import NDArray

from precise_dynamics.base.errors import InputError
from precise_dynamics.base.numbers.floats import Floats

Constraint = Sequence[fmpq | fmpz | int]
"""The coefficients c of an affine function c·(z, 1)."""

# Points move to multiples of 1/_GRID, which changes their distance by less than rounding does.
_GRID = 2**60
# Each new region is tested on the rest of its chunk only, or the time would be quadratic.
_CHUNK = 4096


class Face(NamedTuple):
    constraints: list[list[fmpq]]
    inverse_gram: list[list[fmpq]]
    """From the constraints' values at a point to the multipliers of its projection on them."""
    equations: int


@dataclass(frozen=True)
class _Region:
    """The points z with conditions·(z, 1) ≥ 0. Each is residual·(z, 1) from its projection."""

    conditions: fmpz_mat
    rounded_conditions: Floats
    residual: Floats

    def contains(self, points: Floats) -> NDArray[np.bool_]:
        least = (points @ self.rounded_conditions.T).min(axis=1, initial=np.inf)
        rounding = points.shape[1] ** 2 * 2.0**-50
        inside: NDArray[np.bool_] = least > rounding
        if (close := np.flatnonzero(abs(least) <= rounding)).size:
            exact = _on_grid(points[close]) * self.conditions.transpose()
            inside[close] = [min(row) >= 0 for row in exact.tolist()]
        return inside


class Polytope:
    """A non-empty set on which all constraints are at most 0.

    The first few, the `equations`, are exactly 0 there, and must be independent.
    """

    def __init__(self, constraints: Sequence[Constraint], equations: int) -> None:
        self._rows, self._equations = constraints, equations
        self._matrix = fmpq_mat(constraints)
        self._region = lru_cache(maxsize=64)(self._find_region)
        self._guess = list(range(equations))

    def squared_distances(self, points: Floats) -> Floats:
        """Return one number for each row of `points`, whose entries lie within ±2."""
        points = np.column_stack([np.rint(points * _GRID) / _GRID, np.ones(len(points))])
        squares = np.empty(len(points))
        active = list(range(self._equations))
        for start in range(0, len(points), _CHUNK):
            left = np.arange(start, min(start + _CHUNK, len(points)))
            while left.size:
                point = fmpq_mat(_on_grid(points[left[:1]])).transpose() / _GRID
                active = self._active_set(point, active)
                region = self._region(tuple(sorted(active)))
                inside = region.contains(points[left])
                squares[left[inside]] = np.square(points[left[inside]] @ region.residual.T).sum(1)
                left = left[~inside]
        return squares

    def nearest(self, point: Sequence[fmpq]) -> list[fmpq]:
        """Return the exact projection of one point."""
        column = fmpq_mat(len(point) + 1, 1, [*point, 1])
        self._guess = active = self._active_set(column, self._guess)
        rows, normals = self._select(active)
        weights = (normals * normals.transpose()).solve(rows * column)
        return (column - normals.transpose() * weights).entries()[:-1]

    def faces(self, most: int) -> list["Face"]:
        """List each independent set of constraints that holds the equations, if they are few."""
        inequalities = range(self._equations, len(self._rows))
        sizes = range(self._matrix.ncols() - self._equations)
        if sum(math.comb(len(inequalities), size) for size in sizes) > most:
            raise InputError(
                "this game has too many equilibria for a quantity to use distance; use kl, or "
                "ask for distance as a measure"
            )
        faces = []
        for chosen in (chosen for size in sizes for chosen in combinations(inequalities, size)):
            rows, normals = self._select([*range(self._equations), *chosen])
            if (gram := normals * normals.transpose()).det():
                faces.append(Face(rows.tolist(), gram.inv().tolist(), self._equations))
        return faces

    def _active_set(self, point: fmpq_mat, active: list[int]) -> list[int]:
        """Goldfarb and Idnani's dual method (1983), started from a guess."""
        while True:
            rows, normals = self._select(active)
            weights = (normals * normals.transpose()).solve(rows * point)
            kept = [c for k, c in enumerate(active) if c < self._equations or weights[k, 0] >= 0]
            if kept == active:
                break
            active = kept
        point = point - normals.transpose() * weights
        multipliers = dict(zip(active, weights.entries(), strict=True))
        while True:
            excess, worst = max((v, c) for c, v in enumerate((self._matrix * point).entries()))
            if excess <= 0:
                return list(multipliers)
            point = self._enforce(worst, point, multipliers)

    def _enforce(self, new: int, point: fmpq_mat, multipliers: dict[int, fmpq]) -> fmpq_mat:
        """Move the point onto a violated constraint, releasing those that stop pushing."""
        row, normal = self._select([new])
        pushed = fmpq(0)
        while True:
            _, normals = self._select(list(multipliers))
            shares = (normals * normals.transpose()).solve(normals * normal.transpose())
            direction = normal.transpose() - normals.transpose() * shares
            rates = dict(zip(multipliers, shares.entries(), strict=True))
            stops = [
                (multipliers[c] / r, c) for c, r in rates.items() if c >= self._equations and r > 0
            ]
            if (slope := (normal * direction)[0, 0]) > 0:
                stops.append(((row * point)[0, 0] / slope, new))
            step, cause = min(stops)
            point, pushed = point - direction * step, pushed + step
            for c, rate in rates.items():
                multipliers[c] -= step * rate
            if cause == new:
                multipliers[new] = pushed
                return point
            del multipliers[cause]

    def _select(self, constraints: Sequence[int]) -> tuple[fmpq_mat, fmpq_mat]:
        """Return these constraints, with their constant terms and with zeros for them."""
        rows = [self._rows[c] for c in constraints]
        return fmpq_mat(rows), fmpq_mat([[*row[:-1], 0] for row in rows])

    def _find_region(self, active: tuple[int, ...]) -> _Region:
        rows, normals = self._select(active)
        multipliers = (normals * normals.transpose()).solve(rows)
        residual = normals.transpose() * multipliers
        slacks = self._matrix * normals.transpose() * multipliers - self._matrix
        conditions = [
            row
            for matrix in (multipliers, slacks)
            for row in matrix.numer_denom()[0].tolist()[self._equations :]
            if any(row)
        ]
        rounded = [_quotients(row, max(map(abs, row))) for row in conditions]
        numerators, denominator = residual.numer_denom()
        width = rows.ncols()
        return _Region(
            fmpz_mat(len(conditions), width, [v for row in conditions for v in row]),
            np.reshape(rounded, (-1, width)),
            np.reshape(_quotients(numerators.entries(), denominator), (-1, width)),
        )


def _on_grid(points: Floats) -> fmpz_mat:
    return fmpz_mat((points * _GRID).astype(np.int64).tolist())


def _quotients(numerators: Sequence[SupportsInt], denominator: SupportsInt) -> list[float]:
    """Python divides integers correctly even when they are too large for floats."""
    divisor = int(denominator)
    return [int(numerator) / divisor for numerator in numerators]
