"""The step that a player takes if the schedule names no η."""

import numpy as np

from precise_dynamics.base.numbers.floats import Floats
from precise_dynamics.performative.arrays import column
from precise_dynamics.performative.sets import JointSet

_SHARE, _POWER = 0.5, 0.75


class DefaultSteps:
    """η = width / (2·t^(3/4)·size), where size is the root mean square of the gradients so far.

    Width and size make the step the same in any units of the actions and the losses. With t^(−1),
    a step too short for the unknown τ would spoil the rate; with t^(−3/4) it only delays it.
    """

    def __init__(self, actions: JointSet, runs: int) -> None:
        self._actions = actions
        self._widths = column([high - low for low, high in zip(*actions.bounds(), strict=True)])
        self._norms = np.zeros((actions.size, runs))

    def step(self, gradient: Floats, t: int) -> Floats:
        """Take in round t's finite gradient, and return η times it."""
        pairs = zip(self._actions.sets, self._actions.blocks, strict=True)
        felt, sizes = zip(*(piece.felt(gradient[block]) for piece, block in pairs), strict=True)
        self._norms = np.hypot(self._norms, np.concatenate(sizes))
        direction = np.concatenate(felt) / np.where(self._norms > 0, self._norms, 1)
        step: Floats = _SHARE * t ** (0.5 - _POWER) * self._widths * direction
        return step
