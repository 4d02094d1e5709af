"""The chain rule on traced values.

At a kink a slope is an `either`, so a ball covers both sides. A Lipschitz function's
difference is an average of such slopes, which is all that the error bounds need.
"""

from collections.abc import Callable, Sequence
from functools import cache

from precise_dynamics.programs.primitives import either
from precise_dynamics.programs.program import ordered
from precise_dynamics.programs.values import (
    Operand,
    Value,
    constant,
    entrywise,
    lift,
    node,
    sqrt,
    where,
)

Terms = list[tuple[Value, Value]]
"""Operands, each with the factor on its derivative."""

# The slope in each operand, from the result and the operands.
_SLOPES: dict[str, Callable[..., Sequence[Operand]]] = {
    "add": lambda _, a, b: (1, 1),
    "sub": lambda _, a, b: (1, -1),
    "mul": lambda _, a, b: (b, a),
    "truediv": lambda out, a, b: (1 / b, -out / b),
    "neg": lambda _, a: (-1,),
    "exp": lambda out, a: (out,),
    "log": lambda _, a: (1 / a,),
    "sqrt": lambda out, a: (1 / (2 * out),),
    "root": lambda out, a: (out / a / out.data,),
    "sin": lambda _, a: (entrywise("cos", a),),
    "cos": lambda _, a: (-entrywise("sin", a),),
    "tan": lambda out, a: (1 + out * out,),
    "sinh": lambda _, a: (entrywise("cosh", a),),
    "cosh": lambda _, a: (entrywise("sinh", a),),
    "tanh": lambda out, a: (1 - out * out,),
    "asin": lambda _, a: (1 / sqrt(1 - a * a),),
    "acos": lambda _, a: (-1 / sqrt(1 - a * a),),
    "atan": lambda _, a: (1 / (1 + a * a),),
    "asinh": lambda _, a: (1 / sqrt(1 + a * a),),
    "atanh": lambda _, a: (1 / (1 - a * a),),
    "maximum": lambda _, a, b: (either(a - b, 1, 0), either(a - b, 0, 1)),
    "minimum": lambda _, a, b: (either(a - b, 0, 1), either(a - b, 1, 0)),
    "clip": lambda _, a: (either(a, either(1 - a, 1, 0), 0),),
    "where": lambda _, test, a, b: (None, where(test, 1, 0), where(test, 0, 1)),
    "least": lambda _, a: (node("leaders", (a,), a.size),),
    "with_derivative": lambda _, value, like: (None, 1),
    "fixed": lambda _, a: (None,),
}
_LINEAR = ("sum", "element", "stack", "matvec")


def linearize(inputs: Sequence[Value], outputs: Sequence[Value]) -> list[tuple[Value, Terms]]:
    """List the values through which the outputs depend on the inputs, operands first."""
    terms = cache(_terms)
    varying = set(inputs)
    steps = []
    for value in ordered(outputs, lambda value: [arg for arg, _ in terms(value)]):
        if kept := [(arg, slope) for arg, slope in terms(value) if arg in varying]:
            varying.add(value)
            steps.append((value, kept))
    return steps


def jacobian(inputs: Sequence[Value], outputs: Sequence[Value]) -> list[Value]:
    """Return ∂output/∂input row by row, for a program that has no vectors."""
    zeros = [constant(0)] * len(inputs)
    rows = {value: [constant(int(value is other)) for other in inputs] for value in inputs}
    for value, terms in linearize(inputs, outputs):
        rows[value] = [
            lift(sum(slope * rows[arg][column] for arg, slope in terms))
            for column in range(len(inputs))
        ]
    return [entry for output in outputs for entry in rows.get(output, zeros)]


def _terms(value: Value) -> Terms:
    if not value.args:
        return []
    slopes = [1] * len(value.args) if value.op in _LINEAR else _SLOPES[value.op](value, *value.args)
    pairs = zip(value.args, slopes, strict=True)
    return [(arg, lift(slope)) for arg, slope in pairs if slope is not None]
