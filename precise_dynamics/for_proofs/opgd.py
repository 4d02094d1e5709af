"""The parts of decision-dependent games that users do not see."""

from precise_dynamics.performative.arrays import entries, positive_number
from precise_dynamics.performative.formulas import BatchFormula
from precise_dynamics.performative.game import check_game
from precise_dynamics.performative.schedules import Rate
from precise_dynamics.performative.seat import Seat
from precise_dynamics.performative.sets import ActionSet, JointSet

__all__ = [
    "ActionSet",
    "BatchFormula",
    "JointSet",
    "Rate",
    "Seat",
    "check_game",
    "entries",
    "positive_number",
]
