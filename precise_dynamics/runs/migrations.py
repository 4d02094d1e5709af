"""Recognises the runs, states and sweep points that earlier releases stored."""

import hashlib
from collections.abc import Callable, Sequence
from contextlib import suppress
from contextvars import copy_context
from fractions import Fraction
from typing import Any, TypeVar

from precise_dynamics.base.errors import InputError
from precise_dynamics.engine.programs.domains import KEEPS_DOMAINS
from precise_dynamics.engine.programs.primitives import Equation
from precise_dynamics.engine.programs.program import Program, operands, ordered, substitute
from precise_dynamics.engine.programs.system import CLOCK
from precise_dynamics.engine.programs.values import LinearMap, Value, constant, variable
from precise_dynamics.play.dynamics import Dynamics

Item = TypeVar("Item")

# Operations that only label or test a value, and that the hash did not have.
_MARKS = ("named", "step_size")
_OLD_NAMES = {"where_midpoint": "lean", "subtract_least": "rebase"}


def as_released(record: Callable[[], Item]) -> Item:
    """Record users' functions as releases up to 0.2.0 did, to which 0·log(u) was 0 for every u."""
    context = copy_context()
    context.run(KEEPS_DOMAINS.set, False)
    return context.run(record)


def with_either_recording(open_stored: Callable[[], Item]) -> Item:
    """Hold a file against the user's functions as they are recorded now, or else `as_released`."""
    try:
        return open_stored()
    except InputError:
        with suppress(InputError):
            return as_released(open_stored)
        raise


def fingerprint(dynamics: Dynamics) -> str:
    """Return release 0.1.0's hash of the traced round, in which a tally counted the rounds."""
    system, counter = dynamics.system, variable()
    counters = [counter] if system.tallies else []
    totals = [*counters, *(tally.variable for tally in system.tallies)]
    following = [*system.step, *(c + 1 for c in counters), *(t.updated for t in system.tallies)]
    as_counted = {CLOCK - Fraction(3, 2): (counter + 1) - 1, CLOCK: counter + 1}
    outputs = substitute([*following, *dynamics.shown], as_counted)
    start = Program((), [[*system.start, *(constant(0, total.size) for total in totals)]])
    step = Program([*system.state, *totals], [outputs])
    return hashlib.sha256(_spelled((start, step)).encode()).hexdigest()


def without_counter(dynamics: Dynamics, numbers: Sequence[Item]) -> list[Item]:
    size = dynamics.system.dimension
    return [*numbers[:size], *numbers[size + 1 :]]


def _spelled(item: Any) -> str:
    """Spell out a program, or a part of one, in a way that does not depend on the process."""
    if isinstance(item, Program):
        outputs = [value for group in item.groups for value in group]
        marks = [value for value in ordered(outputs, lambda v: v.args) if value.op in _MARKS]
        outputs = substitute(outputs, {}, marks)
        values = ordered([*item.inputs, *outputs], operands)
        places = {value: place for place, value in enumerate(values)}
        nodes = [
            (_OLD_NAMES.get(v.op, v.op), v.size, _data(v), [places[arg] for arg in operands(v)])
            for v in values
        ]
        return _spelled((nodes, [places[value] for value in outputs]))
    if isinstance(item, Equation):
        return _spelled((item.program, item.low, item.high))
    if isinstance(item, LinearMap):
        return _spelled(item.rows)
    if isinstance(item, Fraction):
        return f"{item.numerator:x}/{item.denominator:x}"
    if isinstance(item, tuple | list):
        return f"({','.join(map(_spelled, item))})"
    return repr(item)


def _data(value: Value) -> Any:
    """A probability of one of two actions was marked as able to saturate."""
    return value.size is None if value.op == "with_derivative" else value.data
