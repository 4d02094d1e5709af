"""The options that choose a game, which `run`, `solve` and `sweep` share."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import click

from precise_dynamics.cli.options import Command, Option, text_options

if TYPE_CHECKING:
    from precise_dynamics.games import Game

GAME: list[Option] = [
    ("--delta", "D", "The game A_δ = [[1/2 + δ, 1/2], [0, 1]], for 0 < δ < 1/2."),
    (
        "--losses",
        "FILE",
        "A matrix that the row player minimises, or a table of pairs: CSV, text, .xlsx, .npy, "
        '.json, or the matrix itself, as in "[[3,-1],[-2,4]]".',
    ),
    ("--payoffs", "FILE", "A matrix that the row player maximises: the same formats, or .nfg."),
    (
        "--game",
        "NAME",
        "matching-pennies, rock-paper-scissors, regret-matching, a-delta:DX:DY, random:MxN:SEED, "
        "shapley, jordan, congestion:A:B or random-general:MxNx…:SEED.",
    ),
]
_READING: list[Option] = [
    ("--losses-y", "FILE", "The column player's own losses, in the same rows and columns."),
    ("--payoffs-y", "FILE", "The column player's own payoffs, likewise."),
    ("--comma", "MEANING", "What the comma in 60,40 is: decimal, thousands, pair or separator."),
    ("--block", "N", "Which block or sheet of a table is the game: a number, all or players."),
]
_SWITCHES = {
    "header": "Whether a table's first row names the columns.",
    "labels": "Whether its first column names the rows.",
    "summary": "Whether its last row or column is a summary, to be left out.",
    "profiles": "Whether each line is one combination of actions, followed by the payoffs.",
}


def reading_options(command: Command) -> Command:
    """Give a command the options that say how to read `--losses` and `--payoffs`."""
    for name, text in reversed(_SWITCHES.items()):
        command = click.option(f"--{name}/--no-{name}", default=None, help=text)(command)
    return text_options(_READING)(command)


def game_options(command: Command) -> Command:
    """Give a command all the parameters that `game_from_options` takes."""
    return text_options(GAME)(reading_options(command))


def game_from_options(**options: Any) -> "Game":
    """Return the game that exactly one of a command's game options describes."""
    from precise_dynamics.games.sources import chosen_game

    return chosen_game(options)


def given_switches(options: Mapping[str, Any]) -> dict[str, bool]:
    """Return the switches that were given. Unlike with other flags, False is an answer."""
    return {name: options[name] for name in _SWITCHES if options.get(name) is not None}
