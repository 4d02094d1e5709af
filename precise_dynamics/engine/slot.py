"""A part of a run's state."""

from typing import NamedTuple

from precise_dynamics.programs.values import Value


class Slot(NamedTuple):
    """A variable, its value in round 1, and its value in the next round."""

    variable: Value
    first: Value
    following: Value
