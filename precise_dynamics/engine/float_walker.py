"""The walker for the arithmetic float64, which plays its rounds in machine code."""

import math
from collections.abc import Sequence
from weakref import WeakKeyDictionary

import numpy as np

from precise_dynamics.arithmetics.float64.kernel import SPARE_ROWS, Kernel, Stretch
from precise_dynamics.engine.dynamics import Dynamics, Watch
from precise_dynamics.engine.walker import Checkpoint, Walker
from precise_dynamics.errors import InputError
from precise_dynamics.guesses.floats import Float64
from precise_dynamics.numbers.floats import Floats
from precise_dynamics.programs.arithmetic import Number
from precise_dynamics.programs.program import Program, width

# A stretch takes some milliseconds, so that Ctrl-C and the limits are heard.
_STRETCH_EFFORT = 2**24
_STRETCH_NUMBERS = 2**20

_SHARED: WeakKeyDictionary[Dynamics, tuple[Float64, dict[Program, Kernel]]] = WeakKeyDictionary()


class FloatWalker(Walker):
    """Its state is a list of floats, on which alone the later rounds depend."""

    arithmetic: Float64

    def __init__(self, dynamics: Dynamics, checkpoint: Checkpoint | None = None) -> None:
        arithmetic, self._kernels = _SHARED.setdefault(dynamics, (Float64(), {}))
        super().__init__(dynamics, arithmetic, checkpoint)
        # Compiling now keeps that time out of the forecast of a run's length.
        effort, columns = self._kernel(None).effort, width(dynamics.recorded)
        self.longest_block = max(1, min(_STRETCH_EFFORT // effort, _STRETCH_NUMBERS // columns))

    def advance(self, stop: int, watch: Watch | None = None) -> bool:
        count = min(self.longest_block, stop - self.t)
        if self.record is None:
            stretch = self._stretch(count, watch)
        else:
            rows = self.record.room(count + SPARE_ROWS, 0 if watch else stop - self.t - count)
            stretch = self._stretch(count, watch, rows)
            if stretch.rounds:
                self.record.add_rounds(self.t, rows[: stretch.rounds])
        self.t, self.state = self.t + stretch.rounds, stretch.state
        self.stepped += stretch.rounds
        return stretch.rounds < count

    def evaluate(self, program: Program) -> list[Number]:
        dynamics = self.dynamics
        # The kernel's row, if it shows the same, is quicker and has the very bits of the record.
        if program is dynamics.observe and not dynamics.setup.alternate:
            rows = np.empty((1 + SPARE_ROWS, width(dynamics.recorded)))
            if self._kernel(None).play(self.state, 1, rows, strict=False).is_finite:
                return list(rows[0].tolist())
        return super().evaluate(program)

    def meets(self, watch: Watch) -> bool:
        """Ask the kernel, so that a near tie falls as it does in `advance`."""
        return self._stretch(1, watch).rounds == 0

    def _kernel(self, watch: Watch | None) -> Kernel:
        program = self.dynamics.step(record=True, watch=watch)
        if program not in self._kernels:
            self._kernels[program] = Kernel(program, self.arithmetic)
        return self._kernels[program]

    def _stretch(self, count: int, watch: Watch | None, rows: Floats | None = None) -> Stretch:
        strict = watch is not None and watch.strict
        stretch = self._kernel(watch).play(self.state, count, rows, strict=strict)
        if not stretch.is_finite:
            raise _not_finite(self.t + stretch.rounds)
        return stretch

    def _run(self, program: Program, state: Sequence[Number]) -> list[Number]:
        with self.arithmetic.active():
            results = self.arithmetic.compile(program)(list(np.array(state, np.float64)))[0]
        if not all(map(math.isfinite, results)):
            raise _not_finite(self.t)
        return list(map(float, results))


def _not_finite(t: int) -> InputError:
    return InputError(
        f"in round {t:,} a number became infinite or NaN: it is beyond float64's range, or the "
        "rule is undefined there; the arithmetics arb and mpmath have no limit of range"
    )
