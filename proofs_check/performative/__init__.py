"""Derivations for decision-dependent games, and checks of the OPGD paper's theorems."""

from proofs_check.performative.analysis import Analysis, Point, analyse
from proofs_check.performative.bound import Bound, theorem1_bound
from proofs_check.performative.claims import opgd_claims
from proofs_check.performative.conditions import Conditions, check_theorem1, check_theorem2
from proofs_check.performative.exploration import Exploration, exploration_constants

__all__ = [
    "Analysis",
    "Bound",
    "Conditions",
    "Exploration",
    "Point",
    "analyse",
    "check_theorem1",
    "check_theorem2",
    "exploration_constants",
    "opgd_claims",
    "theorem1_bound",
]
