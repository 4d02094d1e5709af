"""Fictitious play, which best-responds to all that the others have played so far."""

from dataclasses import dataclass

from precise_dynamics.base.immutable import Immutable
from precise_dynamics.engine.programs.values import Value, constant, minimum, stack, where
from precise_dynamics.learners.rule import State


@dataclass(unsafe_hash=True)
class FictitiousPlay(Immutable):
    """Plays its start, and from then on the first action whose summed loss is least.

    It is the average strategies that converge in a zero-sum game, so ask for the measure `average`.
    See Brown, "Iterative Solution of Games by Fictitious Play" (1951).

    >>> from precise_dynamics import rock_paper_scissors, simulate
    >>> run = simulate(rock_paper_scissors(), FictitiousPlay(), 1000, digits=5, measures="average")
    >>> run.last.as_text()["average"]
    '0.04200'
    """

    name = "FP"

    def start(self, strategy: Value) -> State:
        return strategy, 0

    def play(self, state: State) -> Value:
        strategy: Value = state[0]
        return strategy

    def update(self, state: State, strategy: Value, losses: Value) -> State:
        totals = state[1] + losses
        best = self._first_least(totals)
        return where(abs(stack(range(len(totals))) - best), 0, 1), totals

    def _first_least(self, totals: Value) -> Value:
        """Never compare the least entry with itself, which a ball would take for a tie."""
        best, least = constant(0), totals[0]
        for action in range(1, len(totals)):
            best = where(least - totals[action], action, best)
            least = minimum(least, totals[action])
        return best


class FictitiousPlayOnGrid(FictitiousPlay):
    """The same rule, for a run in which every summed loss is a whole multiple of `spacing`.

    Totals less than half of that apart are then equal, so rounding cannot hide or make a tie.
    """

    spacing: Value

    def __init__(self, spacing: Value) -> None:
        self._initialise(spacing=spacing)

    def _first_least(self, totals: Value) -> Value:
        excess = totals - (totals.min() + self.spacing / 2)
        return where(excess, len(totals), stack(range(len(totals)))).min()
