"""Notices floating point in a lemma, also where it touches no argument and no ball.

A game's entries, its value and a `Fraction` that the lemma makes itself are plain numbers, which
tell nobody when they are rounded. So the call that is about to refute a lemma is watched.
"""

import math
import sys
from collections.abc import Callable
from fractions import Fraction
from types import FrameType

from precise_dynamics.base.numbers.digits import Digits
from proofs_check.lemmas.trials import current_trial

_COMPARISONS = {
    getattr(Fraction, f"__{name}__").__code__ for name in ("lt", "le", "gt", "ge", "eq")
}
_TO_FLOAT = Fraction.__float__.__code__
_ROUNDING_MODULES = ("mpmath.", Digits.__module__)
_OURS = ("precise_dynamics.", "proofs_check.")
# A fraction and a float that are further apart compare alike, however the float was rounded.
_NEARLY_EQUAL = Fraction(1, 10**12)


def noticing_floats(statement: Callable[[], bool]) -> Callable[[], bool]:
    """Return the statement, made to tell its trial if its own code computes in floating point."""

    def watched() -> bool:
        trial, top, before = current_trial(), sys._getframe(), sys.gettrace()
        assert trial is not None

        def on_call(frame: FrameType, event: str, argument: object) -> None:
            if _may_round(frame) and not _is_called_by_us(frame, top):
                trial.used_floats = True

        sys.settrace(on_call)
        try:
            return statement()
        finally:
            sys.settrace(before)

    return watched


def _may_round(frame: FrameType) -> bool:
    if frame.f_code in _COMPARISONS:
        exact, other = frame.f_locals.values()
        is_float = isinstance(other, float) and math.isfinite(other)
        return is_float and abs(exact - Fraction(other)) <= (abs(exact) or 1) * _NEARLY_EQUAL
    return frame.f_code is _TO_FLOAT or _module(frame).startswith(_ROUNDING_MODULES)


def _is_called_by_us(frame: FrameType, top: FrameType) -> bool:
    """Our frames between `top` and the lemma's own do not count."""
    modules = []
    while frame.f_back is not None and frame.f_back is not top:
        frame = frame.f_back
        modules.append(_module(frame))
    while modules and modules[-1].startswith(_OURS):
        modules.pop()
    return not modules or any(module.startswith(_OURS) for module in modules)


def _module(frame: FrameType) -> str:
    return str(frame.f_globals.get("__name__"))
