"""Regularizers and their choice maps."""

from typing import Any

from precise_dynamics.base.errors import InputError
from precise_dynamics.regularizers.base import Regularizer
from precise_dynamics.regularizers.families import Entropy, Euclidean, LogBarrier, Tsallis

__all__ = ["Entropy", "Euclidean", "LogBarrier", "Regularizer", "Tsallis", "to_regularizer"]


def to_regularizer(regularizer: Any) -> Regularizer:
    """Accept `entropy`, `euclidean`, `log`, `tsallis:BETA`, or r(x) as text or in sympy."""
    if isinstance(regularizer, Regularizer):
        regularizer.refuse_subclass()
        return regularizer
    if isinstance(regularizer, str):
        name, colon, beta = regularizer.strip().lower().partition(":")
        if name == "tsallis":
            if not colon:
                raise InputError("tsallis needs its β, as in tsallis:1/2")
            return Tsallis(beta)
        for family in (Entropy, Euclidean, LogBarrier):
            if name == family.name and not colon:
                return family()
        if name.isalpha() and len(name) > 2:
            raise InputError(
                f"unknown regularizer {regularizer[:40]!r}; "
                "use entropy, euclidean, log, tsallis:BETA or a formula in x"
            )
    from precise_dynamics.regularizers.custom import Formula  # It loads sympy, which is slow.

    return Formula(regularizer)
