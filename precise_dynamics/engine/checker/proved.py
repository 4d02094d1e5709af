"""The type of every proved result."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Self

from precise_dynamics.engine.checker.hints import Hint

Link = tuple["Link", Hint] | None


@dataclass(frozen=True)
class Trail:
    """How an enclosure was reached from round 1: a precision, and the hints that were accepted."""

    bits: int
    last: Link = None

    def then(self, hint: Hint) -> "Trail":
        return Trail(self.bits, (self.last, hint))

    def hints(self) -> list[Hint]:
        hints, link = [], self.last
        while link is not None:
            link, hint = link
            hints.append(hint)
        return hints[::-1]


class Proved(tuple[Any, ...]):
    """Balls that contain the true values, or exact numbers that equal them.

    They are those of round `t`, or the answer of a search that began there.
    If `trail` is None, the proof starts from a stored state, which it takes for granted.
    """

    t: int
    trail: Trail | None

    def __new__(cls, numbers: Iterable[Any], t: int, trail: Trail | None) -> Self:
        proved = super().__new__(cls, numbers)
        proved.t, proved.trail = t, trail
        return proved


def is_proved_for(numbers: object, t: int) -> bool:
    """Tell a proof from a plain result. The search found the round, so it is compared here."""
    if isinstance(numbers, Proved) and numbers.t != t:
        raise AssertionError(f"round {t:,} was asked for, and round {numbers.t:,} was proved")
    return isinstance(numbers, Proved)
