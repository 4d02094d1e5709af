"""The proof that a round is the first to meet a watch, or that none does."""

from precise_dynamics.base.errors import Undecided
from precise_dynamics.engine.checker.enclosure import Enclosure, Stretch
from precise_dynamics.engine.checker.proved import Proved, Trail
from precise_dynamics.engine.programs.system import System
from precise_dynamics.engine.programs.values import Watch


class Scan:
    """No round from `first` up to the one before `cleared` meets the watch."""

    def __init__(self, system: System, watch: Watch, first: int) -> None:
        self.system, self.watch, self.first = system, watch, first
        self.cleared = first
        self._is_met = False
        """Whether round `cleared` is known to meet it."""
        self._is_assumed = False
        self._trail: Trail | None = None

    def include(self, stretch: Stretch) -> None:
        """Take in a stretch, if it leaves no round out."""
        if stretch.watch is not self.watch:
            raise Undecided("the stretch had another watch")
        self._extend(stretch.end, stretch.first, stretch.end.t, stretch.is_met)

    def look_at(self, enclosure: Enclosure) -> bool:
        """Take in one round, and return whether it meets the watch."""
        is_met = enclosure.meets(self.watch)
        self._extend(enclosure, enclosure.t, enclosure.t + (not is_met), is_met)
        return is_met

    def conclusion(self, last: int) -> Proved:
        """Return the first round up to `last` that meets the watch, or nothing if there is none."""
        if not (self._is_met or self.cleared > last):
            raise Undecided(f"round {self.cleared:,} was not looked at")
        found = [self.cleared] if self.cleared <= last else []
        return Proved(found, self.first, None if self._is_assumed else self._trail)

    def _extend(self, witness: Enclosure, first: int, cleared: int, is_met: bool) -> None:
        if witness.checker.system is not self.system or not first <= self.cleared <= cleared:
            raise Undecided("the rounds do not join those already cleared")
        self.cleared, self._is_met = cleared, is_met
        self._trail = witness.trail
        self._is_assumed |= witness.trail is None
