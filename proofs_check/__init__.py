"""Checks of the slow-convergence theorem: its assumptions, lemmas and proof."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from proofs_check.assumptions import Assumptions, Constants, check_assumptions
    from proofs_check.claims import Claim, side_conditions, static_claims
    from proofs_check.derivation import Derivation, derive
    from proofs_check.verdicts import Check, Verdict, Witness

# Loaded on first use, so that `proofs-check --help` does not wait for sympy.
_MODULES = {
    "Assumptions": "assumptions",
    "Check": "verdicts",
    "Claim": "claims",
    "Constants": "assumptions",
    "Derivation": "derivation",
    "Verdict": "verdicts",
    "Witness": "verdicts",
    "check_assumptions": "assumptions",
    "derive": "derivation",
    "side_conditions": "claims",
    "static_claims": "claims",
}

__all__ = [
    "Assumptions",
    "Check",
    "Claim",
    "Constants",
    "Derivation",
    "Verdict",
    "Witness",
    "check_assumptions",
    "derive",
    "side_conditions",
    "static_claims",
]


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
