"""One player's running estimate of the response: f ← (1 − νλ)f + ν(y − f(u))·K(u, ·)."""

from abc import ABC, abstractmethod
from collections.abc import Iterator

import numpy as np

from precise_dynamics.performative import loops
from precise_dynamics.performative.arrays import Array
from precise_dynamics.performative.kernels import Kernel

_CACHED_NUMBERS = 2**15


class Estimate(ABC):
    @abstractmethod
    def learn(self, u: Array, y: Array, nu: float, ridge: float) -> None:
        """Take in the data y seen at u."""

    @abstractmethod
    def pull_back(self, x: Array, block: slice, weights: Array) -> Array:
        """Return Jᵀ·weights, where J is the estimate's derivative in a block of x."""


class Model(ABC):
    """An estimator made ready for a game. `name` says what it approximates, and how."""

    name: str

    @abstractmethod
    def start(self, data_size: int, runs: int) -> Estimate:
        """Return the estimate zero."""

    @abstractmethod
    def terms(self, steps: int) -> int:
        """Return how many terms an estimate has after some rounds."""


class Features(Model):
    """Functions Θ·φ(u) of `count` features φ."""

    count: int

    @abstractmethod
    def values(self, u: Array) -> Array:
        """Return φ(u)."""

    @abstractmethod
    def gradient(self, x: Array, block: slice, coefficients: Array) -> Array:
        """Return the gradient of coefficients·φ in a block of x."""

    def direction(self, values: Array) -> Array:
        """Return the coefficients of K(u, ·), given φ(u)."""
        return values

    def start(self, data_size: int, runs: int) -> Estimate:
        return _FeatureEstimate(self, np.zeros((data_size, self.count, runs)))

    def terms(self, steps: int) -> int:
        return self.count


class ExactModel(Model):
    """Sums of K(u, ·) over all the points u seen so far."""

    def __init__(self, kernel: Kernel, size: int) -> None:
        kernel.scales(size)
        self.kernel, self.size, self.name = kernel, size, f"{kernel}, exact expansion"

    def start(self, data_size: int, runs: int) -> Estimate:
        return _ExactEstimate(self.kernel, self.size, data_size, runs)

    def terms(self, steps: int) -> int:
        return steps


class _FeatureEstimate(Estimate):
    def __init__(self, features: Features, theta: Array) -> None:
        self.features, self.theta = features, theta

    def learn(self, u: Array, y: Array, nu: float, ridge: float) -> None:
        values = self.features.values(u)
        loops.regress(self.theta, values, self.features.direction(values), y, nu, 1 - nu * ridge)

    def pull_back(self, x: Array, block: slice, weights: Array) -> Array:
        return self.features.gradient(x, block, loops.combine(self.theta, weights))


class _ExactEstimate(Estimate):
    """The last axis here is the round, so that each run's long sums are taken on their own."""

    def __init__(self, kernel: Kernel, size: int, data_size: int, runs: int) -> None:
        self.kernel, self.count = kernel, 0
        self.points, self.weights = np.zeros((size, runs, 64)), np.zeros((data_size, runs, 64))

    def learn(self, u: Array, y: Array, nu: float, ridge: float) -> None:
        if self.count == self.points.shape[2]:
            room = [(0, 0), (0, 0), (0, self.count)]
            self.points, self.weights = np.pad(self.points, room), np.pad(self.weights, room)
        for runs, gaps, weights in self._pieces(u):
            residual = y[:, runs] - np.vecdot(weights, self.kernel.values(gaps))
            weights *= 1 - nu * ridge
            self.weights[:, runs, self.count] = nu * residual
        self.points[:, :, self.count] = u
        self.count += 1

    def pull_back(self, x: Array, block: slice, weights: Array) -> Array:
        jacobian = np.empty((len(weights), block.stop - block.start, x.shape[1]))
        for runs, gaps, terms in self._pieces(x):
            for k, slopes in enumerate(self.kernel.slopes(gaps, block)):
                jacobian[:, k, runs] = np.vecdot(terms, slopes)
        return loops.combine(jacobian, weights)

    def _pieces(self, x: Array) -> Iterator[tuple[slice, Array, Array]]:
        """Yield gaps and weights for as many runs at a time as the processor's cache holds."""
        width = max(1, _CACHED_NUMBERS // (len(x) * (self.count + 1)))
        for first in range(0, x.shape[1], width):
            runs = slice(first, first + width)
            gaps = x[:, runs, None] - self.points[:, runs, : self.count]
            yield runs, gaps, self.weights[:, runs, : self.count]
