"""Games of Nashpy, pygambit and QuantEcon. Each is known by an attribute, and never imported."""

from itertools import product
from typing import Any

from precise_dynamics.base.errors import InputError
from precise_dynamics.games.entries import Labels, check_profiles

_ATTRIBUTES = {
    "Nashpy": "payoff_matrices",
    "pygambit": "to_arrays",
    "QuantEcon": "payoff_profile_array",
}

PayoffArrays = tuple[list[Any], list[Labels]]
"""For each player an array, with an axis for each player, and the names of its actions."""


def payoff_arrays(game: Any) -> PayoffArrays | None:
    """Return the payoffs of one of these libraries' games, or None for anything else."""
    match _library(game):
        case "pygambit":
            return _from_gambit(game)
        case "Nashpy":
            arrays = list(game.payoff_matrices)
        case "QuantEcon":
            # Its `payoff_arrays` have each player's own axis first.
            by_profile = game.payoff_profile_array
            arrays = [by_profile[..., player] for player in range(by_profile.shape[-1])]
        case _:
            return None
    return arrays, [None] * len(arrays)


def refuse_as_losses(game: Any) -> None:
    if library := _library(game):
        raise InputError(f"a {library} game holds payoffs; use from_payoffs")


def _library(game: Any) -> str | None:
    return next((name for name, mark in _ATTRIBUTES.items() if hasattr(game, mark)), None)


def _from_gambit(game: Any) -> PayoffArrays:
    players = list(game.players)
    # Some versions have objects for players and strategies, and others names.
    actions = [
        p.strategies if hasattr(p, "strategies") else game.get_strategies(p) for p in players
    ]
    names = [tuple(getattr(action, "label", action) for action in own) for own in actions]
    check_profiles(shape := list(map(len, names)))
    try:
        arrays = game.to_arrays()
    except TypeError:
        # It stumbles over a profile without an outcome, which in Gambit pays everyone 0.
        import numpy as np

        arrays = [np.zeros(shape, object) for _ in players]
        for profile in product(*map(range, shape)):
            if (outcome := game[profile]) is not None:
                for array, player in zip(arrays, players, strict=True):
                    array[profile] = outcome[player]
    return arrays, [own if any(own) else None for own in names]
