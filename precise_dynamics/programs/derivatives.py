"""The chain rule on traced values."""

from collections.abc import Sequence
from functools import cache

from precise_dynamics.programs.operations import LINEAR, OPERATIONS
from precise_dynamics.programs.program import ordered
from precise_dynamics.programs.values import Value, constant, lift

Terms = list[tuple[Value, Value]]
"""Operands, each with the factor on its derivative."""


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
    if value.op in LINEAR:
        return [(arg, constant(1)) for arg in value.args]
    if (slopes := OPERATIONS[value.op].slopes) is None:
        raise TypeError(f"{value.op} has no slope; give it one through with_derivative")
    pairs = zip(value.args, slopes(value, *value.args), strict=True)
    return [(arg, lift(slope)) for arg, slope in pairs if slope is not None]
