"""Many rounds in order, far quicker than asking for each."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import TypeVar

from precise_dynamics.base.errors import InputError, Undecided
from precise_dynamics.engine.arithmetics.record import Record
from precise_dynamics.engine.checker import Enclosure
from precise_dynamics.engine.programs import stepping
from precise_dynamics.engine.programs.arithmetic import Number
from precise_dynamics.engine.programs.program import width
from precise_dynamics.runs.game_orbit import GameOrbit

Answer = TypeVar("Answer")

# Rounds this close together are worth playing through.
_NEAR = 64
_MOST_ROUNDS, _MOST_BITS = 1024, 2**27


def in_order(
    orbit: GameOrbit, last: int, read: Callable[[int, Sequence[Number]], Answer]
) -> Callable[[int], Answer]:
    """Return a function from a round t to `read(t, shown)`, which is quick on rising rounds.

    `read` raises Undecided for balls that are too wide, and then gets narrower ones.
    """

    def alone(t: int) -> Answer:
        return orbit.evaluate(orbit.dynamics.shown, t, partial(read, t))

    # With alternation, the rows of float64's machine code may have lost their tiny weights.
    if orbit.arithmetic == "float64" and orbit.setup.alternate:
        return alone
    window = _Window(orbit, last)

    def in_window(t: int) -> Answer:
        if t < last:
            try:
                return read(t, window.shown(t))
            except (Undecided, InputError):
                # The orbit raises its precision, or says what is wrong.
                window.shorten(t)
        return alone(t)

    return in_window


class _Window:
    """Plays some rounds ahead in one go. In balls that serves for as long as they stay narrow."""

    def __init__(self, orbit: GameOrbit, last: int) -> None:
        self.orbit, self.last = orbit, last
        self.first, self.length = 0, 8
        self.rows: Sequence[Sequence[Number]] = []
        self.following: object = None
        """The round after the window, if it is cheaper to go on from there than to ask for it."""

    def shown(self, t: int) -> Sequence[Number]:
        if not 0 <= t - self.first < len(self.rows):
            self._fill(t)
        return self.rows[t - self.first]

    def shorten(self, t: int) -> None:
        """Round t was too wide, so the next window ends well before it gets that far."""
        self.length, self.rows, self.following = max(1, (t - self.first) // 2), [], None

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
