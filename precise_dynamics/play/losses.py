"""Each player's expected losses against the others' mixed strategies, as traced values."""

import math
from collections.abc import Sequence
from fractions import Fraction
from itertools import chain

import numpy as np

from precise_dynamics.games import Game
from precise_dynamics.play.rounds import Profile
from precise_dynamics.programs.values import LinearMap, Value, constant, lift, stack

# A finer grid is of no use to float64, and the least common multiple of many numbers is slow.
_MAX_GRID_BITS = 256


class Losses:
    """Called with a player and everyone's strategies, it gives the loss of each of its actions."""

    def __init__(self, game: Game) -> None:
        self._scale = constant(game.scale.base) ** game.scale.exponent
        self._players = [_Slices(game, player) for player in range(len(game.shape))]

    def __call__(self, player: int, strategies: Profile) -> Value:
        return self._players[player].against(strategies) * self._scale

    def spacing(self, starts: Sequence[Sequence[Fraction]]) -> Value | None:
        """Return a number that divides every loss, if each player plays its start or one action."""
        rows = (row for own in self._players for matrix in own.matrices for row in matrix.rows)
        denominator = math.prod(math.lcm(*(p.denominator for p in start)) for start in starts)
        common = 1
        for part in {entry.denominator for entry in chain.from_iterable(rows)}:
            common = math.lcm(common, part)
            if (common * denominator).bit_length() > _MAX_GRID_BITS:
                return None
        return self._scale / (common * denominator)


class _Slices:
    """One player's array of losses, cut into matrices.

    The other players form two groups. There is a matrix for each combination of the outer group's
    actions, with a column for each of the inner group's. Groups of equal size keep the traced
    program as short as the square root of the array. With two players there is just one matrix.
    """

    def __init__(self, game: Game, player: int) -> None:
        shape, rows = game.shape, game.loss_matrix(player)
        others = [other for other in range(len(shape)) if other != player]
        self.outer, columns = sorted(others, key=shape.__getitem__), 1
        self.inner: list[int] = []
        while self.outer and (not self.inner or columns**2 < len(rows[0])):
            self.inner.append(self.outer.pop())
            columns *= shape[self.inner[-1]]
        if len(others) < 2:
            self.matrices = [LinearMap(rows)]
            return
        places = np.arange(len(rows[0])).reshape([shape[other] for other in others])
        places = places.transpose([others.index(other) for other in self.outer + self.inner])
        self.matrices = [
            LinearMap(map(row.__getitem__, chosen) for row in rows)
            for chosen in places.reshape(-1, columns).tolist()
        ]

    def against(self, strategies: Profile) -> Value:
        inner, outer = ([strategies[i] for i in group] for group in (self.inner, self.outer))
        columns = inner[0] if len(inner) == 1 else stack(_joint(inner))
        parts = zip(self.matrices, _joint(outer), strict=True)
        return lift(sum(matrix(columns) * weight for matrix, weight in parts))


def _joint(strategies: Sequence[Value]) -> list[Value]:
    """Return the probability of each combination of actions, the last player's varying fastest."""
    weights = [constant(1)]
    for strategy in strategies:
        weights = [weight * strategy[i] for weight in weights for i in range(len(strategy))]
    return weights
