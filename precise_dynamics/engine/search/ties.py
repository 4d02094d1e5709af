"""Decides for how long a run follows exact relations, which cost several times as much.

A tie can only be proved from its history. So a run that is caught on a kink starts again from
round 1 with relations, and gives them up once Jacobians alone are sharp again.
"""

from collections.abc import Callable

from precise_dynamics.base.errors import Undecided
from precise_dynamics.engine.checker import Enclosure, Stretch
from precise_dynamics.engine.checker.hints import Hint, Tied, Tracked
from precise_dynamics.engine.checker.ties import MAX_RELATED
from precise_dynamics.engine.search.blocks import SHORTEST_TRACKED, is_sharp, next_length
from precise_dynamics.engine.search.precision import Precision

TIED = "the path rests on a tie, such as two equal least scores"

_FIRST_ROUNDS, _TRIAL_BLOCKS, _CHEAP_ROUNDS = 64, 8, 2048
_MOST_REPLAYED = 10**5
"""How many rounds that were leapt over may be played one by one instead."""


class TiePlan:
    """Learns from failed attempts up to which round the next should follow relations."""

    def __init__(self) -> None:
        self.until = 0
        self._first_kink: int | None = None
        self._has_failed = False

    def revise(self, precision: Precision, here: Enclosure, stepped: int, *, is_lost: bool) -> bool:
        """Take in an attempt that failed here. Return whether to try again with the same bits."""
        if not 0 < precision.dimension <= MAX_RELATED:
            return False
        # A run that sits exactly on an unstable equilibrium meets no kink, and shows it at once.
        self.until = max(self.until, _FIRST_ROUNDS)
        kink = precision.first_kink or (None if is_lost else here.t)
        # More bits put off a kink that the run only approaches, but not one that it is on.
        is_repeated, self._first_kink = kink == self._first_kink, kink
        self._has_failed |= is_lost and here.relations is not None
        has_leapt = here.t > 2 * stepped + _MOST_REPLAYED
        if kink is None or here.relations or self._has_failed or has_leapt:
            return False
        if here.t < precision.tied_until or not (is_repeated or here.t <= _CHEAP_ROUNDS):
            return False
        self.until = _FIRST_ROUNDS + 2 * here.t
        return True


class TieFollower:
    def __init__(self, precision: Precision, longest_block: int) -> None:
        self.precision, self.longest_block = precision, longest_block
        self.block = min(16, longest_block)
        self._until = precision.tied_until

    def is_due(self, here: Enclosure) -> bool:
        precision = self.precision
        has_history = bool(here.relations) or here.is_exact or here.t == 1
        if not (precision.tied_until and has_history and 0 < precision.dimension <= MAX_RELATED):
            return False
        if here.t < self._until or here.error is None:
            return True
        if self._is_clear_of_kinks(here):
            return False
        self._until = 2 * here.t
        return True

    def step(self, propose: Callable[[Hint], Stretch], most: int) -> Stretch:
        """Return the longest block, of at most so many rounds, that keeps the error sharp."""
        while True:
            count = min(self.block, most)
            try:
                stretch = propose(Tied(count))
            except Undecided:
                if count == 1:
                    raise
                self.block = count // 2
                continue
            error = stretch.end.error
            self.block, is_kept = next_length(self.block, count, error, self.precision)
            self.block = min(self.block, self.longest_block)
            if is_kept:
                return stretch

    def _is_clear_of_kinks(self, here: Enclosure) -> bool:
        try:
            for _ in range(_TRIAL_BLOCKS):
                here = here.advance(Tracked(SHORTEST_TRACKED, self.precision.bits)).end
                if not is_sharp(here.error):
                    return False
        except Undecided:
            return False
        return True
