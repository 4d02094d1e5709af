"""Games by name."""

import hashlib
import re
from collections.abc import Callable
from fractions import Fraction

from precise_dynamics.errors import InputError
from precise_dynamics.games.entries import MAX_ENTRIES, check_shape
from precise_dynamics.games.matrix import MatrixGame
from precise_dynamics.numbers.exact import Exact, short_fraction, to_count, to_fraction, to_seed
from precise_dynamics.text import abbreviate


def matching_pennies() -> MatrixGame:
    """The row player wins 1 if the coins match, and loses 1 if not."""
    sides = ("heads", "tails")
    return MatrixGame.from_payoffs([[1, -1], [-1, 1]], row_labels=sides, column_labels=sides)


def rock_paper_scissors() -> MatrixGame:
    hands = ("rock", "paper", "scissors")
    payoffs = [[0, -1, 1], [1, 0, -1], [-1, 1, 0]]
    return MatrixGame.from_payoffs(payoffs, row_labels=hands, column_labels=hands)


def a_delta(delta: Exact) -> MatrixGame:
    """Return A_δ = [[1/2 + δ, 1/2], [0, 1]], for 0 < δ < 1/2."""
    value, half = to_fraction(delta, "delta"), Fraction(1, 2)
    if not 0 < value < half:
        shown = short_fraction(value)
        raise InputError(f"delta must lie strictly between 0 and 1/2, not {shown}")
    return MatrixGame.from_losses([[half + value, half], [0, 1]])


def a_delta_xy(delta_x: Exact, delta_y: Exact) -> MatrixGame:
    """A_{δx,δy} of arXiv 2503.02825: x* = (1 − δx, δx) and y* = (δy, 1 − δy)."""
    dx, dy = to_fraction(delta_x, "delta_x"), to_fraction(delta_y, "delta_y")
    for name, value in (("delta_x", dx), ("delta_y", dy)):
        if not 0 < value < 1:
            shown = short_fraction(value)
            raise InputError(f"{name} must lie strictly between 0 and 1, not {shown}")
    return MatrixGame.from_losses([[(1 - dy) / (1 - dx), (1 - dx - dy) / (1 - dx)], [0, 1]])


def regret_matching_game() -> MatrixGame:
    """The 3×3 game of arXiv 2311.00676, on which regret matching's last iterate is slow."""
    return MatrixGame.from_losses([[3, 0, -3], [0, 3, -4], [0, 0, 1]])


def random_game(rows: int, columns: int, seed: int = 0) -> MatrixGame:
    """Return losses drawn uniformly from the multiples of 1/1000 in [−1, 1].

    They come from SHAKE-256, since libraries' generators may change between versions.
    """
    m, n = to_count(rows, "rows", MAX_ENTRIES), to_count(columns, "columns", MAX_ENTRIES)
    check_shape(m, n)
    key = f"{m}x{n}:{to_seed(seed)}"
    stream = hashlib.shake_256(key.encode()).digest(8 * m * n)
    draws = [int.from_bytes(stream[k : k + 8]) % 2001 for k in range(0, len(stream), 8)]
    values = {draw: Fraction(draw - 1000, 1000) for draw in set(draws)}
    entries = [values[draw] for draw in draws]
    return MatrixGame.from_losses(entries[k : k + n] for k in range(0, m * n, n))


def _random_by_name(size: str, seed: Exact = 0) -> MatrixGame:
    if not (match := re.fullmatch(r"(\d{1,9})[x×](\d{1,9})", size)):
        raise InputError(f"a random game's size must look like 10x10, not {abbreviate(size)!r}")
    return random_game(int(match[1]), int(match[2]), seed)


# `sweep` splits its options at commas, so parameters follow colons.
_CATALOGUE: dict[str, Callable[..., MatrixGame]] = {
    "matching-pennies": matching_pennies,
    "rock-paper-scissors": rock_paper_scissors,
    "rps": rock_paper_scissors,
    "regret-matching": regret_matching_game,
    "a-delta:D": a_delta,
    "a-delta:DX:DY": a_delta_xy,
    "random:MxN": _random_by_name,
    "random:MxN:SEED": _random_by_name,
}


def named_game(name: str) -> MatrixGame:
    """Return a game of the catalogue, such as `matching-pennies` or `random:10x10:7`."""
    family, *parameters = name.strip().lower().split(":")
    family = re.sub("[_ ]", "-", family)
    for form, make in _CATALOGUE.items():
        if form.split(":")[0] == family and form.count(":") == len(parameters):
            return make(*parameters)
    raise InputError(f"there is no game {abbreviate(name)!r}; choose from {', '.join(_CATALOGUE)}")
