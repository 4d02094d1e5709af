"""Rigorous verdicts on Assumptions 1 and 2, with constants that are given or found."""

from proofs_check.assumptions.constants import Constants, TheoremConstant
from proofs_check.assumptions.deciding import Assumptions, check_assumptions
from proofs_check.assumptions.search import largest_delta_prime

__all__ = [
    "Assumptions",
    "Constants",
    "TheoremConstant",
    "check_assumptions",
    "largest_delta_prime",
]
