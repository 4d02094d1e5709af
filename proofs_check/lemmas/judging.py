"""Deciding one example of a lemma, although some of its comparisons are between overlapping balls.

Such a comparison is a tie. A lemma with ties is run again with more digits, whichever way the ties
would make it come out. So a lemma and its negation see the same numbers, and cannot both hold.
"""

import inspect
from collections.abc import Callable, Mapping
from contextlib import nullcontext
from enum import Enum, auto
from fractions import Fraction
from typing import Any, NamedTuple

from precise_dynamics.base.budget import deadline
from precise_dynamics.base.errors import InputError, LimitError, Undecided
from precise_dynamics.base.numbers.exact import exact_text
from proofs_check.lemmas.arguments import as_arguments
from proofs_check.lemmas.second_calls import NOT_REPEATABLE, SecondCalls, watched_again
from proofs_check.lemmas.trials import DIGITS, EQUAL_DIGITS, Trial, current_trial

Case = Mapping[str, Any]
"""A lemma's arguments, by name."""

# Each tie may double the paths through a lemma, so these cover eight ties.
_MAX_PATHS = 500
_RERUN_SECONDS = 120
IN_FLOATS = (
    "in floating point, where rounding may be the cause; compute with Fraction, Ball and play"
)


class Truth(Enum):
    HOLDS = auto()
    HOLDS_IF_EQUAL = auto()
    """It holds if the two sides of each tie are equal, as they seem to be."""
    HOLDS_IN_FLOATS = auto()
    FAILS = auto()
    UNKNOWN = auto()


class Judgement(NamedTuple):
    truth: Truth
    cause: str = ""
    """What stood in the way of HOLDS and FAILS."""
    rests_on_float: bool = False
    """Whether the rounding of a float could make it come out the other way."""


def require_fit(lemma: Callable[..., bool], case: Case, given: str) -> None:
    try:
        inspect.signature(lemma).bind(**case)
    except TypeError as error:
        raise InputError(f"{given} do not fit {name_of(lemma)}: {error}") from None


def name_of(lemma: Callable[..., bool]) -> str:
    return getattr(lemma, "__name__", "lemma")


def case_text(case: Case) -> str:
    def text(value: Any) -> str:
        if isinstance(value, tuple):
            return f"({', '.join(map(text, value))})"
        return exact_text(value) if isinstance(value, Fraction) else repr(value)

    return ", ".join(f"{name} = {text(value)}" for name, value in case.items()) or "its one case"


def judge_case(lemma: Callable[..., bool], case: Case, repeats: SecondCalls) -> Judgement:
    """Decide a lemma at exact arguments. An exception gets a note that says at which."""
    try:
        return judge(lambda: lemma(**as_arguments(dict(case))), repeats)
    except Exception as error:
        error.add_note(f"The lemma raised this at {case_text(case)}.")
        raise


def judge(statement: Callable[[], bool], repeats: SecondCalls | None = None) -> Judgement:
    """Decide a statement about balls. Its exceptions propagate, unless a guess led to them."""
    trials: list[Trial] = []

    def noted() -> bool:
        trials.extend(filter(None, [current_trial()]))
        return statement()

    judgement = _judge_with_more_digits(noted)
    if repeats:
        repeats.has_unproved_run |= any(trial.has_unproved_run for trial in trials)
        if repeats.has_unproved_run:
            trials[0].note_unproved_run()
    if judgement.truth is Truth.UNKNOWN:
        if repeats:
            repeats.keep(statement, trials[0])
        return judgement
    # Up to the first tie every answer is proved, so all calls get that far, unless a cache spares
    # them the work. It would hand them a guess, which they would take as proved.
    if min(len(trial.comparisons) for trial in trials) < trials[0].first_tie:
        raise InputError(
            "the lemma remembers comparisons of balls from an earlier call, so they cannot be "
            "repeated with more digits; remove the cache, or keep only runs in it"
        )
    # A failure in a first call stands, whatever a second would do.
    is_settled = judgement.truth is Truth.FAILS and len(trials) == 1
    if repeats and not (is_settled or repeats.agree(statement, trials[0])):
        raise InputError(f"the lemma {NOT_REPEATABLE}")
    if judgement.truth is Truth.FAILS:
        trials.append(watched_again(statement, Trial(trials[-1].digits)))
    if not any(trial.used_floats for trial in trials):
        return judgement
    if judgement.truth is Truth.FAILS:
        return Judgement(Truth.UNKNOWN, f"it fails there, but {IN_FLOATS}", rests_on_float=True)
    is_decisive = judgement.rests_on_float or any(trial.rests_on_floats for trial in trials)
    return Judgement(Truth.HOLDS_IN_FLOATS, f"it holds there, but {IN_FLOATS}", is_decisive)


def _judge_with_more_digits(statement: Callable[[], bool]) -> Judgement:
    for digits in DIGITS:
        is_rerun = digits > DIGITS[0]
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
    note = _float_note(first)
    if first.ties and first.result is True and first.is_plausible:
        if note and _is_same_for_all_answers(statement, first):
            return Judgement(Truth.HOLDS)
        return Judgement(Truth.HOLDS_IF_EQUAL, note, bool(note))
    is_final = first.has_most_digits or not any(tie.needs_digits for tie in first.ties)
    # A true equality has many ties that matter, so for it more digits come before this search.
    if (is_final or first.result is False) and _is_same_for_all_answers(statement, first):
        return Judgement(Truth.HOLDS if first.result else Truth.FAILS)
    return Judgement(Truth.UNKNOWN, _obstacle(first), bool(note)) if is_final else None


def _is_same_for_all_answers(statement: Callable[[], bool], first: Trial) -> bool:
    """Try every way of answering the ties. One of them is the truth."""
    if isinstance(first.result, Exception):
        return False
    try:
        return first.holds_on_all_paths(
            lambda trial: _run(statement, trial).result is first.result, _MAX_PATHS
        )
    except Undecided:
        return False


def _run(statement: Callable[[], bool], trial: Trial) -> Trial:
    error = trial.call(statement).result
    if not isinstance(error, Exception):
        return trial
    # After a doubtful guess, the lemma may be on a path that the true numbers never take.
    # But an exception that a second call does not repeat had some other cause.
    if trial.is_plausible or type(trial.again().call(statement).result) is not type(error):
        raise error
    return trial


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
