"""Many rounds in order, far quicker than asking for each."""

from collections.abc import Callable, Sequence
from contextlib import suppress

from precise_dynamics.arithmetics.record import Record
from precise_dynamics.checker import Enclosure
from precise_dynamics.errors import InputError, Undecided
from precise_dynamics.programs import stepping
from precise_dynamics.programs.arithmetic import Number
from precise_dynamics.programs.program import width
from precise_dynamics.runs.game_orbit import GameOrbit
from precise_dynamics.runs.iterate import Iterate, to_iterate

# Rounds this close together are worth playing through.
_NEAR = 64
_MOST_ROUNDS, _MOST_BITS = 1024, 2**27


def in_order(orbit: GameOrbit, last: int) -> Callable[[int], Iterate]:
    """Return a function like `orbit.iterate`, which is quick on rising rounds before the last."""
    # With alternation, the rows of float64's machine code may have lost their tiny weights.
    if orbit.arithmetic == "float64" and orbit.setup.alternate:
        return orbit.iterate
    return _Window(orbit, last).iterate


class _Window:
    """Plays some rounds ahead in one go. In balls that serves for as long as they stay narrow."""

    def __init__(self, orbit: GameOrbit, last: int) -> None:
        self.orbit, self.last = orbit, last
        self.first, self.length = 0, 8
        self.rows: Sequence[Sequence[Number]] = []
        self.following: object = None
        """The round after the window, if it is cheaper to go on from there than to ask for it."""

    def iterate(self, t: int) -> Iterate:
        orbit = self.orbit
        # The orbit raises its precision where this fails, or says what is wrong.
        with suppress(Undecided, InputError):
            if not 0 <= t - self.first < len(self.rows):
                self._fill(t)
            return to_iterate(orbit.dynamics, orbit.digits, t, self.rows[t - self.first])
        self.length, self.rows, self.following = max(1, (t - self.first) // 2), [], None
        return orbit.iterate(t)

    def _fill(self, t: int) -> None:
        orbit, end = self.orbit, self.first + len(self.rows)
        start = self.following if t == end and self.following else orbit.checkpoint_at(t)
        most = min(_MOST_ROUNDS, _MOST_BITS // (width(orbit.sampled) * (orbit.target + 500)) + 1)
        self.length = min(2 * self.length, most) if 0 <= t - end <= _NEAR else 1
        self.first, self.rows, self.following = t, [], None
        self._play(start, min(self.length, self.last - t))

    def _play(self, start: object, rounds: int) -> None:
        orbit, shown = self.orbit, self.orbit.dynamics.shown
        if isinstance(start, Enclosure):
            self.rows, self.following = start.evaluate_onwards(shown, rounds)
            return
        walker = orbit.new_walker(start)
        if orbit.arithmetic == "float64":
            # Only the machine code rounds as the run did.
            walker.record = Record(width(shown))
            walker.advance(walker.t + rounds)
            self.rows, self.following = walker.record.table()[1].tolist(), walker.here
            return
        played = stepping.play(
            walker.arithmetic, orbit.system, walker.t, walker.here.numbers, rounds, extras=shown
        )
        self.rows = played.rows_of_extras()
        self.following = walker.here._replace(t=walker.t + rounds, numbers=played.numbers)
