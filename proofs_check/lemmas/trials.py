"""One call of a lemma, and all that its numbers report about it, where no `except` can reach."""

import sys
from collections.abc import Callable, Hashable, Iterator
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Any, NamedTuple, TypeVar

import numpy as np
from flint import arb, fmpq

from precise_dynamics.base.errors import InputError, LimitError, Undecided
from precise_dynamics.base.numbers.balls import digits_to_bits, working_precision
from precise_dynamics.base.text import abbreviate
from precise_dynamics.engine.orbit import ON_UNPROVED_RUN

DIGITS = (30, 240, 1920)
"""What a lemma is run with, until its comparisons are decided."""
EQUAL_DIGITS = 300
"""Numbers pass as equal if the most digits do not separate them, and so many are proved."""
NEARLY_EQUAL = Fraction(1, 10**12)
"""Numbers that are further apart, for their size, compare alike however a float was rounded."""

GUARD_BITS = 64

Error = TypeVar("Error", bound=Exception)


class Comparison(NamedTuple):
    answer: bool
    difference: arb | fmpq
    """Of its two sides."""


class Tie(NamedTuple):
    """A comparison that the balls do not decide."""

    seems_equal: bool = False
    needs_digits: bool = False
    rounded_float: float | None = None
    """A float whose rounding error could change the answer."""


@dataclass
class Trial:
    """The ties numbered in `reversed_ties` get the opposite of their likely answer."""

    digits: int
    reversed_ties: frozenset[int] = frozenset()
    play: Callable[..., Any] | None = None
    """What plays the lemma's runs, if their inputs may be ranges."""
    comparisons: list[Comparison] = field(default_factory=list)
    ties: list[Tie] = field(default_factory=list)
    first_tie: int = 0
    """The number of the first comparison that was a tie, counted from 1."""
    answers: dict[Hashable, bool] = field(default_factory=dict)
    """To comparisons that are known to be the same whenever they come again."""
    used_floats: bool = False
    """Whether an exact number was rounded to a float, which hides what is then done with it."""
    rests_on_floats: bool = False
    """Whether their rounding may even have decided a comparison, so that it proves nothing."""
    has_unproved_run: bool = False
    has_rounded_input: bool = False
    """Whether a game, a rule or a start was given a float such as 1/3, and took it as exact."""
    is_watched: bool = False
    """Whether a trace function looks at every call, to find those floats."""
    failure: Exception | None = None
    """An error of ours that voids the call, even if the lemma caught it."""
    result: bool | Exception = False

    def note(self, answer: bool, difference: arb | fmpq, tie: Tie | None = None) -> bool:
        """Record a comparison, and return the answer to give. For a tie, pass the likely one."""
        if tie is not None:
            self.first_tie = self.first_tie or len(self.comparisons) + 1
            answer = answer != (len(self.ties) in self.reversed_ties)
            self.ties.append(tie)
        self.comparisons.append(Comparison(answer, difference))
        return answer

    def note_floats(self, are_decisive: bool) -> None:
        self.used_floats = True
        self.rests_on_floats |= are_decisive

    def note_unproved_run(self) -> None:
        self.has_unproved_run = self.used_floats = self.rests_on_floats = True

    def again(self, reversed_ties: frozenset[int] | None = None) -> "Trial":
        """Return a new trial like this one."""
        reversed_ties = self.reversed_ties if reversed_ties is None else reversed_ties
        return Trial(self.digits, reversed_ties, self.play)

    def holds_on_all_paths(self, is_as_wanted: Callable[["Trial"], bool], most: int) -> bool:
        """Test a new trial for each other way of answering the ties, if there are `most` at most.

        The test is to call the lemma in the trial that it is given, which shows its further ties.
        """
        trial, pending = self, list[frozenset[int]]()
        for _ in range(most):
            # Only ties after the last reversed one are reversed, so each path is taken once.
            later = range(max(trial.reversed_ties, default=-1) + 1, len(trial.ties))
            pending += [trial.reversed_ties | {number} for number in later]
            if not pending:
                return True
            if not is_as_wanted(trial := self.again(pending.pop())):
                return False
        return False

    @property
    def is_plausible(self) -> bool:
        """Whether all that it has guessed is that numbers which seem equal are equal."""
        return not self.reversed_ties and all(tie.seems_equal for tie in self.ties)

    @property
    def has_most_digits(self) -> bool:
        return self.digits >= DIGITS[-1]

    def call(self, statement: Callable[[], bool]) -> "Trial":
        """Keep the statement's answer, or its own exception, as the result. Raise a failure."""
        token = _TRIAL.set(self)
        listening = ON_UNPROVED_RUN.set(self.note_unproved_run)
        try:
            holds: Any = statement()
        except (Undecided, LimitError) as error:
            self.failure = self.failure or error
        except Exception as error:
            holds = error
        finally:
            _TRIAL.reset(token)
            ON_UNPROVED_RUN.reset(listening)
        if self.failure is None and not isinstance(holds, bool | np.bool_ | Exception):
            shown = abbreviate(repr(holds))
            self.failure = InputError(f"a lemma must return True or False, not {shown}")
        if self.failure is not None:
            raise self.failure
        self.result = holds if isinstance(holds, Exception) else bool(holds)
        return self


_TRIAL: ContextVar[Trial | None] = ContextVar("trial", default=None)


def current_trial() -> Trial | None:
    return _TRIAL.get()


@contextmanager
def unwatched() -> Iterator[None]:
    """Play rounds at full speed. They read no float, so a trace function has nothing to find."""
    trial, watch = _TRIAL.get(), sys.gettrace()
    if trial is None or not trial.is_watched:
        yield
        return
    sys.settrace(None)
    try:
        yield
    finally:
        sys.settrace(watch)


def voiding(error: Error) -> Error:
    """Record the error as the present trial's failure, and return it to be raised."""
    if (trial := _TRIAL.get()) is not None:
        trial.failure = trial.failure or error
    return error


def current_digits() -> int:
    return trial.digits if (trial := _TRIAL.get()) else DIGITS[0]


def current_bits() -> int:
    return digits_to_bits(current_digits()) + GUARD_BITS


def current_precision() -> AbstractContextManager[None]:
    return working_precision(current_bits())
