"""Symbolic numbers and vectors, on which every rule is written once.

A rule runs a single time, on `Value`s that record what is done to them. The record is a
`Program`, which each arithmetic compiles and which can be differentiated.
"""

from precise_dynamics.tracing.values import (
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
