"""The value of a formula at given numbers, in balls. A doubt is an answer, and never a guess."""

import operator
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from flint import arb, fmpq

from precise_dynamics.base.numbers.balls import possible_signs, to_fmpq
from proofs_check.invariants import functions
from proofs_check.invariants.terms import Node, parts
from proofs_check.invariants.unknown_regularizer import Meanings

Number = arb | fmpq
Truths = set[bool]
"""The truth values that a condition may have."""

TRUE, FALSE = {True}, {False}


def _compared(relation: Callable[[int, int], bool], left: Number, right: Number) -> Truths:
    return {relation(sign, 0) for sign in possible_signs(left - right)}


def _joined(connective: Callable[[bool, bool], bool], left: Truths, right: Truths) -> Truths:
    return {connective(first, second) for first in left for second in right}


def _branch(test: Truths, if_true: Number, otherwise: Number) -> Number:
    if len(test) == 1:
        return if_true if test == TRUE else otherwise
    return arb(if_true).union(arb(otherwise))


_RELATIONS = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "=": operator.eq,
    "distinct": operator.ne,
}
_OPERATORS: dict[str, Callable[..., Any]] = {
    "+": operator.add,
    "-": lambda first, second=None: -first if second is None else first - second,
    "*": operator.mul,
    "/": lambda first, second: arb.nan() if second == 0 else first / second,
    "ite": _branch,
    "not": lambda truths: {not truth for truth in truths},
    "and": partial(_joined, operator.and_),
    "or": partial(_joined, operator.or_),
    "=>": partial(_joined, operator.le),
    **{name: partial(_compared, relation) for name, relation in _RELATIONS.items()},
}
# `floor` is missing, because the solver knows less of it than that it is whole.
_ELEMENTARY: Meanings = {functions.exp: arb.exp, functions.log: arb.log, functions.sqrt: arb.sqrt}


class Evaluation:
    """Call it with a formula. A variable or a function without a value is any number at all."""

    def __init__(self, values: Mapping[Any, Number], meanings: Meanings) -> None:
        self.values: dict[Node, Any] = dict(values)
        self._meanings = {**_ELEMENTARY, **meanings}

    def __call__(self, formula: Node) -> Any:
        for part in parts([formula], self.values.__contains__):
            if part not in self.values:
                self.values[part] = self._value(part)
        return self.values[formula]

    def _value(self, part: Node) -> Any:
        operands = [self.values[operand] for operand in part.args]
        if part.op == "number":
            return to_fmpq(part.data)
        if part.op in _OPERATORS:
            return _OPERATORS[part.op](*operands)
        if part.op == "apply" and part.data in self._meanings:
            return self._meanings[part.data](*map(arb, operands))
        return arb.nan()
