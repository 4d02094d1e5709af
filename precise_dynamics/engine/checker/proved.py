"""The type of every proved result, and its comparison with what was asked."""

from collections.abc import Iterable, Set
from dataclasses import InitVar, dataclass
from typing import Any, NamedTuple, Self

from precise_dynamics.base.immutable import Immutable
from precise_dynamics.engine.checker.hints import Hint
from precise_dynamics.engine.programs.stepping import Checkpoint
from precise_dynamics.engine.programs.system import System
from precise_dynamics.engine.programs.values import Value, Watch

SEAL = object()
"""Whatever asserts a fact is made with this, which only the checker's own modules import."""

Link = tuple["Link", Hint] | None
Subject = tuple[Value, ...] | Watch | None
"""Values to enclose, a watch to find the first round of, or None for a round's own numbers."""


@dataclass(frozen=True, eq=False)
class Sealed:
    """Other code can neither construct this nor copy it with changes."""

    seal: InitVar[object]

    def __post_init__(self, seal: object) -> None:
        _require_seal(seal)


def _require_seal(seal: object) -> None:
    if seal is not SEAL:
        raise TypeError("only the checker can make a proof")


@dataclass(frozen=True, eq=False)
class Trail:
    """How an enclosure was reached: a precision, and the hints that were accepted."""

    bits: int
    premises: frozenset[Checkpoint] = frozenset()
    """The stored states that it takes for granted. With none, the hints lead from round 1."""
    last: Link = None

    def then(self, hint: Hint) -> "Trail":
        return Trail(self.bits, self.premises, (self.last, hint))

    def hints(self) -> list[Hint]:
        hints, link = [], self.last
        while link is not None:
            link, hint = link
            hints.append(hint)
        return hints[::-1]


class Question(NamedTuple):
    """It is about the rounds from `first` to `last`, which differ only for a watch."""

    system: System
    subject: Subject
    first: int
    last: int


class Proved(Immutable, tuple[Any, ...]):
    """The answer to a `question`: balls that contain the true values, or rationals that equal them.

    For a watch it holds the first round that meets it, or is empty if there is none.
    """

    question: Question
    trail: Trail

    def __new__(cls, seal: object, numbers: Iterable[Any], about: Question, trail: Trail) -> Self:
        _require_seal(seal)
        proved = super().__new__(cls, numbers)
        vars(proved).update(question=about, trail=trail)
        return proved


def checked(answer: object, asked: Question, stored: Set[Checkpoint]) -> Proved:
    """Return an answer that came through the search, if it proves exactly what was asked.

    It may take nothing for granted but the `stored` states.
    """
    if type(answer) is not Proved:
        raise AssertionError("the search returned something that is not a proof")
    system, subject, first, last = answer.question
    if not (system is asked.system and subject is asked.subject):
        raise AssertionError("the search proved something other than what was asked for")
    if (first, last) != (asked.first, asked.last):
        raise AssertionError(f"the search proved other rounds than were asked for, from {first:,}")
    if not answer.trail.premises <= stored:
        raise AssertionError("the search took a state for granted that was never stored")
    return answer
