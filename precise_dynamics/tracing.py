"""What a rule or a measure of your own computes with."""

from precise_dynamics.engine.programs.values import (
    Value,
    constant,
    differences,
    exp,
    log,
    maximum,
    minimum,
    sqrt,
    stack,
    where,
)

__all__ = [
    "Value",
    "constant",
    "differences",
    "exp",
    "log",
    "maximum",
    "minimum",
    "sqrt",
    "stack",
    "where",
]
