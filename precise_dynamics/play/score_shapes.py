"""Finds out whether a user's rule takes the scores of two actions for a vector.

`scores_of` and `settle` give them as one number, the first less the second. A number that meets a
vector acts on both entries alike, and the strategy that it stands for would be lost. A rule in
which that would happen gets the vector (difference, 0) instead.
"""

from collections.abc import Callable, Collection, Sequence

from precise_dynamics.engine.programs.operations import OPERATIONS
from precise_dynamics.engine.programs.program import ordered
from precise_dynamics.engine.programs.values import Value, is_constant, lift, stack, variable
from precise_dynamics.play.rounds import TracedRule

Shape = Callable[[Value], Value]


def shape_of_scores(player_with: Callable[[Shape], TracedRule]) -> Shape:
    """Try the rule with the scores as one number, and return how to hand them to it."""
    scores: set[Value] = set()

    def noted(score: Value) -> Value:
        scores.add(score)
        return score

    try:
        player = player_with(noted)
    except TypeError:  # It asked for an entry, or for the length.
        return _as_vector
    return _as_vector if scores and _meet_a_vector(player, scores) else lambda score: score


def _as_vector(score: Value) -> Value:
    return stack([score, 0])


def _meet_a_vector(player: TracedRule, scores: Collection[Value]) -> bool:
    strategy, losses = variable(2), variable(2)
    firsts = list(map(lift, player.rule.start(strategy)))
    following = player.update(strategy, losses)
    roots = [*firsts, *following, player.play(player.state), player.probe(strategy, losses)]
    values = ordered(roots, _written_operands)
    found = _computed_from({score for score in scores if score.op != "constant"}, values)
    # The scores of a uniform start are 0, which is right in either shape.
    parts = zip(player.state, firsts, player.opening, strict=True)
    holders = {part for part, first, real in parts if first in found and not is_constant(real, 0)}
    while True:
        found = _computed_from(found | holders, values)
        more = {part for part, new in zip(player.state, following, strict=True) if new in found}
        if more <= holders:
            break
        holders |= more
    return any(part.size for part in holders) or any(_is_meeting(value, found) for value in values)


def _computed_from(sources: set[Value], values: Sequence[Value]) -> set[Value]:
    """Return the numbers that come from these. `choose` turns scores into something else."""
    found = set(sources)
    for value in values:
        is_chosen = value.op == "named" and value.data[0] == "choose"
        if value.size is None and not is_chosen and not found.isdisjoint(_written_operands(value)):
            found.add(value)
    return found


def _is_meeting(value: Value, scores: set[Value]) -> bool:
    """A product with a written vector, as in `score * stack([1, -1])`, is meant for one number."""
    if not value.size or OPERATIONS[value.op].shape != "entrywise" or scores.isdisjoint(value.args):
        return False
    vectors = [arg for arg in value.args if arg.size]
    is_written = all(v.op == "stack" and {e.op for e in v.args} == {"constant"} for v in vectors)
    return value.op in ("add", "sub") or not is_written


def _written_operands(value: Value) -> Sequence[Value]:
    """Leave out what a regularizer's method computes inside."""
    return value.args[1:] if value.op == "named" else value.args
