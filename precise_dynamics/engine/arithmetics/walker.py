"""What stands at one round of a System and moves forward, and its simplest kind."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from precise_dynamics.engine.arithmetics.record import Record
from precise_dynamics.engine.programs import stepping
from precise_dynamics.engine.programs.arithmetic import Arithmetic, Number
from precise_dynamics.engine.programs.system import System
from precise_dynamics.engine.programs.values import Value, Watch


class Checkpoint(NamedTuple):
    """The numbers before round t is played."""

    t: int
    numbers: Sequence[Number]


class Walker:
    """Stands at round `t`, and moves forward a stretch at a time, with no proof.

    If it has a `record`, it adds to that the `sampled` values of each round.
    """

    can_leap = False

    def __init__(
        self,
        system: System,
        sampled: Sequence[Value],
        arithmetic: Arithmetic,
        checkpoint: Any = None,
    ) -> None:
        self.system, self.sampled, self.arithmetic = system, sampled, arithmetic
        self.here: Any = checkpoint or Checkpoint(1, stepping.first_numbers(arithmetic, system))
        """The present round, from which another walker can start."""
        self.record: Record | None = None
        self.effort = 0
        """The rounds played one by one, and other work at its cost in rounds."""
        # Long enough to hide the overhead, and short enough to answer Ctrl-C and keep limits.
        cost = system.dimension * (1 + (arithmetic.bits / 2000) ** 1.5)
        self.longest_block = max(1, min(1024, int(2**16 / (1 + cost))))

    @property
    def t(self) -> int:
        return int(self.here.t)

    def evaluate(self, values: Sequence[Value]) -> Sequence[Number]:
        return stepping.evaluate(self.arithmetic, self.system, self.t, self.here.numbers, values)

    def advance(self, stop: int, watch: Watch | None = None) -> bool:
        """Move towards `stop`. Halt, and return True, at an earlier round that meets the watch."""
        count = min(self.longest_block, stop - self.t)
        played = stepping.play(
            self.arithmetic, self.system, self.t, self.here.numbers, count, watch, self._wanted
        )
        self._move_to(Checkpoint(self.t + played.rounds, played.numbers), played.samples)
        return played.is_met

    def meets(self, watch: Watch) -> bool:
        (quantity,) = self.evaluate([watch.quantity])
        with self.arithmetic.active():
            return stepping.is_met(self.arithmetic, watch, quantity)

    def stepping_ends(self, stop: int) -> int:
        """Return how far, on the way to `stop`, rounds will have to be played one by one."""
        return stop

    def why_no_leap(self) -> str:
        """Return a clause to add to a refusal, if leaps were tried in vain."""
        return ""

    @property
    def _wanted(self) -> Sequence[Value]:
        return () if self.record is None else self.sampled

    def _move_to(self, end: Any, samples: list[float]) -> None:
        if self.record is not None and samples:
            self.record.add_rounds(self.t, np.array(samples).reshape(end.t - self.t, -1))
        self.effort += end.t - self.t
        self.here = end
