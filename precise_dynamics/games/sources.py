"""The options that give a game, as the command line and sweeps name them."""

from collections.abc import Callable
from typing import Any

from precise_dynamics.games.catalogue import a_delta, named_game
from precise_dynamics.games.normal_form import Game
from precise_dynamics.games.readers import read_losses, read_payoffs

GAME_SOURCES: dict[str, Callable[[Any], Game]] = {
    "delta": a_delta,
    "losses": read_losses,
    "payoffs": read_payoffs,
    "game": named_game,
}

from typing import Any


def game_keys(game: Game) -> dict[str, Any]:
    """Return what was read, for JSON: `shape`, and the labels if there are any."""
    named: dict[str, Any] = {"labels": game.labels if any(game.labels) else None}
    if len(game.shape) == 2:
        named = dict(zip(("row_labels", "column_labels"), game.labels, strict=True))
    return {"shape": list(game.shape)} | {key: names for key, names in named.items() if names}
