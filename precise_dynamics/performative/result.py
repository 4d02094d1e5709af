"""What many runs of a method leave: actions at some rounds, and statistics of their error."""

import math
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from precise_dynamics.base.errors import InputError
from precise_dynamics.base.immutable import cached_property
from precise_dynamics.base.numbers.floats import Floats
from precise_dynamics.performative.game import Game
from precise_dynamics.performative.methods import Method

_PER_DECADE, _SLOPE_POINTS = 30, 50


@dataclass(frozen=True, eq=False)
class Result:
    """The runs that `simulate` played. `mean_error` and `standard_error` go with the rounds in `t`.

    The error is ‖xᵗ − target‖². The target is the game's equilibrium, or the point given to
    `against`. `actions[k, j]` is run k's joint action in round `t[j]`; x¹ is the start.
    `approximation` names the estimator, if the method has one.
    """

    game: Game = field(repr=False)
    method: Method
    approximation: str | None
    seed: int
    t: NDArray[np.int64] = field(repr=False)
    actions: Floats = field(repr=False)
    target: Floats | None

    @property
    def seeds(self) -> int:
        return len(self.actions)

    @property
    def last(self) -> Floats:
        """Each run's joint action in the last round."""
        return self.actions[:, -1]

    def against(self, point: Any) -> "Result":
        """Return the same runs with errors measured from another joint action."""
        return replace(self, target=self.game.point(point, "the target"))

    @cached_property
    def errors(self) -> Floats:
        """Each run's error in each of the rounds `t`."""
        if self.target is None:
            raise InputError("errors need a target: give the Game an equilibrium, or use against()")
        errors: Floats = np.square(self.actions - self.target).sum(axis=2)
        return errors

    @property
    def mean_error(self) -> Floats:
        mean: Floats = self.errors.mean(axis=0)
        return mean

    @property
    def standard_error(self) -> Floats:
        """The standard error of `mean_error`, which is NaN for a single run."""
        return standard_error(self.errors)

    def error_at(self, t: int) -> tuple[float, float]:
        """Return the mean error in round t, and its standard error."""
        if t not in self.t:
            raise InputError(f"round {t} was not kept; ask for it with record=[{t}]")
        j = np.searchsorted(self.t, t)
        return float(self.mean_error[j]), float(self.standard_error[j])

    @property
    def slope(self) -> float:
        """The least-squares slope of log mean error on log t over the last decade, or NaN."""
        return self._fit[0]

    @property
    def slope_standard_error(self) -> float:
        return self._fit[1]

    @cached_property
    def _fit(self) -> tuple[float, float]:
        rounds = slope_rounds(int(self.t[-1]))
        errors = self.errors[:, np.searchsorted(self.t, rounds)]
        means = errors.mean(axis=0)
        if len(rounds) < 2 or not means.all():
            return math.nan, math.nan
        centred = np.log(rounds) - np.log(rounds).mean()
        weights = centred / (centred @ centred)
        # One run's errors are correlated in t, so the spread is taken over runs (the delta method).
        return float(weights @ np.log(means)), float(standard_error((errors / means) @ weights))


def standard_error(samples: Floats) -> Floats:
    """Return the standard error of the mean along the first axis."""
    if len(samples) < 2:
        return np.full(samples.shape[1:], np.nan)
    spread: Floats = samples.std(axis=0, ddof=1) / math.sqrt(len(samples))
    return spread


def slope_rounds(steps: int) -> NDArray[np.int64]:
    spaced = np.geomspace(max(1, steps / 10), steps, _SLOPE_POINTS)
    return np.unique(np.rint(spaced).astype(np.int64))


def kept_rounds(steps: int) -> NDArray[np.int64]:
    """Return rounds evenly spread in log t, with every power of ten and those of the slope."""
    exponents = np.arange(_PER_DECADE * len(str(steps))) / _PER_DECADE
    spread = np.rint(10**exponents).astype(np.int64)
    return np.union1d(spread[spread <= steps], slope_rounds(steps))
