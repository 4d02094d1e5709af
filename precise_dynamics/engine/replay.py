"""Many rounds in order, far quicker than asking for each."""

from collections.abc import Callable, Sequence

from flint import arb

from precise_dynamics.arithmetics.base import Arithmetic, Number
from precise_dynamics.engine.iterate import Iterate, iterate_at, to_iterate
from precise_dynamics.engine.orbit import Orbit
from precise_dynamics.errors import Undecided
from precise_dynamics.tracing.program import Program

# Past this many rounds, the orbit's checkpoints and leaps beat playing on.
_NEAR = 64


def replay(orbit: Orbit) -> Callable[[int], Iterate]:
    """Return a function like `iterate_at`, which is quick on rising rounds.

    Plain balls carry on from the orbit's state, with no Jacobians, for as long as they still
    prove every digit. Then they start from the orbit's state again.
    """
    return _Player(orbit).iterate


class _Player:
    arithmetic: Arithmetic

    def __init__(self, orbit: Orbit) -> None:
        self.orbit, dynamics = orbit, orbit.dynamics
        self.identity = Program(dynamics.state, [dynamics.state])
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
