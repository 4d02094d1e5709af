"""Calls a lemma again, to notice what its numbers cannot report.

One thing is state outside the lemma, such as an iterator that a call uses up. The other is floating
point that touches no argument and no ball: a game's entries, its value and a `Fraction` that the
lemma makes itself are plain numbers, which tell nobody when they are rounded.
"""

import math
import sys
from collections.abc import Callable, Hashable
from contextlib import suppress
from fractions import Fraction
from types import FrameType
from typing import Literal

from flint import arb

from precise_dynamics.base.errors import InputError, LimitError, Undecided
from precise_dynamics.base.numbers.digits import Digits
from precise_dynamics.base.numbers.exact import looks_rounded, to_fraction
from proofs_check.lemmas.trials import NEARLY_EQUAL, Trial, current_trial

Statement = Callable[[], bool]

REPEATED_PATHS = 8
"""At exact points, where a second call costs as much as the first."""
NOT_REPEATABLE = (
    "makes other comparisons when it is called again on the same numbers; it must not use up an "
    "iterator from outside it, cache comparisons or draw random numbers"
)

_COMPARISONS = {
    getattr(Fraction, f"__{name}__").__code__ for name in ("lt", "le", "gt", "ge", "eq")
}
_TO_FLOAT = Fraction.__float__.__code__
_OURS = ("precise_dynamics.", "proofs_check.")


class SecondCalls:
    """Repeats the first call that takes each path through a lemma, for the first `most` paths."""

    def __init__(self, most: int) -> None:
        self._most = most
        self._firsts: dict[Hashable, tuple[Statement, Trial]] = {}
        self._has_seen_floats = False

    def keep(self, statement: Statement, trial: Trial) -> bool:
        """Keep a call for `still_agree`, and return whether its path is new."""
        path = trial.result is True, *(comparison.answer for comparison in trial.comparisons)
        if is_new := path not in self._firsts and len(self._firsts) < self._most:
            self._firsts[path] = statement, trial
        return is_new

    def agree(self, statement: Statement, first: Trial) -> bool:
        """Repeat a call on a new path, and any call once floats were seen. Tell `first` of them."""
        if not (self.keep(statement, first) or self._has_seen_floats):
            return True
        second = watched_again(statement, first)
        self._has_seen_floats |= second.used_floats or second.has_rounded_input
        return _agree(first, second)

    def still_agree(self) -> bool:
        """Repeat the kept calls after all others, which may have used up what these began on."""
        return all(_agree(first, _again(call, first)) for call, first in self._firsts.values())


def watched_again(statement: Statement, first: Trial) -> Trial:
    """Repeat a call, and tell both trials if the lemma's own code computes in floating point."""

    def watched() -> bool:
        second, top, before = current_trial(), sys._getframe(), sys.gettrace()
        assert second is not None

        def on_call(frame: FrameType, *_: object) -> None:
            if frame.f_code is to_fraction.__code__:
                second.has_rounded_input |= looks_rounded(frame.f_locals["value"])
            elif (rounding := _rounding_in(frame)) and not _is_called_by_us(frame, top):
                second.note_floats(are_decisive=rounding == "may decide")

        sys.settrace(on_call)
        try:
            return statement()
        finally:
            sys.settrace(before)

    if (second := _again(watched, first)).used_floats:
        first.note_floats(second.rests_on_floats)
    return second


def _again(statement: Statement, first: Trial) -> Trial:
    with suppress(Undecided, LimitError, InputError):  # It is kept as the trial's failure.
        (second := first.again()).call(statement)
    return second


def _agree(first: Trial, second: Trial) -> bool:
    for one, other in zip(first.comparisons, second.comparisons, strict=False):
        if not arb(one.difference).overlaps(arb(other.difference)):
            return False
        if one.answer != other.answer:  # A run that was kept has gained digits since.
            return True
    if second.failure is not None:
        return True
    if first.failure is not None:
        return len(second.comparisons) > len(first.comparisons)
    is_same_result = isinstance(first.result, Exception) or first.result is second.result
    return is_same_result and len(first.comparisons) == len(second.comparisons)


def _rounding_in(frame: FrameType) -> Literal["may decide", "occurs"] | None:
    if frame.f_code in _COMPARISONS:
        exact, other = frame.f_locals.values()
        is_float = isinstance(other, float) and math.isfinite(other)
        is_near = is_float and abs(exact - Fraction(other)) <= (abs(exact) or 1) * NEARLY_EQUAL
        return "may decide" if is_near else None
    if (module := _module(frame)) == Digits.__module__:
        return "may decide"  # The numbers of `simulate` compare without their errors.
    return "occurs" if frame.f_code is _TO_FLOAT or module.startswith("mpmath.") else None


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
