"""Action sets: boxes, balls, simplices, and their product.

A set is checked by the game that it joins, so that the error can name the player.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import accumulate, groupby, pairwise

import numpy as np

from precise_dynamics.base.errors import InputError
from precise_dynamics.base.immutable import cached_property
from precise_dynamics.base.numbers.exact import Exact, to_count
from precise_dynamics.base.numbers.floats import Floats
from precise_dynamics.performative import loops
from precise_dynamics.performative.arrays import column, entries, exact_number
from precise_dynamics.performative.draws import Draws

MAX_DIMENSION = 100_000


class ActionSet(ABC):
    """A compact convex set. Points are columns."""

    @abstractmethod
    def bounds(self) -> tuple[list[Fraction], list[Fraction]]:
        """Return the corners of the least box around the set, or refuse an empty set."""

    @abstractmethod
    def sample(self, draws: Draws) -> Floats:
        """Return a uniform point for each run."""

    @abstractmethod
    def project(self, points: Floats, margin: float = 0.0) -> Floats:
        """Return the nearest points among those at least `margin` from the boundary."""

    @abstractmethod
    def moments(self) -> tuple[Floats, Floats]:
        """Return the uniform law's mean, and the scales that make its covariance a projection."""

    @property
    @abstractmethod
    def inradius(self) -> float:
        """The largest margin that leaves a point."""

    @cached_property
    def size(self) -> int:
        """The number of coordinates."""
        return len(self.bounds()[0])

    @property
    def freedom(self) -> int:
        """The dimension of the space that `directions` spans."""
        return self.size

    def directions(self, draws: Draws) -> Floats:
        """Return a uniform unit vector along the set for each run."""
        return _normalised(draws.normal(self.size))

    def tangent(self, gradient: Floats) -> tuple[Floats, Floats]:
        """Return the part of a gradient that can move a point, and its size for each coordinate.

        Coordinates that are projected together must share one step, and so get one size.
        """
        length = np.hypot.accumulate(np.abs(gradient))[-1]
        return gradient, np.broadcast_to(length, gradient.shape)


@dataclass(frozen=True)
class Box(ActionSet):
    """The points between two corners. A lone number stands for every coordinate of a corner.

    For example, `Box(0, [1, 2])` is [0, 1] × [0, 2].
    """

    lower: Exact
    upper: Exact

    def bounds(self) -> tuple[list[Fraction], list[Fraction]]:
        lower = [exact_number(value, "a lower bound") for value in entries(self.lower)]
        upper = [exact_number(value, "an upper bound") for value in entries(self.upper)]
        if np.ndim(self.lower) == 0:
            lower *= len(upper)
        elif np.ndim(self.upper) == 0:
            upper *= len(lower)
        if len(lower) != len(upper):
            raise InputError(f"the box has {len(lower)} lower bounds but {len(upper)} upper bounds")
        if not lower:
            raise InputError("the action set is empty: the box has no coordinates")
        for low, high in zip(lower, upper, strict=True):
            if low > high:
                raise InputError(
                    f"the action set is empty: the lower bound {float(low):g} "
                    f"is above the upper bound {float(high):g}"
                )
        return lower, upper

    @cached_property
    def _floats(self) -> tuple[Floats, Floats, Floats]:
        lower, upper = map(column, self.bounds())
        return lower, upper, upper - lower

    def sample(self, draws: Draws) -> Floats:
        lower, _, widths = self._floats
        return lower + widths * draws.uniform(self.size)

    def project(self, points: Floats, margin: float = 0.0) -> Floats:
        lower, upper, _ = self._floats
        if margin:
            lower, upper = lower + margin, upper - margin
        return np.minimum(np.maximum(points, lower), upper)

    def moments(self) -> tuple[Floats, Floats]:
        lower, _, widths = self._floats
        return lower + widths / 2, widths / math.sqrt(12)

    def tangent(self, gradient: Floats) -> tuple[Floats, Floats]:
        return gradient, np.abs(gradient)

    @cached_property
    def inradius(self) -> float:
        return float(self._floats[2].min()) / 2


@dataclass(frozen=True)
class Ball(ActionSet):
    """The points within a Euclidean distance of a centre.

    For example, `Ball([0, 0], 1)` is the unit disc.
    """

    centre: Exact
    radius: Exact

    def bounds(self) -> tuple[list[Fraction], list[Fraction]]:
        centre = [exact_number(value, "the ball's centre") for value in entries(self.centre)]
        radius = exact_number(self.radius, "the ball's radius")
        if radius < 0:
            raise InputError(f"the action set is empty: the ball's radius is {float(radius):g}")
        if not centre:
            raise InputError("the action set is empty: the ball has no coordinates")
        return [value - radius for value in centre], [value + radius for value in centre]

    @cached_property
    def _centre(self) -> Floats:
        return column([(low + high) / 2 for low, high in zip(*self.bounds(), strict=True)])

    def sample(self, draws: Draws) -> Floats:
        reach = self.inradius * draws.uniform(1) ** (1 / self.size)
        return self._centre + reach * self.directions(draws)

    def project(self, points: Floats, margin: float = 0.0) -> Floats:
        radius, offsets = self.inradius - margin, points - self._centre
        distances = np.hypot.accumulate(np.abs(offsets))[-1]
        outside = distances > radius
        shrunk = self._centre + offsets * (radius / np.where(outside, distances, 1))
        return np.where(outside, shrunk, points)

    def moments(self) -> tuple[Floats, Floats]:
        return self._centre, np.full((self.size, 1), self.inradius / math.sqrt(self.size + 2))

    @cached_property
    def inradius(self) -> float:
        return float(exact_number(self.radius, "the ball's radius"))


