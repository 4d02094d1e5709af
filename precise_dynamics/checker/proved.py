"""The type of every proved result."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Self

from precise_dynamics.checker.hints import Hint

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

    If `trail` is None, the proof starts from a stored state, which it takes for granted.
    """

    trail: Trail | None

    def __new__(cls, numbers: Iterable[Any], trail: Trail | None) -> Self:
        proved = super().__new__(cls, numbers)
        proved.trail = trail
        return proved
