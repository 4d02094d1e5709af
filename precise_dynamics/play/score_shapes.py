"""Finds out whether a user's code takes the scores of two actions for one number or for a vector.

`scores_of`, `settle` and `differences` give them as one number, the first less the second. A number
that meets a vector acts on both entries alike, and what it stands for would be lost. So the code is
tried first. A call whose result is added to a vector, as it is or scaled, then gives the vector
(difference, 0). Any other meeting with a vector could mean two things, and is refused.
"""

from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from contextvars import copy_context
from itertools import count
from typing import Any, NamedTuple

from precise_dynamics.base.errors import InputError
from precise_dynamics.engine.programs.operations import OPERATIONS
from precise_dynamics.engine.programs.program import given_operands, ordered
from precise_dynamics.engine.programs.values import (
    PAIRS,
    Pairs,
    Value,
    is_constant,
    lift,
    stack,
    variable,
)
from precise_dynamics.play.rounds import TracedRule

Source = tuple[str, int]
"""A user's method, and the number of a call in it that returns scores."""
Feed = tuple[Value, Value]
"""A value, and the variable of the state that holds it in the next round."""

_AMBIGUOUS = (
    "on two actions, scores_of, settle and differences give one number, and this uses it as a "
    "vector in a way that could mean two things. Write stack([number, 0]) for the two scores, or "
    "stack([factor, factor]) for one factor on both actions"
)


class Trace(NamedTuple):
    """All that the user's code returned."""

    roots: Sequence[Value]
    feeds: Sequence[Feed] = ()


class ScoreShapes(Pairs):
    """Run the user's code through `call`. After `settle_on`, its scores have the right shapes."""

    def __init__(self) -> None:
        self._as_vectors: set[Source] = set()
        self._numbers: dict[Source, set[Value]] = defaultdict(set)
        self._reduced: set[Value] = set()
        self._method, self._calls = "", count()

    def call(self, method: str, function: Callable[..., Any], *arguments: Any) -> Any:
        self._method, self._calls, context = method, count(), copy_context()
        context.run(PAIRS.set, self)
        return context.run(function, *arguments)

    def handed(self, result: Value, is_difference: bool) -> Value:
        source = self._method, next(self._calls)
        if is_difference and source in self._as_vectors:
            return stack([result, 0])
        if is_difference:  # A constant is shared with whatever else has its value.
            self._numbers[source] |= set() if result.op == "constant" else {result}
        return result

    def reduced(self, number: Value) -> Value:
        self._reduced.add(number)
        return number

    def settle_on(self, trace: Callable[[], Trace]) -> None:
        """Trace until no more calls turn out to need a vector."""
        while True:
            self._numbers.clear()
            try:
                roots, feeds = trace()
            except TypeError:  # It may have asked a number for an entry, or for its length.
                if not self._numbers:
                    raise
                self._as_vectors |= self._numbers.keys()
                continue
            values = ordered([*roots, *self._reduced], given_operands)
            scores = _derived(set().union(*self._numbers.values()), values, feeds)
            verdicts = {
                source: self._uses(_derived(numbers, values, feeds), scores, values, feeds)
                for source, numbers in self._numbers.items()
            }
            if widened := {source for source, uses in verdicts.items() if uses == {"vector"}}:
                self._as_vectors |= widened
            elif any(uses - {"number"} for uses in verdicts.values()):
                raise InputError(_AMBIGUOUS)
            else:
                return

    def _uses(
        self, own: set[Value], scores: set[Value], values: Sequence[Value], feeds: Sequence[Feed]
    ) -> set[str]:
        """Say what the numbers that come from one source are used as."""
        sources = set().union(*self._numbers.values())
        nonlinear = {value for value in own - sources if not _is_linear(value, scores)}
        nonlinear = _derived(nonlinear, values, feeds)
        as_vectors = [new for new, part in feeds if part.size and new in own]
        as_vectors += [value for value in own & self._reduced if not _is_a_size(value)]
        uses = set()
        for value in values:
            met = own.intersection(value.args)
            if met and value.size and OPERATIONS[value.op].shape == "entrywise":
                if value.op in ("add", "sub"):
                    as_vectors += met
                else:  # `score * stack([1, -1])` is meant for one number.
                    uses.add("number" if _has_written_vectors(value) else "either")
        return uses | {"either" if value in nonlinear else "vector" for value in as_vectors}


def trace_of_rule(rule: TracedRule) -> Trace:
    strategy, losses = variable(rule.actions), variable(rule.actions)
    firsts = list(map(lift, rule.rule.start(strategy)))
    following = rule.update(strategy, losses)
    # The scores of a uniform start are 0, which is right in either shape.
    starts = zip(firsts, rule.state, rule.opening, strict=True)
    feeds = [(first, part) for first, part, real in starts if not is_constant(real, 0)]
    feeds += zip(following, rule.state, strict=True)
    played = rule.rule.play(rule.state), rule.probe(strategy, losses)
    return Trace([*firsts, *following, *(x for x in played if isinstance(x, Value))], feeds)


def _derived(sources: set[Value], values: Sequence[Value], feeds: Sequence[Feed]) -> set[Value]:
    """Return the numbers that come from these, in any later round. `choose` ends the line."""
    found = set(sources)
    while True:
        for value in values:
            is_chosen = value.op == "named" and value.data[0] == "choose"
            if not (value.size or is_chosen or found.isdisjoint(given_operands(value))):
                found.add(value)
        holders = {part for new, part in feeds if new in found and not part.size}
        if holders <= found:
            return found
        found |= holders


def _is_linear(value: Value, scores: Collection[Value]) -> bool:
    """Whether this step does to a difference what it would do to the two entries."""
    are_scores = [operand in scores for operand in value.args]
    match value.op:
        case "add" | "sub":
            return all(are_scores)
        case "mul":
            return not all(are_scores)
        case "truediv":
            return not are_scores[1]
    return value.op in ("input", "neg", "named")


def _is_a_size(value: Value) -> bool:
    """d·d and |d| have the same sum and the same greatest entry as they would for (d, 0)."""
    value = value.args[0] if value.op == "neg" else value
    if value.op not in ("mul", "maximum"):
        return False
    first, second = value.args
    return second is (first if value.op == "mul" else -first)


def _has_written_vectors(value: Value) -> bool:
    vectors = (arg for arg in value.args if arg.size)
    return all(v.op == "stack" and {entry.op for entry in v.args} == {"constant"} for v in vectors)
