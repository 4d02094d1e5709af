"""A hash of what a run computes, which is the same in every process."""

import hashlib
from fractions import Fraction
from typing import Any

from precise_dynamics.engine.dynamics import Dynamics
from precise_dynamics.programs.primitives import Equation
from precise_dynamics.programs.program import Program, operands, ordered, substitute
from precise_dynamics.programs.values import LinearMap


def fingerprint(dynamics: Dynamics) -> str:
    """Hash the traced start and round: a state means the same wherever this is the same."""
    step = Program(dynamics.state, [dynamics.next_state, dynamics.shown])
    return hashlib.sha256(_spelled((dynamics.start, step)).encode()).hexdigest()


def _spelled(item: Any) -> str:
    """Spell out a program, or a part of one, in a way that does not depend on the process."""
    if isinstance(item, Program):
        outputs = [value for group in item.groups for value in group]
        marks = [value for value in ordered(outputs, lambda v: v.args) if value.op == "named"]
        outputs = substitute(outputs, {}, marks)
        values = ordered([*item.inputs, *outputs], operands)
        places = {value: place for place, value in enumerate(values)}
        nodes = [(v.op, v.size, v.data, [places[arg] for arg in operands(v)]) for v in values]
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
