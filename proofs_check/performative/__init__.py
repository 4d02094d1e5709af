"""Derivations for decision-dependent games, and checks of the OPGD paper's theorems."""

from proofs_check.performative.analysis import Analysis, Point, analyse
from proofs_check.performative.bound import Bound, theorem1_bound
from proofs_check.performative.conditions import (
    Conditions,
    Exploration,
    check_theorem1,
    check_theorem2,
    exploration_constants,
)
from proofs_check.performative.findings import opgd_claims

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
