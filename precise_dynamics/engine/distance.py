"""The distance from a round's strategies to the set of equilibria, to all the run's digits."""

from collections.abc import Sequence
from typing import Any

from flint import arb, fmpq

from precise_dynamics.games import MatrixGame
from precise_dynamics.numbers.balls import working_precision
from precise_dynamics.numbers.digits import to_digits
from precise_dynamics.programs.arithmetic import Number

_GUARD_BITS = 32


def distance_to_equilibrium(game: MatrixGame, strategies: Sequence[Number], bits: int) -> Any:
    """Take x followed by y, and return their distance as `to_digits` would.

    A rational point near the strategies is projected exactly. A distance to a set is
    1-Lipschitz, so theirs differs from that point's by no more than they do from the point.
    """
    rows = game.shape[0]
    if isinstance(strategies[0], float):
        return float(game.distance_to_equilibrium(strategies[:rows], strategies[rows:]))
    places = bits + _GUARD_BITS
    with working_precision(places + _GUARD_BITS):
        balls = list(map(arb, strategies))
        point = [_on_grid(ball, places) for ball in balls]
        nearest = game.equilibria.nearest(point[:rows], point[rows:])
        squares = sum((p - q) ** 2 for p, q in zip(point, nearest, strict=True))
        moved = sum(abs(ball - p).upper() for ball, p in zip(balls, point, strict=True))
        return to_digits(arb(squares).sqrt() + arb(0, moved), bits, significant=False)


def _on_grid(ball: arb, places: int) -> fmpq:
    """Cut the midpoint to binary places: exactly, e^−10¹² would not fit in memory."""
    mantissa, exponent = map(int, ball.mid().man_exp())
    shift = exponent + places
    return fmpq(mantissa << shift if shift >= 0 else mantissa >> -shift, 1 << places)
