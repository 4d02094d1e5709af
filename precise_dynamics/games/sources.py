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
