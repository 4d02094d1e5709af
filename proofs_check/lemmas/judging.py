"""Deciding one example of a lemma, although some of its comparisons are between overlapping balls.

Such a comparison is a tie. A lemma with ties is run again with more digits, whichever way the ties
would make it come out. So a lemma and its negation see the same numbers, and cannot both hold.
"""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from contextvars import ContextVar
from dataclasses import dataclass, field, replace
from enum import Enum, auto
from typing import Any, NamedTuple

import numpy as np

from precise_dynamics.for_proofs.basics import (
    InputError,
    LimitError,
    Undecided,
    abbreviate,
    deadline,
    digits_to_bits,
    working_precision,
)

EQUAL_DIGITS = 300
"""Numbers pass as equal if the most digits do not separate them, and so many are proved."""

_DIGITS = (30, 240, 1920)
_GUARD_BITS = 64
_MAX_TRIALS = 500
_RERUN_SECONDS = 120


class Truth(Enum):
    HOLDS = auto()
    HOLDS_IF_EQUAL = auto()
    """It holds if the two sides of each tie are equal, as they seem to be."""
    FAILS = auto()
    UNKNOWN = auto()


class Judgement(NamedTuple):
    truth: Truth
    cause: str = ""
    """What stood in the way of HOLDS and FAILS."""


class Tie(NamedTuple):
    """A comparison that the balls do not decide."""

    seems_equal: bool
    needs_digits: bool
    rounded_float: float | None
    """A float whose rounding error could change the answer."""


@dataclass
class Trial:
    """One call of the lemma. The ties numbered in `reversed_ties` get the opposite answer."""

    digits: int
    reversed_ties: frozenset[int] = frozenset()
    comparisons: int = 0
    """How many comparisons of balls it has made."""
    first_tie: int = 0
    """How many it had made when it met its first tie."""
    ties: list[Tie] = field(default_factory=list)
    result: bool | Exception = False
    play: Callable[..., Any] | None = None
    """What plays the lemma's runs, if their inputs may be ranges."""

    def answer(self, tie: Tie, likely: bool) -> bool:
        self.first_tie = self.first_tie or self.comparisons
        self.ties.append(tie)
        return likely != (len(self.ties) - 1 in self.reversed_ties)

    def other_answers(self) -> list[frozenset[int]]:
        """Return the ties to reverse in further trials, so that each path is taken just once."""
        later = range(max(self.reversed_ties, default=-1) + 1, len(self.ties))
        return [self.reversed_ties | {number} for number in later]

    @property
    def is_plausible(self) -> bool:
        """Whether all that it has guessed is that numbers which seem equal are equal."""
        return not self.reversed_ties and all(tie.seems_equal for tie in self.ties)

    @property
    def has_most_digits(self) -> bool:
        return self.digits >= _DIGITS[-1]


_TRIAL: ContextVar[Trial | None] = ContextVar("trial", default=None)


def current_trial() -> Trial | None:
    return _TRIAL.get()


def current_digits() -> int:
    return trial.digits if (trial := _TRIAL.get()) else _DIGITS[0]


def current_bits() -> int:
    return digits_to_bits(current_digits()) + _GUARD_BITS


def current_precision() -> AbstractContextManager[None]:
    return working_precision(current_bits())


def judge(statement: Callable[[], bool]) -> Judgement:
    """Decide a statement about balls. Its exceptions propagate, unless a guess led to them."""
    trials: list[Trial] = []

    def noted() -> bool:
        trials.extend(filter(None, [current_trial()]))
        return statement()

    judgement = _judge_with_more_digits(noted)
    # Up to the first tie every answer is proved, so all calls get that far, unless a cache spares
    # them the work. It would hand them a guess, which they would take as proved.
    remembers = min(trial.comparisons for trial in trials) < trials[0].first_tie
    if remembers and judgement.truth is not Truth.UNKNOWN:
        raise InputError(
            "the lemma remembers comparisons of balls from an earlier call, so they cannot be "
            "repeated with more digits; remove the cache, or keep only runs in it"
        )
    return judgement


def _judge_with_more_digits(statement: Callable[[], bool]) -> Judgement:
    for digits in _DIGITS:
        is_rerun = digits > _DIGITS[0]
        task = f"running it again with {digits:,} digits"
        try:
            with deadline(_RERUN_SECONDS, task) if is_rerun else nullcontext():
                if judgement := _judge_with(digits, statement):
                    return judgement
        except Undecided as error:
            cause = str(error)
        except LimitError as error:
            return Judgement(Truth.UNKNOWN, str(error))
    return Judgement(Truth.UNKNOWN, cause)


def _judge_with(digits: int, statement: Callable[[], bool]) -> Judgement | None:
    """Return None if more digits may help."""
    first = _run(statement, Trial(digits))
    if first.ties and first.result is True and first.is_plausible:
        return Judgement(Truth.HOLDS_IF_EQUAL, _float_note(first))
    is_final = first.has_most_digits or not any(tie.needs_digits for tie in first.ties)
    # A true equality has many ties that matter, so for it more digits come before this search.
    if (is_final or first.result is False) and _is_same_for_all_answers(statement, first):
        return Judgement(Truth.HOLDS if first.result else Truth.FAILS)
    return Judgement(Truth.UNKNOWN, _obstacle(first)) if is_final else None


def _is_same_for_all_answers(statement: Callable[[], bool], first: Trial) -> bool:
    """Try every way of answering the ties. One of them is the truth."""
    if isinstance(first.result, Exception):
        return False
    trial, pending = first, list[frozenset[int]]()
    for _ in range(_MAX_TRIALS):
        pending += trial.other_answers()
        if not pending:
            return True
        try:
            trial = _run(statement, Trial(first.digits, pending.pop()))
        except Undecided:
            return False
        if trial.result is not first.result:
            return False
    return False


def _run(statement: Callable[[], bool], trial: Trial) -> Trial:
    call_in_trial(statement, trial)
    if isinstance(error := trial.result, Exception):
        # After a doubtful guess, the lemma may be on a path that the true numbers never take.
        # But an exception that a second call does not repeat had some other cause.
        if trial.is_plausible:
            raise error
        again = replace(trial, ties=[])
        call_in_trial(statement, again)
        if type(again.result) is not type(error):
            raise error
    return trial


def call_in_trial(statement: Callable[[], bool], trial: Trial) -> None:
    token = _TRIAL.set(trial)
    try:
        holds = statement()
    except (Undecided, LimitError):
        raise
    except Exception as error:
        trial.result = error
        return
    finally:
        _TRIAL.reset(token)
    if not isinstance(holds, bool | np.bool_):
        raise InputError(f"a lemma must return True or False, not {abbreviate(repr(holds))}")
    trial.result = bool(holds)


def _obstacle(trial: Trial) -> str:
    if any(tie.needs_digits for tie in trial.ties):
        cause = f"{trial.digits:,} digits neither separate two of its numbers nor show them equal"
    elif note := _float_note(trial):
        cause = f"it depends on {note}; write an int, a Fraction or a Ball"
    else:
        cause = f"it needs two numbers to differ, and they agree to {EQUAL_DIGITS} digits"
    if isinstance(trial.result, Exception):
        cause += f", and after a guess at that comparison it raised {trial.result!r}"
    return cause


def _float_note(trial: Trial) -> str:
    floats = [tie.rounded_float for tie in trial.ties if tie.rounded_float is not None]
    return f"the float {floats[0]} being exact" if floats else ""
