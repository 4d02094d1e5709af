"""Exact zero-sum matrix games."""

from precise_dynamics.games.matrix import MatrixGame, a_delta, duplicate, exact_strategy
from precise_dynamics.games.scale import Scale

__all__ = ["MatrixGame", "Scale", "a_delta", "duplicate", "exact_strategy"]
