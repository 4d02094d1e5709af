"""The Euclidean distance from strategies to a game's set of equilibria."""

from collections.abc import Sequence

import numpy as np
from flint import fmpq, fmpq_mat, fmpz, fmpz_mat
from numpy.typing import ArrayLike

from precise_dynamics.base.errors import InputError, LimitError
from precise_dynamics.base.numbers.balls import to_fmpq
from precise_dynamics.base.numbers.floats import Floats
from precise_dynamics.engine.programs.values import Value, maximum, sqrt, stack
from precise_dynamics.games.entries import Matrix, Strategy
from precise_dynamics.games.equilibrium import positive_integers
from precise_dynamics.games.polytope import Constraint, Face, Polytope

# An exact projection takes time cubic in their number.
MAX_TIED_ACTIONS = 1000
# A traced distance computes a bound for each face, in every round.
_MAX_FACES = 300


class EquilibriumSet:
    """All equilibria of a game: any optimal x goes with any optimal y."""

    def __init__(self, losses: Matrix, x: Strategy, y: Strategy) -> None:
        matrix = fmpz_mat(positive_integers(losses))
        self._x = _OptimalStrategies(matrix, x, y)
        self._y = _OptimalStrategies(-matrix.transpose(), y, x)

    def distance(self, x: ArrayLike, y: ArrayLike) -> Floats:
        xs, ys = self._x.checked(x, "x"), self._y.checked(y, "y")
        if xs.shape[:-1] != ys.shape[:-1]:
            raise InputError(f"x and y must cover the same rounds, not {xs.shape} and {ys.shape}")
        squares = self._x.squared_distances(xs) + self._y.squared_distances(ys)
        return np.sqrt(squares.reshape(xs.shape[:-1]))

    def nearest(self, x: Sequence[fmpq], y: Sequence[fmpq]) -> list[fmpq]:
        """Return the equilibrium nearest to (x, y), exactly, as its x followed by its y."""
        return self._x.nearest(x) + self._y.nearest(y)

    def traced_distance(self, x: Value, y: Value) -> Value:
        return sqrt(maximum(self._x.traced_square(x) + self._y.traced_square(y), 0))


class _OptimalStrategies:
    """The optimal strategies of the player who picks a row of `losses`."""

    def __init__(self, losses: fmpz_mat, own: Strategy, other: Strategy) -> None:
        self._point = np.array(own, dtype=float)
        self._exact_point = list(map(to_fmpq, own))
        self._polytope = None
        # Every optimal strategy keeps to the best replies to `other`, and holds each column that
        # `other` plays to exactly the value.
        expected = (fmpq_mat(losses) * fmpq_mat([[to_fmpq(p)] for p in other])).entries()
        value = min(expected)
        self._replies = np.array([loss == value for loss in expected])
        replies = np.flatnonzero(self._replies).tolist()
        columns = [tuple(losses[i, j] for i in replies) for j in range(len(other))]
        played = dict.fromkeys(column for column, p in zip(columns, other, strict=True) if p)
        # The weights of `other` combine these equations into "the probabilities add up to 1",
        # since the value of a game whose entries all have one sign is not 0.
        equations = _independent(list(played))
        if len(equations) == len(replies):
            return
        if len(replies) > MAX_TIED_ACTIONS:
            raise LimitError(
                f"the distance to equilibrium allows {MAX_TIED_ACTIONS:,} equally good actions "
                f"in a degenerate game, and this one has {len(replies):,}"
            )
        unplayed = [column for column in dict.fromkeys(columns) if column not in played]
        at_most_value: list[Constraint] = [[*column, -value] for column in equations + unplayed]
        non_negative = (-np.eye(len(replies), len(replies) + 1, dtype=int)).tolist()
        self._polytope = Polytope([*at_most_value, *non_negative], len(equations))

    def checked(self, strategies: ArrayLike, name: str) -> Floats:
        try:
            array = np.asarray(strategies, dtype=float)
        except (TypeError, ValueError) as error:
            raise InputError(f"{name} must be an array of floats: {error}") from None
        if array.shape[-1:] != self._point.shape:
            raise InputError(
                f"{name} must have {len(self._point)} probabilities a round, "
                f"not the shape {array.shape}"
            )
        if not (abs(array - 0.5) <= 1).all():
            raise InputError(f"{name} must hold probabilities, from 0 to 1")
        return array

    def nearest(self, strategy: Sequence[fmpq]) -> list[fmpq]:
        if self._polytope is None:
            return self._exact_point
        kept = [p for p, is_reply in zip(strategy, self._replies, strict=True) if is_reply]
        projected = iter(self._polytope.nearest(kept))
        return [next(projected) if is_reply else fmpq(0) for is_reply in self._replies]

    def traced_square(self, strategy: Value) -> Value:
        """Return the squared distance: the greatest dual bound, as one of them is attained."""
        if self._polytope is None:
            offset = strategy - stack(self._exact_point)
            return offset @ offset
        kept, others = (
            [strategy[at] for at in np.flatnonzero(mask).tolist()]
            for mask in (self._replies, ~self._replies)
        )
        bounds = stack(_dual_bound(face, kept) for face in self._polytope.faces(_MAX_FACES))
        return bounds.max() + sum(weight * weight for weight in others)

    def squared_distances(self, strategies: Floats) -> Floats:
        points = strategies.reshape(-1, len(self._point))
        if self._polytope is None:
            offsets, within = points - self._point, np.zeros(len(points))
        else:
            offsets = points[:, ~self._replies]
            within = self._polytope.squared_distances(points[:, self._replies])
        squares: Floats = within + np.einsum("ij,ij->i", offsets, offsets)
        return squares


def _dual_bound(face: Face, point: list[Value]) -> Value:
    """For constraints Nz + c ≤ 0 and any λ ≥ 0, the squared distance is ≥ 2λ·(Nz + c) − |Nᵀλ|².

    An equation's λ may have either sign. Equality holds for the multipliers of z's projection.
    """
    excess = stack(stack(row) @ stack([*point, 1]) for row in face.constraints)
    free = [stack(row) @ excess for row in face.inverse_gram]
    multipliers = stack([*free[: face.equations], *(maximum(m, 0) for m in free[face.equations :])])
    *normals, _ = zip(*face.constraints, strict=True)
    move = stack(stack(column) @ multipliers for column in normals)
    return 2 * (multipliers @ excess) - move @ move


def _independent(rows: list[tuple[fmpz, ...]]) -> list[tuple[fmpz, ...]]:
    """Return a basis from among the rows."""
    echelon, _, rank = fmpz_mat(rows).transpose().rref()
    return [rows[next(j for j, v in enumerate(row) if v)] for row in echelon.tolist()[:rank]]
