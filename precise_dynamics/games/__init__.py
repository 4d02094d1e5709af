"""Exact games: zero-sum matrices, and normal forms with any number of players."""

from precise_dynamics.games.catalogue import (
    a_delta,
    a_delta_xy,
    congestion_game,
    jordan_game,
    matching_pennies,
    named_game,
    random_game,
    random_general_game,
    regret_matching_game,
    rock_paper_scissors,
    shapley_game,
)
from precise_dynamics.games.duplication import duplicate
from precise_dynamics.games.matrix import Equilibrium, MatrixGame
from precise_dynamics.games.normal_form import (
    Game,
    NormalFormGame,
    game_from_dict,
    require_zero_sum,
)
from precise_dynamics.games.readers import read_losses, read_payoffs
from precise_dynamics.games.rounding import exact_strategy
from precise_dynamics.games.scale import Scale

__all__ = [
    "Equilibrium",
    "Game",
    "MatrixGame",
    "NormalFormGame",
    "Scale",
    "a_delta",
    "a_delta_xy",
    "congestion_game",
    "duplicate",
    "exact_strategy",
    "game_from_dict",
    "jordan_game",
    "matching_pennies",
    "named_game",
    "random_game",
    "random_general_game",
    "read_losses",
    "read_payoffs",
    "regret_matching_game",
    "require_zero_sum",
    "rock_paper_scissors",
    "shapley_game",
]
