"""Calls a lemma again, to notice what its numbers cannot report.

One thing is state outside the lemma, such as an iterator that a call uses up. The other is floating
point that touches no argument and no ball: a game's entries, its value and a `Fraction` that the
lemma makes itself are plain numbers, which tell nobody when they are rounded.
"""

import math
import sys
from collections.abc import Callable
from contextlib import suppress
from fractions import Fraction
from types import FrameType

from flint import arb

from precise_dynamics.base.errors import InputError, LimitError, Undecided
from precise_dynamics.base.numbers.digits import Digits
from precise_dynamics.base.numbers.exact import looks_rounded, round_down, to_fraction
from precise_dynamics.runs.columns import SampledRun
from precise_dynamics.runs.iterate import Iterate
from precise_dynamics.runs.trajectory import Trajectory
from proofs_check.lemmas.trials import NEARLY_EQUAL, Trial, current_trial

Statement = Callable[[], bool]

# So many paths through a lemma are repeated at once, and so many after a search. A call on a box
# is cheap to repeat, as its runs are enclosed already.
_PATHS_AT_ONCE, _PATHS_LATER = 8, 64
NOT_REPEATABLE = (
    "makes other comparisons when it is called again on the same numbers; it must not use up an "
    "iterator from outside it, cache comparisons or draw random numbers"
)

_COMPARISONS = {
    getattr(Fraction, f"__{name}__").__code__ for name in ("lt", "le", "gt", "ge", "eq")
}
_TO_FLOAT = Fraction.__float__.__code__
_SHORT_DIGITS = 12
_RUN_MODULES = (SampledRun.__module__, Trajectory.__module__, Iterate.__module__)
_PLOT_ARRAYS = ("gaps", "paths", "curves", "lyapunov_exponent")
_OURS = ("precise_dynamics.", "proofs_check.")


class SecondCalls:
    """Repeats the first call that takes each path through a lemma."""

    def __init__(self) -> None:
        self._repeated: set[tuple[bool, ...]] = set()
        self._kept: dict[tuple[bool, ...], tuple[Statement, Trial]] = {}
        self._has_seen_floats = False
        self.has_unproved_run = False
        """Whether any call began one. A cache may hand it to the later calls."""

    def agree(self, statement: Statement, first: Trial) -> bool:
        """Repeat a call on a new path, and any call once floats were seen. Tell `first` of them."""
        if _path(first) not in self._repeated and len(self._repeated) < _PATHS_AT_ONCE:
            self._repeated.add(_path(first))
        elif not self._has_seen_floats:
            return True
        second = watched_again(statement, first)
        self._has_seen_floats |= second.used_floats or second.has_rounded_input
        return _agree(first, second)

    def keep(self, statement: Statement, first: Trial) -> None:
        if len(self._kept) < _PATHS_LATER:
            self._kept.setdefault(_path(first), (statement, first))

    def still_agree(self) -> bool:
        """Repeat the kept calls after all others, which may have used up what these began on."""
        return all(_agree(first, _again(call, first)) for call, first in self._kept.values())


def watched_again(statement: Statement, first: Trial) -> Trial:
    """Repeat a call, and tell both trials if the lemma's own code computes in floating point."""

    def watched() -> bool:
        second, top, before = current_trial(), sys._getframe(), sys.gettrace()
        assert second is not None
        second.is_watched = True

        def on_call(frame: FrameType, *_: object) -> None:
            if frame.f_code is to_fraction.__code__:
                value = frame.f_locals["value"]
                second.has_rounded_input |= looks_rounded(value)
                if isinstance(value, Digits):  # A result of one run is the input of another.
                    second.note_floats(are_decisive=True)
            elif _makes_floats(frame) or (
                _may_round(frame, second) and not _is_called_by_us(frame, top)
            ):
                second.note_floats(are_decisive=not _loses_no_digit(frame))

        sys.settrace(on_call)
        try:
            return statement()
        finally:
            sys.settrace(before)

    if (second := _again(watched, first)).used_floats:
        first.note_floats(second.rests_on_floats)
    return second


def _path(trial: Trial) -> tuple[bool, ...]:
    return trial.result is True, *(comparison.answer for comparison in trial.comparisons)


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


def _makes_floats(frame: FrameType) -> bool:
    """Whether it reads a run's arrays for plots, or a round that has no proof."""
    run = frame.f_locals.get("self") if _module(frame) in _RUN_MODULES else None
    if isinstance(run, Iterate):
        return not vars(run).get("certified", True)
    return run is not None and frame.f_code.co_name in _PLOT_ARRAYS


def _may_round(frame: FrameType, trial: Trial) -> bool:
    if frame.f_code in _COMPARISONS:
        exact, other = frame.f_locals.values()
        is_float = isinstance(other, float) and math.isfinite(other)
        if not (is_float or (trial.has_rounded_input and type(other) in (Fraction, int))):
            return False
        return bool(abs(exact - Fraction(other)) <= (abs(exact) or 1) * NEARLY_EQUAL)
    # The numbers of `simulate` compare without their errors.
    return frame.f_code is _TO_FLOAT or _module(frame).startswith(("mpmath.", Digits.__module__))


def _loses_no_digit(frame: FrameType) -> bool:
    """Whether it turns a short decimal into a float, whose rounding a ball then allows for."""
    if frame.f_code is not _TO_FLOAT:
        return False
    (exact,) = frame.f_locals.values()
    return bool(round_down(exact, _SHORT_DIGITS) == exact)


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
