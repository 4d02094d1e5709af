"""The round loop, and the walker that runs it without any proof."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from precise_dynamics.engine.dynamics import Dynamics, Watch
from precise_dynamics.engine.record import Record
from precise_dynamics.errors import InputError
from precise_dynamics.programs.arithmetic import Arithmetic, Number
from precise_dynamics.programs.program import Program, width
from precise_dynamics.programs.values import Value


class Checkpoint(NamedTuple):
    """The state before round t is played, and the leap that covers it, if one does."""

    t: int
    state: Any
    leap: Any = None


@dataclass
class Played:
    state: Sequence[Number]
    rounds: int = 0
    rows: list[float] = field(default_factory=list)
    extras: list[Number] = field(default_factory=list)
    is_watch_met: bool = False


class Walker:
    """Stands at round `t`, and moves forward a stretch at a time."""

    t = 1
    can_leap = False
    is_accurate = True
    """False once the state's error bound has outgrown the digits asked for."""

    def __init__(
        self, dynamics: Dynamics, arithmetic: Arithmetic, checkpoint: Checkpoint | None = None
    ) -> None:
        self.dynamics, self.arithmetic = dynamics, arithmetic
        self.state: Any
        self.t, self.state = checkpoint[:2] if checkpoint else (1, self._run(dynamics.start, []))
        self.bits = arithmetic.bits
        self.proved_to = self.t
        self.record: Record | None = None
        self.stepped = 0
        """How many rounds were played one by one."""
        # Long enough to hide the overhead, and short enough to answer Ctrl-C and keep limits.
        effort = dynamics.dimension * (1 + (arithmetic.bits / 2000) ** 1.5)
        self.longest_block = max(1, min(1024, int(2**16 / (1 + effort))))

    @property
    def effort(self) -> int:
        """The rounds that count against a search's limit."""
        return self.stepped

    def checkpoint(self) -> Checkpoint:
        return Checkpoint(self.t, self.state)

    def evaluate(self, program: Program) -> list[Number]:
        """Run a program on the current round's state."""
        return self._run(program, self.state)

    def advance(self, stop: int, watch: Watch | None = None) -> bool:
        """Move towards `stop`. Halt, and return True, at an earlier round that meets the watch."""
        count = min(self.longest_block, stop - self.t)
        with self.arithmetic.active():
            played = self._play(self.arithmetic, self.state, count, watch, self.record is not None)
        return self._accept(played)

    def stepping_ends(self, stop: int) -> int:
        """Return how far, on the way to `stop`, rounds will have to be played one by one."""
        return stop

    def meets(self, watch: Watch) -> bool:
        (quantity,) = self.evaluate(self.dynamics.evaluation(watch.quantity))
        with self.arithmetic.active():
            return is_met(self.arithmetic, watch, quantity)

    def _play(
        self,
        arithmetic: Arithmetic,
        state: Sequence[Number],
        count: int,
        watch: Watch | None = None,
        record: bool = False,
        also: tuple[Value, ...] = (),
    ) -> Played:
        played = Played(state)
        try:
            step = arithmetic.compile(self.dynamics.step(record=record, watch=watch, also=also))
            for _ in range(count):
                following, shown, watched, extras = step(state)
                if watch and is_met(arithmetic, watch, watched[0]):
                    played.is_watch_met = True
                    break
                if record:
                    played.rows += map(arithmetic.to_float, shown)
                played.extras += extras
                state = following
                played.rounds += 1
        except (ZeroDivisionError, ValueError) as error:
            raise _undefined(self.t + played.rounds, error) from error
        played.state = state
        return played

    def _accept(self, played: Played) -> bool:
        if self.record is not None and played.rounds:
            rows = np.array(played.rows).reshape(-1, width(self.dynamics.recorded))
            self.record.add_rounds(self.t, rows)
        self.t, self.state = self.t + played.rounds, played.state
        self.stepped += played.rounds
        return played.is_watch_met

    def _run(self, program: Program, state: Sequence[Number]) -> list[Number]:
        try:
            with self.arithmetic.active():
                return self.arithmetic.compile(program)(state)[0]
        except (ZeroDivisionError, ValueError) as error:
            raise _undefined(self.t, error) from error


def is_met(arithmetic: Arithmetic, watch: Watch, quantity: Number) -> bool:
    if watch.strict:
        return arithmetic.is_positive(quantity)
    return not arithmetic.is_positive(-quantity)


def _undefined(t: int, error: Exception) -> InputError:
    return InputError(f"the rule is undefined in round {t:,}: {str(error) or 'division by zero'}")