@dataclass(frozen=True)
class Simplex(ActionSet):
    """The vectors of `dimension` non-negative numbers that add up to 1."""

    dimension: int

    def bounds(self) -> tuple[list[Fraction], list[Fraction]]:
        size = to_count(self.dimension, "the simplex's dimension", MAX_DIMENSION, least=0)
        if size == 0:
            raise InputError("the action set is empty: the simplex has no coordinates")
        return [Fraction(size == 1)] * size, [Fraction(1)] * size

    def sample(self, draws: Draws) -> Floats:
        cuts = np.zeros((self.size + 1, draws.runs))
        cuts[1:-1], cuts[-1] = np.sort(draws.uniform(self.size - 1), axis=0), 1
        return cuts[1:] - cuts[:-1]

    def project(self, points: Floats, margin: float = 0.0) -> Floats:
        floor = margin * math.sqrt(1 - 1 / self.size)
        # With the largest entry at 0, a long step cannot swallow the sum.
        points = points - points.max(axis=0)
        sums = np.cumsum(np.sort(points, axis=0)[::-1], axis=0) - (1 - self.size * floor)
        level = (sums / np.arange(1, self.size + 1)[:, None]).max(axis=0)
        projected: Floats = np.maximum(points - level, 0) + floor
        return projected

    def moments(self) -> tuple[Floats, Floats]:
        ones = np.ones((self.size, 1))
        return ones / self.size, ones / math.sqrt(self.size * (self.size + 1))

    @property
    def inradius(self) -> float:
        return 1 / math.sqrt(self.size * self.freedom) if self.freedom else 0.0

    @property
    def freedom(self) -> int:
        return self.size - 1

    def directions(self, draws: Draws) -> Floats:
        return _normalised(_centred(draws.normal(self.size)))

    def tangent(self, gradient: Floats) -> tuple[Floats, Floats]:
        return super().tangent(_centred(gradient))


class JointSet:
    """The product of the players' sets. Rows `blocks[i]` of a joint action are player i's."""

    def __init__(self, sets: Sequence[ActionSet]) -> None:
        self.sets = tuple(sets)
        self.blocks = _blocks(sets)
        self.size = self.blocks[-1].stop
        # Neighbouring boxes act as one, which saves calls in every round.
        pieces: list[ActionSet] = []
        for boxes, group in groupby(sets, lambda piece: isinstance(piece, Box)):
            neighbours = list(group)
            pieces += [Box(*_joined_bounds(neighbours))] if boxes else neighbours
        self._pieces = list(zip(pieces, _blocks(pieces), strict=True))

    def bounds(self) -> tuple[list[Fraction], list[Fraction]]:
        return _joined_bounds(self.sets)

    def sample(self, draws: Draws) -> Floats:
        return _stacked([piece.sample(draws) for piece, _ in self._pieces])

    def fixed_sample(self, count: int) -> Floats:
        """Return uniform points that are the same in every call: 64 from each of many streams."""
        draws = Draws(0, range(count // 64))
        return np.hstack([self.sample(draws) for _ in range(64)])

    def project(self, points: Floats) -> Floats:
        return _stacked([piece.project(points[block]) for piece, block in self._pieces])

    def moments(self) -> tuple[Floats, Floats]:
        means, scales = zip(*(piece.moments() for piece in self.sets), strict=True)
        return _stacked(means), _stacked(scales)


def _blocks(sets: Sequence[ActionSet]) -> list[slice]:
    edges = accumulate((piece.size for piece in sets), initial=0)
    return [slice(start, stop) for start, stop in pairwise(edges)]


def _joined_bounds(sets: Sequence[ActionSet]) -> tuple[list[Fraction], list[Fraction]]:
    lower, upper = zip(*(piece.bounds() for piece in sets), strict=True)
    return [low for part in lower for low in part], [high for part in upper for high in part]


def _stacked(parts: Sequence[Floats]) -> Floats:
    return parts[0] if len(parts) == 1 else np.concatenate(parts)


def _centred(vectors: Floats) -> Floats:
    centred: Floats = vectors - np.cumsum(vectors, axis=0)[-1] / len(vectors)
    return centred


def _normalised(vectors: Floats) -> Floats:
    return vectors / np.sqrt(loops.dot(vectors, vectors))
