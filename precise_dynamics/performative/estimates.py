"""One player's running estimate of the response: f ← (1 − νλ)f + ν(y − f(u))·K(u, ·).

Each is Θ·φ for some features φ: the coordinates, Fourier waves, or a kernel at some centres.
"""

import heapq
import itertools
import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from copy import copy
from typing import Self

import numpy as np

from precise_dynamics.base.immutable import cached_property
from precise_dynamics.base.numbers.floats import Floats
from precise_dynamics.performative import loops, waves
from precise_dynamics.performative.kernels import Periodic, StationaryKernel
from precise_dynamics.performative.sets import JointSet

Enough = Callable[[int, float], bool]
"""Tells from a count of features, and the share of K(u, u) that they leave out, when to stop."""

MAX_CENTRES = 1024
_CANDIDATES = 4 * MAX_CENTRES
# Below this share, further Nyström centres would add more rounding error than accuracy.
NEGLIGIBLE = 1e-7
# Candidates are moved this far outwards and projected back, which puts some on the boundary.
_STRETCH = 1.05
# An eigenvalue this small, beside the largest, is rounding: the set is flat in that direction.
_FLAT = 1e-24
# For about so many rounds a kernel estimate fits new points, and from then on it averages them.
_KERNEL_ROUNDS = 400


class Estimate(ABC):
    """It is made once for a game, and each player in each batch of runs gets a `started` copy."""

    name: str
    """What it approximates, and how."""
    count: int
    """The number of features."""
    peak: float
    """K(u, u), for a kernel."""
    theta: Floats

    @abstractmethod
    def learn(self, u: Floats, y: Floats, nu: float, ridge: float) -> None:
        """Take in the data y seen at u."""

    @abstractmethod
    def pull_back(self, x: Floats, block: slice, weights: Floats) -> Floats:
        """Return Jᵀ·weights, where J is the estimate's derivative in a block of x."""

    def started(self, data_size: int, runs: int) -> Self:
        """Return the estimate zero."""
        own = copy(self)
        own.theta = np.zeros((data_size, self.count, runs))
        return own

    def terms(self, steps: int) -> int:
        """Return how many terms it has after some rounds."""
        return self.count

    def default_nu(self, t: int) -> float:
        """Return a step for round t that suits uniform exploration, in any units.

        With ν·K(u, u) = 1 an update fits the new point exactly. Smaller ν averages the noise out.
        """
        return 1 / (self.peak * math.sqrt(1 + t / _KERNEL_ROUNDS))


class LinearEstimate(Estimate):
    """φ(u) = u."""

    name = "linear"

    def __init__(self, actions: JointSet) -> None:
        self.count, self._actions = actions.size, actions

    def default_nu(self, t: int) -> float:
        """Theorem 1's 2/(l1·s), where s starts so late that ν‖u‖² is 1 on average."""
        least, total = self._second_moments
        return 1 / (least * t / 2 + total) if total else 0.0

    @cached_property
    def _second_moments(self) -> tuple[float, float]:
        """The least positive eigenvalue of the mean of uuᵀ, and the sum of them all."""
        points = _candidates(self._actions)
        values = np.linalg.svd(points, compute_uv=False) ** 2 / points.shape[1]
        return float(values[values >= _FLAT * values[0]].min()), float(values.sum())

    def learn(self, u: Floats, y: Floats, nu: float, ridge: float) -> None:
        loops.learn(self.theta, u, u, y, nu, ridge)

    def pull_back(self, x: Floats, block: slice, weights: Floats) -> Floats:
        return loops.combine(self.theta, weights)[block]


class AffineEstimate(Estimate):
    """The standardised coordinates and 1, which are orthonormal under uniform exploration."""

    name = "affine"

    def __init__(self, actions: JointSet) -> None:
        self.count = actions.size + 1
        self.mean, scales = actions.moments()
        self.scales = np.where(scales > 0, scales, 1)

    def default_nu(self, t: int) -> float:
        return 2 / (t + 4 * self.count)

    def learn(self, u: Floats, y: Floats, nu: float, ridge: float) -> None:
        features = np.ones((self.count, u.shape[1]))
        features[:-1] = (u - self.mean) / self.scales
        loops.learn(self.theta, features, features, y, nu, ridge)

    def pull_back(self, x: Floats, block: slice, weights: Floats) -> Floats:
        return loops.combine(self.theta, weights)[block] / self.scales[block]


