"""Finds out whether a user's rule takes the scores of two actions for a vector.

`scores_of` gives them as one number, the first less the second. Added to a vector of losses, that
number would raise both entries alike, and the strategy that it stands for would be lost.
"""

from collections.abc import Collection, Sequence

from precise_dynamics.engine.programs.program import ordered
from precise_dynamics.engine.programs.values import Value, is_constant, lift, variable
from precise_dynamics.play.rounds import Player

_ARITHMETIC = ("add", "sub", "mul", "truediv", "neg")


def adds_scores_to_vectors(player: Player) -> bool:
    if player.actions != 2:
        return False
    strategy, losses = variable(2), variable(2)
    firsts = list(map(lift, player.rule.start(strategy)))
    from_scores = _from_scores(firsts, ())
    # The scores of a uniform start are 0, which is right in either shape.
    parts = zip(player.state, firsts, player.opening, strict=False)
    holders = {
        part for part, first, real in parts if first in from_scores and not is_constant(real, 0)
    }
    results = [player.play(player.state), player.probe(strategy, losses)]
    results += player.update(strategy, losses)
    found = from_scores | _from_scores(results, holders)
    return any(part.size for part in holders) or any(
        value.op in ("add", "sub") and value.size and not found.isdisjoint(value.args)
        for value in ordered([*firsts, *results], lambda value: value.args)
    )


def _from_scores(roots: Sequence[Value], holders: Collection[Value]) -> set[Value]:
    """Return the numbers that arithmetic makes of `scores_of`, or of these parts of the state."""
    found = set(holders)
    for value in ordered(roots, lambda value: value.args):
        is_scores = value.op == "named" and value.data[0] == "scores_of"
        is_derived = value.op in _ARITHMETIC and not found.isdisjoint(value.args)
        if value.size is None and (is_scores or is_derived):
            found.add(value)
    return found
