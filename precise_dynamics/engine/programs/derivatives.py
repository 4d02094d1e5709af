"""The chain rule on traced values."""

from collections.abc import Sequence
from functools import cache

from precise_dynamics.engine.programs.operations import LINEAR, OPERATIONS
from precise_dynamics.engine.programs.program import Program, ordered
from precise_dynamics.engine.programs.values import Value, constant, lift, node, variable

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


def tangent_programs(inputs: Sequence[Value], outputs: Sequence[Value]) -> tuple[Program, Program]:
    """Split the derivative in two, so that the costly part runs once for all directions.

    The first program takes the inputs to the operations' slopes, and to the outputs. The second
    takes those slopes, and then a change of the inputs, to the change of the outputs.
    """
    directions = [variable(value.size) for value in inputs]
    changes = dict(zip(inputs, directions, strict=True))
    slopes: dict[Value, Value] = {}

    def change_of(value: Value) -> Value:
        return changes.get(value, constant(0, value.size))

    def factor(slope: Value) -> Value:
        return slope if slope.op == "constant" else slopes.setdefault(slope, variable(slope.size))

    for value, terms in linearize(inputs, outputs):
        if value.op in LINEAR:
            change = node(value.op, tuple(map(change_of, value.args)), value.size, value.data)
        else:
            change = lift(sum(factor(slope) * changes[arg] for arg, slope in terms))
        changes[value] = change.sum() if value.op == "least" else change + constant(0, value.size)
    tangent = Program([*slopes.values(), *directions], [map(change_of, outputs)])
    return Program(inputs, [slopes, outputs]), tangent


class Differential:
    """`values` computes a function. `rates` takes its inputs and then a direction for them, and
    computes how fast each output changes in that direction."""

    def __init__(self, inputs: Sequence[Value], outputs: Sequence[Value]) -> None:
        direction = [variable(value.size) for value in inputs]
        self.values = Program(inputs, [outputs])
        self.rates = Program([*inputs, *direction], [rates_along(inputs, outputs, direction)])


def rates_along(
    inputs: Sequence[Value], outputs: Sequence[Value], direction: Sequence[Value]
) -> list[Value]:
    rates = dict(zip(inputs, direction, strict=True))

    def rate(value: Value) -> Value:
        return rates.get(value, constant(0, value.size))

    for value, terms in linearize(inputs, outputs):
        if value.op in LINEAR:
            # The rates of two weights do not add up to 1, so a stack loses its mark.
            data = None if value.op == "stack" else value.data
            rates[value] = node(value.op, tuple(map(rate, value.args)), value.size, data)
        else:
            total = sum((slope * rates[arg] for arg, slope in terms), constant(0, value.size))
            rates[value] = total.sum() if value.size is None else total
    return list(map(rate, outputs))


def _terms(value: Value) -> Terms:
    if not value.args:
        return []
    if value.op in LINEAR:
        return [(arg, constant(1)) for arg in value.args]
    if (slopes := OPERATIONS[value.op].slopes) is None:
        raise TypeError(f"{value.op} has no slope; give it one through with_derivative")
    pairs = zip(value.args, slopes(value, *value.args), strict=True)
    return [(arg, lift(slope)) for arg, slope in pairs if slope is not None]
