"""The rounds of a family of games, as a recurrence on the solver's terms."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import reduce
from operator import add
from typing import Any, TypeAlias

from precise_dynamics.errors import InputError
from precise_dynamics.games import MatrixGame
from precise_dynamics.games.scale import Scale
from precise_dynamics.learners import Rule
from precise_dynamics.numbers.exact import Exact
from precise_dynamics.play.rounds import Profile, trace_round
from precise_dynamics.programs.values import Value, constant, stack
from proofs_check.invariants.terms import (
    Condition,
    Kind,
    Operand,
    Term,
    least,
    substitute,
    to_term,
    variable,
    variables,
)
from proofs_check.invariants.translation import Abstraction, Entries, Translation

Matrix: TypeAlias = Sequence[Sequence[Operand]]


@dataclass(frozen=True, eq=False)
class Recurrence:
    """Each state variable's value in round 1, and in the round after the present one.

    `domain` must hold in a round for that round to be defined.
    """

    first: dict[Term, Term]
    following: dict[Term, Term]
    domain: tuple[Condition, ...]

    def next(self, formula: Kind) -> Kind:
        """Return the same term or condition, one round later."""
        steps = (free for free in variables([formula]) if free.op == "step")
        later = {step: variable("next step", f"next {step}", step) for step in steps}
        return substitute(formula, self.following | later)

    def beside(self, other: "Recurrence") -> "Recurrence":
        """Return both runs in step, so that an invariant can compare them."""
        return Recurrence(
            self.first | other.first, self.following | other.following, self.domain + other.domain
        )


class Play(Recurrence):
    """Any one round of a rule against itself, on a family of zero-sum games.

    `losses` is the row player's matrix, whose entries may be terms. The round is traced by the
    function that the simulator uses. A `choice_map` replaces that of the rule's regularizer, which
    then only says whether mirror descent can forget at the boundary: a steep one, such as entropy,
    stands for all steep ones, and "euclidean" for all regularizers.

    `x`, `y`, `losses_x` and `losses_y` have a term for each action, and `gap` and `t` are terms.
    `state_x` and `state_y` have a term, or a tuple of them, for each part of the rule's state.
    `step_sum` adds up a `varying_step` over the rounds before this one.
    """

    def __init__(
        self,
        losses: Matrix | MatrixGame,
        rule: Rule,
        *,
        rule_y: Rule | None = None,
        start_x: Sequence[Operand] | None = None,
        start_y: Sequence[Operand] | None = None,
        alternate: bool = False,
        choice_map: Abstraction | None = None,
    ) -> None:
        if not isinstance(choice_map, Abstraction | None):
            raise InputError("choice_map must be an AnyChoiceMap, such as AnyChoiceMap('1/4')")
        if choice_map and not start_x is start_y is None:
            raise InputError("with a choice_map, both players start from the uniform strategy")
        rows = _checked(losses)
        starts = _start(start_x, len(rows), "start_x"), _start(start_y, len(rows[0]), "start_y")
        rules = rule, rule if rule_y is None else rule_y
        for each in rules:
            if not isinstance(each, Rule):
                raise InputError(f"a rule needs start, play and update, which {each!r} lacks")

        def losses_of(player: int, strategies: Profile) -> Value:
            return stack(losses_at(rows, *strategies)[player])

        traced = trace_round(losses_of, rules, starts, alternate)
        names = {
            part: f"state_{player}[{index}]"
            for player, state in zip("xy", traced.states, strict=True)
            for index, part in enumerate(state)
        }
        inputs = {
            part: self._variables(names.get(part, "previous x"), part.size)
            for part, _, _ in traced.slots
        }
        translate = Translation(inputs, choice_map)
        (self.t,) = self._variables("t", None)
        first, following = {self.t: to_term(1)}, {self.t: self.t + 1}
        for slot in traced.slots:
            first.update(zip(inputs[slot.variable], translate(slot.first), strict=True))
            following.update(zip(inputs[slot.variable], translate(slot.following), strict=True))

        self.x, self.y = map(translate, traced.strategies)
        self.losses_x, self.losses_y = map(translate, traced.losses)
        self.gap = duality_gap(self.losses_x, self.losses_y)
        self.state_x: list[Any]
        self.state_y: list[Any]
        self.state_x, self.state_y = (
            [translate(part) if part.size else translate(part)[0] for part in state]
            for state in traced.states
        )
        self.gap.print_as("gap")
        for name in ("x", "y", "losses_x", "losses_y"):
            for index, term in enumerate(getattr(self, name)):
                term.print_as(f"{name}[{index}]")
        self._step_sum = None
        used = variables([*following.values(), *self.x, *self.y])
        if len(steps := [step for step in used if step.op == "step"]) == 1:
            (self._step_sum,) = self._variables("step_sum", None)
            first[self._step_sum], following[self._step_sum] = to_term(0), self._step_sum + steps[0]
        domain = [
            *translate.domain,
            *(_is_strategy(s) for s in (start_x, start_y) if s is not None),
        ]
        super().__init__(first, following, tuple(domain))

    @property
    def step_sum(self) -> Term:
        if self._step_sum is None:
            raise InputError("step_sum needs rules that use exactly one varying_step")
        return self._step_sum

    def _variables(self, name: str, size: int | None) -> Entries:
        names = [name] if size is None else [f"{name}[{index}]" for index in range(size)]
        return tuple(variable("state", each, self) for each in names)


def losses_at(matrix: Matrix, x: Any, y: Any) -> tuple[list[Any], list[Any]]:
    """Return Ay and −Aᵀx, on terms or on traced values."""

    def product(row: Sequence[Operand], weights: Any) -> Any:
        return reduce(add, (weights[index] * entry for index, entry in enumerate(row)))

    columns = zip(*matrix, strict=True)
    return [product(row, y) for row in matrix], [-product(column, x) for column in columns]


def duality_gap(losses_x: Sequence[Term], losses_y: Sequence[Term]) -> Term:
    return -(least(*losses_x) + least(*losses_y))


def _checked(losses: Matrix | MatrixGame) -> list[list[Value]]:
    if isinstance(losses, MatrixGame):
        if losses.scale != Scale():
            raise InputError(f"the solver cannot express this game's scale, {losses.scale}")
        losses = losses.losses
    if not _is_list(losses) or not all(map(_is_list, losses)):
        raise InputError("the losses must be a list of rows, such as [[1, delta], [0, 1]]")
    rows = [[_traced(entry) for entry in row] for row in losses]
    if len({len(row) for row in rows}) != 1 or not rows[0]:
        raise InputError("the losses need at least one row, and rows of one length")
    return rows


def _is_list(items: object) -> bool:
    return isinstance(items, Collection) and not isinstance(items, str)


def _traced(number: Operand) -> Value:
    term = to_term(number)
    if any(free.op != "parameter" for free in variables([term])):
        raise InputError(f"a game or a start may mention only parameters, unlike {term}")
    return constant(term.data) if term.op == "number" else term.traced


def _start(start: Sequence[Exact] | None, actions: int, name: str) -> list[Fraction | Value]:
    if start is None:
        return [Fraction(1, actions)] * actions
    if not _is_list(start) or len(start) != actions:
        raise InputError(f"{name} needs {actions} weights, in a list")
    weights = [each.data if each.op == "constant" else each for each in map(_traced, start)]
    if all(isinstance(w, Fraction) for w in weights) and (min(weights) < 0 or sum(weights) != 1):
        raise InputError(f"{name} must have no negative weight, and add up to 1")
    return weights


def _is_strategy(start: Sequence[Operand]) -> Condition:
    weights = list(map(to_term, start))
    return (least(*weights) >= 0) & (reduce(add, weights) == 1)
