"""One player's running estimate of the response: f ← (1 − νλ)f + ν(y − f(u))·K(u, ·)."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterator

import numpy as np

from precise_dynamics.base.numbers.floats import Floats
from precise_dynamics.performative import loops
from precise_dynamics.performative.kernels import StationaryKernel

# Half a megabyte of float64, which stays in the processor's cache.
_CACHED_NUMBERS = 2**16
# For about so many rounds a kernel estimate fits new points, and from then on it averages them.
_KERNEL_ROUNDS = 400


class Estimate(ABC):
    @abstractmethod
    def learn(self, u: Floats, y: Floats, nu: float, ridge: float) -> None:
        """Take in the data y seen at u."""

    @abstractmethod
    def pull_back(self, x: Floats, block: slice, weights: Floats) -> Floats:
        """Return Jᵀ·weights, where J is the estimate's derivative in a block of x."""


class ResponseModel(ABC):
    """An estimator made ready for a game. `name` says what it approximates, and how."""

    name: str
    peak: float
    """K(u, u), for a kernel."""

    @abstractmethod
    def start(self, data_size: int, runs: int) -> Estimate:
        """Return the estimate zero."""

    @abstractmethod
    def terms(self, steps: int) -> int:
        """Return how many terms an estimate has after some rounds."""

    def default_nu(self, t: int) -> float:
        """Return a step for round t that suits uniform exploration, in any units.

        With ν·K(u, u) = 1 an update fits the new point exactly. Smaller ν averages the noise out.
        """
        return 1 / (self.peak * math.sqrt(1 + t / _KERNEL_ROUNDS))


class Features(ResponseModel):
    """Functions Θ·φ(u) of `count` features φ."""

    count: int

    @abstractmethod
    def encode(self, u: Floats) -> Floats:
        """Return what `predict` and `update` need to know of u: by default, φ(u)."""

    @abstractmethod
    def pull_back(self, theta: Floats, x: Floats, block: slice, weights: Floats) -> Floats:
        """Return the gradient of weightsᵀ·Θ·φ in a block of x."""

    def predict(self, theta: Floats, code: Floats) -> Floats:
        """Return Θ·φ(u)."""
        return loops.predict(theta, code)

    def update(self, theta: Floats, keep: float, gain: Floats, code: Floats) -> None:
        """Make Θ the coefficients of keep·f + gain·K(u, ·)."""
        loops.update(theta, keep, gain, code)

    def start(self, data_size: int, runs: int) -> Estimate:
        return _FeatureEstimate(self, np.zeros((data_size, self.count, runs)))

    def terms(self, steps: int) -> int:
        return self.count


class ExactModel(ResponseModel):
    """Sums of K(u, ·) over all the points u seen so far."""

    def __init__(self, kernel: StationaryKernel, size: int) -> None:
        kernel.scales(size)
        self.peak = kernel.peak(size)
        self.kernel, self.size, self.name = kernel, size, f"{kernel}, exact expansion"

    def start(self, data_size: int, runs: int) -> Estimate:
        return _ExactEstimate(self.kernel, self.size, data_size, runs)

    def terms(self, steps: int) -> int:
        return steps


class _FeatureEstimate(Estimate):
    def __init__(self, features: Features, theta: Floats) -> None:
        self.features, self.theta = features, theta

    def learn(self, u: Floats, y: Floats, nu: float, ridge: float) -> None:
        code = self.features.encode(u)
        residual = y - self.features.predict(self.theta, code)
        self.features.update(self.theta, 1 - nu * ridge, nu * residual, code)

    def pull_back(self, x: Floats, block: slice, weights: Floats) -> Floats:
        return self.features.pull_back(self.theta, x, block, weights)


class _ExactEstimate(Estimate):
    """The last axis here is the round, so that each run's long sums are taken on their own."""

    def __init__(self, kernel: StationaryKernel, size: int, data_size: int, runs: int) -> None:
        self.kernel, self.count = kernel, 0
        self.points, self.weights = np.zeros((size, runs, 64)), np.zeros((data_size, runs, 64))

    def learn(self, u: Floats, y: Floats, nu: float, ridge: float) -> None:
        if self.count == self.points.shape[2]:
            room = [(0, 0), (0, 0), (0, self.count)]
            self.points, self.weights = np.pad(self.points, room), np.pad(self.weights, room)
        for runs, gaps in self._pieces(u):
            known = loops.long_sums(self.weights, runs.start, self.kernel.values(gaps))
            self.weights[:, runs, : self.count] *= 1 - nu * ridge
            self.weights[:, runs, self.count] = nu * (y[:, runs] - known)
        self.points[:, :, self.count] = u
        self.count += 1

    def pull_back(self, x: Floats, block: slice, weights: Floats) -> Floats:
        jacobian = np.empty((len(weights), block.stop - block.start, x.shape[1]))
        for runs, gaps in self._pieces(x):
            for k, slopes in enumerate(self.kernel.slopes(gaps, block)):
                jacobian[:, k, runs] = loops.long_sums(self.weights, runs.start, slopes)
        return loops.combine(jacobian, weights)

    def _pieces(self, x: Floats) -> Iterator[tuple[slice, Floats]]:
        """Yield the gaps, for as many runs at a time as the processor's cache holds."""
        width = max(1, _CACHED_NUMBERS // (len(x) * (self.count + 1)))
        for first in range(0, x.shape[1], width):
            runs = slice(first, first + width)
            yield runs, x[:, runs, None] - self.points[:, runs, : self.count]
