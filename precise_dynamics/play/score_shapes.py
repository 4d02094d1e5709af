"""Finds out whether a user's code takes the scores of two actions for one number or for a vector.

`scores_of`, `settle` and `differences` give them as one number, the first less the second. A number
that meets a vector acts on both entries alike, and what it stands for would be lost. So the code is
tried once. If it treats them as a vector, it gets (difference, 0) instead. If it could mean either,
it is refused.
"""

from collections.abc import Callable, Iterable, Sequence
from contextvars import copy_context
from typing import Any

from precise_dynamics.base.errors import InputError
from precise_dynamics.engine.programs.operations import OPERATIONS
from precise_dynamics.engine.programs.program import given_operands, ordered
from precise_dynamics.engine.programs.values import (
    PAIRS,
    Pairs,
    Value,
    Watch,
    is_constant,
    lift,
    stack,
    variable,
)
from precise_dynamics.play.rounds import TracedRule

_AMBIGUOUS = (
    "on two actions, scores_of, settle and differences give one number, and this combines it with "
    "a vector in a way that could mean two things. Write stack([number, 0]) for the two scores, or "
    "stack([factor, factor]) for one factor on both actions"
)


class _AsVectors(Pairs):
    def handed(self, difference: Value) -> Value:
        return stack([difference, 0])


class _Trial(Pairs):
    """Hands out numbers, and notes what is done with them."""

    def __init__(self) -> None:
        self.scores: set[Value] = set()
        self.summed: set[Value] = set()

    def handed(self, difference: Value) -> Value:
        self.scores.add(difference)
        return difference

    def reduced(self, number: Value) -> Value:
        self.summed.add(number)
        return number

    def derived(self, values: Sequence[Value], holders: Iterable[Value] = ()) -> set[Value]:
        """Return the numbers that come from scores, or from these parts of the state."""
        found = {*holders, *(score for score in self.scores if score.op != "constant")}
        for value in values:
            is_chosen = value.op == "named" and value.data[0] == "choose"
            if not (value.size or is_chosen or found.isdisjoint(given_operands(value))):
                found.add(value)
        return found

    def outcome(self, values: Sequence[Value], found: set[Value]) -> Pairs:
        meetings = [
            value
            for value in values
            if value.size and OPERATIONS[value.op].shape == "entrywise"
            if not found.isdisjoint(value.args)
        ]
        is_added = any(value.op in ("add", "sub") for value in meetings)
        as_vectors = is_added or any(part.size for part in found) or bool(found & self.summed)
        others = [value for value in meetings if value.op not in ("add", "sub")]
        # A product with a written vector, as in `score * stack([1, -1])`, is meant for one number.
        if any(_has_written_vectors(value) == as_vectors for value in others):
            raise InputError(_AMBIGUOUS)
        return _AsVectors() if as_vectors else Pairs()


def pairs_for_rule(rule_with: Callable[[Pairs], TracedRule]) -> Pairs:
    trial = _Trial()
    try:
        rule = rule_with(trial)
    except TypeError:  # It asked a number for an entry, or for its length.
        return _AsVectors()
    if not trial.scores:
        return Pairs()
    strategy, losses = variable(rule.actions), variable(rule.actions)
    firsts = list(map(lift, rule.rule.start(strategy)))
    following = rule.update(strategy, losses)
    roots = [*firsts, *following, rule.play(rule.state), rule.probe(strategy, losses)]
    values = ordered([*roots, *trial.summed], given_operands)
    found = trial.derived(values)
    # The scores of a uniform start are 0, which is right in either shape.
    parts = zip(rule.state, firsts, rule.opening, strict=True)
    holders = {part for part, first, real in parts if first in found and not is_constant(real, 0)}
    while True:
        found = trial.derived(values, holders)
        more = {part for part, new in zip(rule.state, following, strict=True) if new in found}
        if more <= holders:
            return trial.outcome(values, found)
        holders |= more


def with_shaped_scores(trace: Callable[[], Any]) -> Any:
    """Trace a user's measure or condition, with the scores in the shape that it takes them for."""
    try:
        result = traced_with(trial := _Trial(), trace)
    except TypeError:
        return traced_with(_AsVectors(), trace)
    if not (trial.scores and isinstance(result, Value | Watch)):
        return result
    root = result.quantity if isinstance(result, Watch) else result
    values = ordered([root, *trial.summed], given_operands)
    return traced_with(trial.outcome(values, trial.derived(values)), trace)


def traced_with(pairs: Pairs, trace: Callable[[], Any]) -> Any:
    context = copy_context()
    context.run(PAIRS.set, pairs)
    return context.run(trace)


def _has_written_vectors(value: Value) -> bool:
    vectors = (arg for arg in value.args if arg.size)
    return all(v.op == "stack" and {entry.op for entry in v.args} == {"constant"} for v in vectors)