class FourierEstimate(Estimate):
    """The periodic kernel's heaviest eigenfunctions: products of one wave for each coordinate."""

    def __init__(self, kernel: Periodic, actions: JointSet, enough: Enough) -> None:
        self.periods = kernel.scales(actions.size)
        whole = self.peak = (kernel.constant + 4 / 3) ** actions.size
        choices: list[tuple[int, ...]] = []
        weights: list[float] = []
        self.omitted = 1.0
        for weight, frequencies in _heaviest_first(kernel, actions.size):
            # Rows 2j − 1 and 2j of the table of harmonics are frequency j's cosine and sine.
            products = list(
                itertools.product(*[(2 * j - 1, 2 * j) if j else (0,) for j in frequencies])
            )
            choices += products
            weights += [weight] * len(products)
            self.omitted -= weight / whole
            if enough(len(choices), self.omitted):
                break
        self.count, self.choices, self.scales = len(choices), np.array(choices), np.sqrt(weights)
        self.highest = max(1, int(self.choices.max()) // 2)
        self.name = _name(kernel, f"{self.count} Fourier features", self.omitted)
        # Differentiating along a coordinate swaps its cosine and sine, and scales the feature.
        self.derived = []
        for k, rows in enumerate(self.choices.T):
            sign, swapped = np.where(rows % 2, -1, 1), self.choices.copy()
            swapped[:, k] = np.maximum(rows - sign, 0)
            speeds = 2 * np.pi * ((rows + 1) // 2) / self.periods[k]
            self.derived.append((swapped, sign * speeds * self.scales))

    def learn(self, u: Floats, y: Floats, nu: float, ridge: float) -> None:
        table = waves.harmonics(u, self.periods, self.highest)
        residual = y - waves.predict(self.theta, table, self.choices, self.scales)
        waves.update(self.theta, 1 - nu * ridge, nu * residual, table, self.choices, self.scales)

    def pull_back(self, x: Floats, block: slice, weights: Floats) -> Floats:
        table = waves.harmonics(x, self.periods, self.highest)
        slopes = [waves.predict(self.theta, table, *derived) for derived in self.derived[block]]
        return np.array([loops.dot(weights, slope) for slope in slopes])


class NystromEstimate(Estimate):
    """K(z, ·) at centres z, each put where those before it leave out most (pivoted Cholesky)."""

    def __init__(self, kernel: StationaryKernel, actions: JointSet, enough: Enough) -> None:
        self.kernel = kernel
        points = _candidates(actions)
        whole = self.peak = kernel.peak(actions.size)
        left, factor = np.full(_CANDIDATES, whole), np.empty((MAX_CENTRES, _CANDIDATES))
        chosen: list[int] = []
        self.omitted = 1.0
        while self.omitted > NEGLIGIBLE and not enough(len(chosen), self.omitted):
            best, done = int(left.argmax()), factor[: len(chosen)]
            row = kernel.values(points - points[:, [best]]) - np.einsum("m,mn", done[:, best], done)
            factor[len(chosen)] = row / math.sqrt(left[best])
            left -= factor[len(chosen)] ** 2
            chosen.append(best)
            self.omitted = max(float(left.sum() / whole) / (_CANDIDATES - len(chosen)), 0)
        self.count, self.centres = len(chosen), np.ascontiguousarray(points[:, chosen, None])
        root = np.linalg.inv(np.triu(factor[: self.count, chosen]))
        self.inverse = root @ root.T
        self.name = _name(kernel, f"{self.count} Nyström centres", self.omitted)

    def learn(self, u: Floats, y: Floats, nu: float, ridge: float) -> None:
        features = self.kernel.values(u[:, None] - self.centres)
        projected = loops.symmetric_product(self.inverse, features)
        loops.learn(self.theta, features, projected, y, nu, ridge)

    def pull_back(self, x: Floats, block: slice, weights: Floats) -> Floats:
        coefficients = loops.combine(self.theta, weights)
        slopes = self.kernel.slopes(x[:, None] - self.centres, block)
        return np.array([loops.dot(coefficients, slope) for slope in slopes])


class ExactEstimate(Estimate):
    """K(z, ·) at all the points z seen so far.

    The last axis here is the round, so that each run's long sums are taken on their own.
    """

    def __init__(self, kernel: StationaryKernel, size: int) -> None:
        self.peak = kernel.peak(size)
        self.kernel, self.size, self.name = kernel, size, f"{kernel}, exact expansion"

    def started(self, data_size: int, runs: int) -> Self:
        own = copy(self)
        own.theta, own.centres = np.zeros((data_size, runs, 0)), np.zeros((self.size, runs, 0))
        return own

    def terms(self, steps: int) -> int:
        return steps

    def learn(self, u: Floats, y: Floats, nu: float, ridge: float) -> None:
        residual = y - loops.long_sums(self.theta, self.kernel.values(u[..., None] - self.centres))
        self.theta *= 1 - nu * ridge
        self.theta = np.dstack([self.theta, nu * residual])
        self.centres: Floats = np.dstack([self.centres, u])

    def pull_back(self, x: Floats, block: slice, weights: Floats) -> Floats:
        slopes = self.kernel.slopes(x[..., None] - self.centres, block)
        return np.array([loops.dot(weights, loops.long_sums(self.theta, each)) for each in slopes])


def _heaviest_first(kernel: Periodic, size: int) -> Iterator[tuple[float, list[int]]]:
    """Yield every vector of frequencies with its weight, in falling order of weight."""

    # The constant takes its place among the waves, whose weights fall with the frequency.
    place = int((kernel.weight(1) / kernel.constant) ** 0.25) if kernel.constant else math.inf

    def entry(ranks: tuple[int, ...], first: int) -> tuple[float, tuple[int, ...], int, list[int]]:
        frequencies = [0 if rank == place else rank + (rank < place) for rank in ranks]
        return -math.prod(map(kernel.weight, frequencies)), ranks, first, frequencies

    queue = [entry((0,) * size, 0)]
    while True:
        negated, ranks, first, frequencies = heapq.heappop(queue)
        yield -negated, frequencies
        for k in range(first, size):
            heapq.heappush(queue, entry((*ranks[:k], ranks[k] + 1, *ranks[k + 1 :]), k))


def _candidates(actions: JointSet) -> Floats:
    """Return fixed points all over the set, with a good share on the boundary."""
    mean, _ = actions.moments()
    return actions.project(mean + _STRETCH * (actions.fixed_sample(_CANDIDATES) - mean))


def _name(kernel: StationaryKernel, features: str, omitted: float) -> str:
    return f"{kernel}, {features} that leave out {omitted:.1e} of it"
