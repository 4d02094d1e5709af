"""Exact zero-sum matrix games."""

from precise_dynamics.games.catalogue import (
    a_delta,
    a_delta_xy,
    matching_pennies,
    named_game,
    random_game,
    regret_matching_game,
    rock_paper_scissors,
)
from precise_dynamics.games.duplication import duplicate
from precise_dynamics.games.matrix import Equilibrium, MatrixGame, exact_strategy
from precise_dynamics.games.readers import read_losses, read_payoffs
from precise_dynamics.games.scale import Scale

__all__ = [
    "Equilibrium",
    "MatrixGame",
    "Scale",
    "a_delta",
    "a_delta_xy",
    "duplicate",
    "exact_strategy",
    "matching_pennies",
    "named_game",
    "random_game",
    "read_losses",
    "read_payoffs",
    "regret_matching_game",
    "rock_paper_scissors",
]
