"""The measures that compare a round's strategies with a zero-sum game's equilibria.

One projects on a polytope and the other may be infinite, so a run does not compute them in every
round. Each is worked out afterwards, from enclosures of the strategies, unless a quantity names it.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from flint import arb, fmpq

from precise_dynamics.base.numbers.balls import to_ball
from precise_dynamics.base.numbers.floats import Floats
from precise_dynamics.engine.programs.values import Value, constant, log, where
from precise_dynamics.games import MatrixGame
from precise_dynamics.play.infinity import or_infinity

_GUARD_BITS = 32
_TINIEST = np.finfo(float).tiny


class Afterwards(NamedTuple):
    enclose: Callable[[MatrixGame, Sequence[arb], int], arb]
    """From balls around x and then y, and the bits wanted, to a ball around the measure."""
    in_floats: Callable[[MatrixGame, Floats, Floats], Floats]
    """From x and y, or a row of each for many rounds, to the measure."""
    traced: Callable[[MatrixGame, Value, Value], Value]


def _distance(game: MatrixGame, weights: Sequence[arb], bits: int) -> arb:
    """Project a rational point near the strategies exactly.

    A distance to a set is 1-Lipschitz, so theirs differs from that point's by no more than they
    do from the point.
    """
    rows = game.shape[0]
    point = [_on_grid(ball, bits + _GUARD_BITS) for ball in weights]
    nearest = game.equilibria.nearest(point[:rows], point[rows:])
    squares = sum((p - q) ** 2 for p, q in zip(point, nearest, strict=True))
    moved = sum(abs(ball - p).upper() for ball, p in zip(weights, point, strict=True))
    return arb(squares).sqrt() + arb(0, moved)


def _on_grid(ball: arb, places: int) -> fmpq:
    """Cut the midpoint to binary places: exactly, e^−10¹² would not fit in memory."""
    mantissa, exponent = map(int, ball.mid().man_exp())
    shift = exponent + places
    return fmpq(mantissa << shift if shift >= 0 else mantissa >> -shift, 1 << places)


def _kl(game: MatrixGame, weights: Sequence[arb], bits: int) -> arb:
    """Return KL(x*‖x) + KL(y*‖y), which is infinite if x or y lacks an action of x* or y*."""
    found = game.equilibrium()
    pairs = [(to_ball(p), w) for p, w in zip(found.x + found.y, weights, strict=True) if p]
    if any(weight <= 0 for _, weight in pairs):
        return arb.pos_inf()
    return sum((p * (p / weight).log() for p, weight in pairs), arb(0))


def _traced_kl(game: MatrixGame, x: Value, y: Value) -> Value:
    found, is_finite, total = game.equilibrium(), constant(1), constant(0)
    for target, strategy in ((found.x, x), (found.y, y)):
        for p, weight in ((p, strategy[action]) for action, p in enumerate(target) if p):
            # Each sign is tested by itself: the least of two tiny weights may lose its own.
            is_finite = where(weight, is_finite, 0)
            total += (log(p) - log(where(weight, weight, 1))) * p
    return or_infinity(is_finite, total)


def _traced_distance(game: MatrixGame, x: Value, y: Value) -> Value:
    return game.equilibria.traced_distance(x, y)


def _kl_in_floats(game: MatrixGame, xs: Floats, ys: Floats) -> Floats:
    weights = np.concatenate([xs, ys], axis=-1)
    with np.errstate(divide="ignore"):
        return kl_from_logarithms(game, np.log(np.maximum(weights[..., support(game)], 0)))


def support(game: MatrixGame) -> list[int]:
    """Return the actions that `kl` depends on, as places among x's and then y's weights."""
    found = game.equilibrium()
    return [place for place, weight in enumerate(found.x + found.y) if weight]


def kl_from_logarithms(game: MatrixGame, logarithms: Floats) -> Floats:
    """Return `kl` from the logarithms of the support's weights, which outlast float64's range."""
    found = game.equilibrium()
    target = np.array([weight for weight in found.x + found.y if weight], float).clip(_TINIEST)
    # Next to the equilibrium, rounding could take the sum below 0.
    return np.asarray(np.maximum((np.log(target) - logarithms) @ target, 0))


AFTERWARDS = {
    "distance": Afterwards(_distance, MatrixGame.distance_to_equilibrium, _traced_distance),
    "kl": Afterwards(_kl, _kl_in_floats, _traced_kl),
}
