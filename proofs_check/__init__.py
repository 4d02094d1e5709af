"""Checks of the slow-convergence theorem: its assumptions, lemmas and proof."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from proofs_check.assumptions import Assumptions, Constants, check_assumptions
    from proofs_check.assumptions.derivation import Derivation, derive
    from proofs_check.auditing import Audit, audit
    from proofs_check.claim import Claim
    from proofs_check.forgetful.claims import side_conditions, static_claims
    from proofs_check.forgetful.lemmas.catalogue import Lemmas, check_lemmas
    from proofs_check.forgetful.theorem import Theorem, check_theorem
    from proofs_check.lemmas import Ball, check_lemma, play, weight
    from proofs_check.lemmas.ranges import RangeCheck, prove_lemma
    from proofs_check.verdicts import Check, Verdict, Witness

# Loaded on first use, so that `proofs-check --help` does not wait for sympy.
_MODULES = {
    "Assumptions": "assumptions",
    "Audit": "auditing",
    "Ball": "lemmas",
    "Check": "verdicts",
    "Claim": "claim",
    "Constants": "assumptions",
    "Derivation": "assumptions.derivation",
    "Lemmas": "forgetful.lemmas.catalogue",
    "RangeCheck": "lemmas.ranges",
    "Theorem": "forgetful.theorem",
    "Verdict": "verdicts",
    "Witness": "verdicts",
    "audit": "auditing",
    "check_assumptions": "assumptions",
    "check_lemma": "lemmas",
    "check_lemmas": "forgetful.lemmas.catalogue",
    "check_theorem": "forgetful.theorem",
    "derive": "assumptions.derivation",
    "play": "lemmas",
    "prove_lemma": "lemmas.ranges",
    "side_conditions": "forgetful.claims",
    "static_claims": "forgetful.claims",
    "weight": "lemmas",
}

__all__ = [
    "Assumptions",
    "Audit",
    "Ball",
    "Check",
    "Claim",
    "Constants",
    "Derivation",
    "Lemmas",
    "RangeCheck",
    "Theorem",
    "Verdict",
    "Witness",
    "audit",
    "check_assumptions",
    "check_lemma",
    "check_lemmas",
    "check_theorem",
    "derive",
    "play",
    "prove_lemma",
    "side_conditions",
    "static_claims",
    "weight",
]


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
