"""Proofs by invariants, on z3, about every game of a family and every regularizer."""

from proofs_check.invariants.functions import Function, Law, exp, floor, log, sqrt
from proofs_check.invariants.induction import prove_by_invariants
from proofs_check.invariants.outline import Stage, on_entry
from proofs_check.invariants.proofs import Obligation, Proof
from proofs_check.invariants.recurrences import Play
from proofs_check.invariants.terms import Condition, Term, greatest, least, parameters, varying_step
from proofs_check.invariants.unknown_regularizer import AnyChoiceMap

__all__ = [
    "AnyChoiceMap",
    "Condition",
    "Function",
    "Law",
    "Obligation",
    "Play",
    "Proof",
    "Stage",
    "Term",
    "exp",
    "floor",
    "greatest",
    "least",
    "log",
    "on_entry",
    "parameters",
    "prove_by_invariants",
    "sqrt",
    "varying_step",
]
