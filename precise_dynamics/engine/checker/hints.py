"""Proposals for how to move an enclosure forward. Each is a few whole numbers."""

from dataclasses import dataclass

MAX_BLOCK = 1024
"""The most rounds that one hint may have played one by one."""


@dataclass(frozen=True, slots=True)
class Exact:
    """Play in rationals, but halt once one of them has `bits`."""

    rounds: int
    bits: int


@dataclass(frozen=True, slots=True)
class Plain:
    """Play in balls."""

    rounds: int


@dataclass(frozen=True, slots=True)
class Tracked:
    """Play the centre in balls, and carry the error by a Jacobian that has `slope_bits`."""

    rounds: int
    slope_bits: int


@dataclass(frozen=True, slots=True)
class Lohner:
    """Play the centre in balls, and carry the error as a parallelepiped, which leaps then keep."""

    rounds: int


@dataclass(frozen=True, slots=True)
class Leap:
    """Move along the leap under way. If there is none, first prove one of `length` rounds.

    Its curve has at most this degree and is fitted to `accuracy` bits. The Taylor models that
    check it have at least `least_degree`, and those of the Jacobian have no more.
    """

    rounds: int
    length: int
    degree: int
    accuracy: int
    least_degree: int


@dataclass(frozen=True, slots=True)
class Tied:
    """Track the error, and follow the exact linear relations among the numbers."""

    rounds: int


Hint = Exact | Plain | Tracked | Tied | Lohner | Leap
HINTS: dict[str, type[Hint]] = {
    "exact": Exact,
    "plain": Plain,
    "tracked": Tracked,
    "tied": Tied,
    "sheared": Lohner,
    "leap": Leap,
}
"""The names under which a certificate stores them."""
