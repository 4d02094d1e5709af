"""Many rounds in order, far quicker than asking for each."""

from collections.abc import Callable, Sequence
from functools import partial

from flint import arb

from precise_dynamics.engine.iterate import Iterate, iterate_at, to_iterate
from precise_dynamics.engine.orbit import Orbit
from precise_dynamics.engine.record import Record
from precise_dynamics.engine.walker import Checkpoint
from precise_dynamics.errors import Undecided
from precise_dynamics.programs.arithmetic import Arithmetic, Number
from precise_dynamics.programs.program import Program, width

# Past this many rounds, the orbit's checkpoints and leaps beat playing on.
_NEAR = 64
_WINDOW_ROUNDS = 1024


def replay(orbit: Orbit) -> Callable[[int], Iterate]:
    """Return a function like `iterate_at`, which is quick on rising rounds before the horizon."""
    if orbit.arithmetic != "float64":
        return _Player(orbit).iterate
    # With alternation, the record's x may have lost its tiny weights.
    alternate = orbit.dynamics.setup.alternate
    return partial(iterate_at, orbit) if alternate else _FloatWindow(orbit).iterate


class _Player:
    """Plain balls carry on from the orbit's state for as long as they prove every digit."""

    arithmetic: Arithmetic

    def __init__(self, orbit: Orbit) -> None:
        self.orbit, dynamics = orbit, orbit.dynamics
        self.identity = _identity(orbit)
        self.silent = dynamics.step(record=False, watch=None)
        self.showing = dynamics.step(record=False, watch=None, also=dynamics.shown)
        self.t = 0
        self.state: Sequence[Number] | None = None

    def iterate(self, t: int) -> Iterate:
        if self.state is not None and 0 <= t - self.t <= _NEAR and (found := self._play_to(t)):
            return found
        self._fetch(t)
        return self._play_to(t) or iterate_at(self.orbit, t)

    def _fetch(self, t: int) -> None:
        orbit = self.orbit
        state = orbit.evaluate(self.identity, t, list)
        self.arithmetic = orbit.precision.balls if orbit.is_proved else orbit.front.arithmetic
        with self.arithmetic.active():
            self.t, self.state = t, list(map(arb, state)) if orbit.is_proved else state

    def _play_to(self, t: int) -> Iterate | None:
        state, self.state, arithmetic = self.state, None, self.arithmetic
        assert state is not None
        try:
            with arithmetic.active():
                for _ in range(t - self.t):
                    state = arithmetic.compile(self.silent)(state)[0]
                state, _, _, shown = arithmetic.compile(self.showing)(state)
            found = to_iterate(self.orbit, t, shown)
        except (Undecided, ZeroDivisionError, ValueError):
            # The orbit raises its precision, or says what is wrong.
            return None
        self.t, self.state = t + 1, state
        return found


class _FloatWindow:
    """Has the machine code record the rounds ahead, since only it rounds as the run did."""

    def __init__(self, orbit: Orbit) -> None:
        self.orbit, self.identity = orbit, _identity(orbit)
        self.first, self.rows = 0, Record(1).table()[1]

    def iterate(self, t: int) -> Iterate:
        orbit = self.orbit
        if not 0 <= t - self.first < len(self.rows):
            from precise_dynamics.engine.float_walker import FloatWalker

            state = orbit.evaluate(self.identity, t, list)
            walker = FloatWalker(orbit.dynamics, Checkpoint(t, state))
            walker.record = Record(width(orbit.dynamics.recorded))
            is_dense = t - self.first - len(self.rows) <= _NEAR
            walker.advance(min(orbit.horizon, t + (_WINDOW_ROUNDS if is_dense else 1)))
            self.first, self.rows = t, walker.record.table()[1]
        return to_iterate(orbit, t, self.rows[t - self.first].tolist())


def _identity(orbit: Orbit) -> Program:
    return Program(orbit.dynamics.state, [orbit.dynamics.state])
