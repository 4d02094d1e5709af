"""A decision-dependent game: its players and their joint action, checked."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from precise_dynamics.base.errors import InputError
from precise_dynamics.base.numbers.floats import Floats
from precise_dynamics.base.text import abbreviate
from precise_dynamics.performative.arrays import (
    blaming,
    checked,
    column,
    entries,
    exact_number,
    point_text,
)
from precise_dynamics.performative.players import Player
from precise_dynamics.performative.seat import Seat
from precise_dynamics.performative.sets import ActionSet, JointSet


class Game:
    """Players whose data depend on the joint action x: their own actions, end to end.

    Errors are measured from `equilibrium`, if it is given.

    For example, `Game([airline, railway], equilibrium=[1, 2])`. `help(Player)` shows how to make
    those.
    """

    def __init__(self, players: Iterable[Player], equilibrium: Any = None) -> None:
        self.players = tuple(players) if isinstance(players, Iterable) else ()
        if not self.players or not all(isinstance(player, Player) for player in self.players):
            raise InputError("a game needs a list of one or more Player objects")
        labels = [
            f"player {number}" + (f" ({player.name})" if player.name else "")
            for number, player in enumerate(self.players, 1)
        ]
        symbols: list[Any] = []
        for label, player in zip(labels, self.players, strict=True):
            with blaming(label):
                symbols += _action_symbols(player)
        self.actions = JointSet([player.action_set for player in self.players])
        self.seats = []
        for label, player, block in zip(labels, self.players, self.actions.blocks, strict=True):
            with blaming(label):
                self.seats.append(Seat(label, player, block, symbols))
        self.equilibrium = (
            None if equilibrium is None else self.point(equilibrium, "the equilibrium")
        )

    def point(self, given: Any, name: str) -> Floats:
        """Return a joint action as floats, or refuse one that is outside an action set."""
        values = [
            value if isinstance(value, float) else _to_float(value, name)
            for part in (given if isinstance(given, list | tuple) else [given])
            for value in entries(part)
        ]
        point = checked(values, (self.actions.size,), name)
        # Loose enough for a point on the boundary that was typed with seven digits.
        strays = np.abs(self.actions.project(column(point))[:, 0] - point) > 1e-6 * (1 + abs(point))
        for seat in self.seats:
            if strays[seat.block].any():
                shown = point_text(point[seat.block])
                raise InputError(f"{seat.label}: {name} {shown} is outside the action set")
        return point


def check_game(game: Game) -> None:
    if not isinstance(game, Game):
        raise InputError(f"the game must be a performative Game, not a {type(game).__name__}")


def _action_symbols(player: Player) -> list[Any]:
    """Check the action set, and return a symbol or None for each of its coordinates."""
    if not isinstance(player.action_set, ActionSet):
        shown = abbreviate(repr(player.action_set))
        raise InputError(f"the action set must be a Box, Ball or Simplex, not {shown}")
    size = player.action_set.size
    if player.action is None:
        return [None] * size
    from precise_dynamics.performative.formulas import read_symbols

    symbols = read_symbols(player.action, "action")
    if len(symbols) != size:
        raise InputError(f"action has {len(symbols)} symbols, but its set has {size} coordinates")
    return symbols


def _to_float(value: Any, name: str) -> float:
    """Accept, besides exact input, sympy's irrational numbers."""
    real = getattr(value, "is_number", False) and value.is_real
    return float(value if real else exact_number(value, name))
