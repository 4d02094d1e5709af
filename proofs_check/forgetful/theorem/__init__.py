"""Each step of Theorem 1's proof, checked on the proved trajectory."""

from proofs_check.forgetful.theorem.decision import check_theorem
from proofs_check.forgetful.theorem.report import Theorem

__all__ = ["Theorem", "check_theorem"]
