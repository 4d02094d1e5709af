"""The options that choose a game, which `run`, `solve` and `sweep` share."""

from typing import TYPE_CHECKING

from precise_dynamics.cli.options import Option, text_options
from precise_dynamics.errors import InputError

if TYPE_CHECKING:
    from precise_dynamics.games import Game

GAME: list[Option] = [
    ("--delta", "D", "The game A_δ = [[1/2 + δ, 1/2], [0, 1]], for 0 < δ < 1/2."),
    ("--losses", "FILE", "A matrix that the row player minimises: CSV, TSV, text, .npy or .json."),
    ("--payoffs", "FILE", "A matrix that the row player maximises: the same formats, or .nfg."),
    (
        "--game",
        "NAME",
        "matching-pennies, rock-paper-scissors, regret-matching, a-delta:DX:DY or random:MxN:SEED.",
    ),
]


game_options = text_options(GAME)
"""Gives a command the parameters `delta`, `losses`, `payoffs` and `game`."""


def game_from_options(**options: str | None) -> "Game":
    """Return the game that exactly one of a command's game options describes."""
    from precise_dynamics.games.sources import GAME_SOURCES

    given = [name for name in GAME_SOURCES if options[name] is not None]
    if not given:
        raise InputError("give a game: --delta D, --losses FILE, --payoffs FILE or --game NAME")
    if len(given) > 1:
        flags = " and ".join(f"--{name}" for name in given)
        raise InputError(f"{flags} each give a game; keep just one")
    [name] = given
    return GAME_SOURCES[name](options[name])
