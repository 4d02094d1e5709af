"""Games with copies of each action, as in Theorem 3 of Cai et al."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from precise_dynamics.base.errors import InputError
from precise_dynamics.base.numbers.exact import Exact, to_count, to_fraction
from precise_dynamics.games.entries import MAX_ENTRIES, check_shape
from precise_dynamics.games.matrix import MatrixGame
from precise_dynamics.games.normal_form import Game, require_zero_sum
from precise_dynamics.games.scale import Scale


def duplicate(game: Game, n: int, alpha: Exact, m: int | None = None) -> MatrixGame:
    """Return n^(−α)·(A ⊗ ones(n, m)): n copies of each row and m, by default n, of each column.

    This is the game of Theorem 3 in Cai et al. (arXiv 2406.10631). Under OFTRL its block sums
    follow the run on A, for α = 0 (entropy), 1 (Euclidean), −1 (log barrier) or β − 1 (Tsallis).

    >>> from precise_dynamics import a_delta
    >>> duplicate(a_delta(0.01), 3, alpha=0).shape
    (6, 6)
    """
    game = require_zero_sum(game, "duplicate")
    n = to_count(n, "n", MAX_ENTRIES)
    m = n if m is None else to_count(m, "m", MAX_ENTRIES)
    power = to_fraction(alpha, "alpha")
    if m != n and power != 0:
        raise InputError(f"n = {n} and m = {m} may differ only for alpha = 0, which is entropy's")
    check_shape(game.shape[0] * n, game.shape[1] * m)
    losses, loss_sum, scale = game.losses, game.loss_sum, Scale(n, -power)
    if (factor := scale.rational) is not None:
        losses, scale = tuple(tuple(v * factor for v in row) for row in losses), game.scale
        loss_sum *= factor
    elif game.scale.base == n:
        scale = Scale(n, game.scale.exponent - power)
    elif game.scale != Scale():
        raise InputError(f"cannot scale by both {game.scale} and {scale}; duplicate just once")
    return replace(
        game,
        losses=_repeated((_repeated(row, m) for row in losses), n),
        scale=scale,
        loss_sum=loss_sum,
        row_labels=game.row_labels and _repeated(game.row_labels, n),
        column_labels=game.column_labels and _repeated(game.column_labels, m),
    )


def _repeated(items: Iterable[Any], times: int) -> tuple[Any, ...]:
    return tuple(item for item in items for _ in range(times))
