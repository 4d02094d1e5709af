"""Regret matching, RM+ and predictive RM+."""

from typing import ClassVar

from precise_dynamics.immutable import Immutable
from precise_dynamics.learners.rule import State
from precise_dynamics.programs.values import Value, lift, maximum, where


class RegretMatching(Immutable):
    """Plays the positive part of the summed regrets, normalised; the start if there is none."""

    name: ClassVar[str] = "RM"
    is_clipped: ClassVar[bool] = False
    is_predictive: ClassVar[bool] = False

    def start(self, strategy: Value) -> State:
        return strategy, 0 * strategy, 0

    def play(self, state: State) -> Value:
        opening, total, prediction = state
        if len(opening) == 1:
            return lift(opening)  # Its regret is exactly zero, which no ball could show.
        weights = maximum(total + prediction, 0)
        mass = weights.sum()
        return where(mass, weights / where(mass, mass, 1), opening)

    def update(self, state: State, strategy: Value, losses: Value) -> State:
        opening, total, prediction = state
        if len(opening) == 1:
            return state
        regrets = strategy @ losses - losses
        total = maximum(total + regrets, 0) if self.is_clipped else total + regrets
        return opening, total, regrets if self.is_predictive else prediction

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self)

    def __hash__(self) -> int:
        return hash(type(self))

    def __repr__(self) -> str:
        return f"{type(self).__name__}()"


class RegretMatchingPlus(RegretMatching):
    """Regret matching that clips its sums at zero in every round."""

    name, is_clipped = "RM+", True


class PredictiveRegretMatchingPlus(RegretMatchingPlus):
    """RM+ that adds the latest regrets once more before it plays."""

    name, is_predictive = "PRM+", True
