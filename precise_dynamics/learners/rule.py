"""The protocol that every learning rule follows, users' own included."""

from typing import Protocol, TypeAlias, runtime_checkable

from precise_dynamics.programs.values import Operand, Value

State: TypeAlias = tuple[Operand, ...]


@runtime_checkable
class Rule(Protocol):
    """Three pure functions of traced values. Each is called a few times, not once a round.

    A rule may also have `look_ahead(state, strategy, losses)`, which returns a second strategy.
    `update` then gets that strategy, and its losses against the other players' look-ahead points.
    """

    def start(self, strategy: Value) -> State:
        """Return the state before round 1, given the opening strategy.

        A number stands for a whole vector of that number where `update` returns a vector.
        """

    def play(self, state: State) -> Value:
        """Return this round's strategy."""

    def update(self, state: State, strategy: Value, losses: Value) -> State:
        """Return the next state, given what was played and each action's loss."""


def rule_name(rule: Rule) -> str:
    """Return a short label: the rule's `name`, or else its class's."""
    return str(getattr(rule, "name", type(rule).__name__))
