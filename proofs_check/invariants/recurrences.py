"""The rounds of a family of games, as a recurrence on the solver's terms."""

from collections.abc import Collection, Sequence
from contextvars import copy_context
from dataclasses import dataclass
from fractions import Fraction
from functools import reduce
from operator import add
from typing import Any, TypeAlias

from precise_dynamics.for_proofs.basics import Exact, InputError
from precise_dynamics.for_proofs.engine import (
    ALGORITHMS,
    IS_STAND_IN,
    MatrixGame,
    Profile,
    RegularizedRule,
    Rule,
    Scale,
    SteppedRule,
    TracedRound,
    rule_name,
    trace_round,
    watched,
)
from precise_dynamics.tracing import Value, constant, stack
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

    `domain` must hold in a round for that round to be defined. `stand_ins` pairs each choice map
    with the name of the regularizer that it replaces.
    """

    first: dict[Term, Term]
    following: dict[Term, Term]
    domain: tuple[Condition, ...]
    stand_ins: frozenset[tuple[Abstraction | None, str]]

    def __post_init__(self) -> None:
        if len(dict(self.stand_ins)) < len(self.stand_ins):
            raise InputError("one choice map cannot stand for two different regularizers")

    def next(self, formula: Kind) -> Kind:
        """Return the same term or condition, one round later."""
        for free in variables([formula]):
            if free.op == "state" and free not in self.following:
                raise InputError(f"next cannot advance {free} of another Play; use beside")
        steps = (free for free in variables([formula]) if free.op == "step")
        later = {step: variable("next step", f"next {step}", step) for step in steps}
        return substitute(formula, self.following | later)

    def beside(self, other: "Recurrence") -> "Recurrence":
        """Return both runs in step, so that an invariant can compare them."""
        return Recurrence(
            self.first | other.first,
            self.following | other.following,
            self.domain + other.domain,
            self.stand_ins | other.stand_ins,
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
        traced = _trace(rows, rules, starts, alternate, is_abstract=bool(choice_map))
        names = {
            part: f"state_{player}[{index}]"
            for player, state in zip("xy", traced.states, strict=True)
            for index, part in enumerate(state)
        }
        slots = [slot for slot in traced.slots if slot.variable in names]
        inputs = {part: self._variables(names[part], part.size) for part, _, _ in slots}
        translate = Translation(inputs, choice_map)
        # With alternation the round keeps a copy of x, which no invariant could tie to x.
        for copy in (slot.variable for slot in traced.slots if slot.variable not in names):
            translate.identify(copy, traced.strategies[0] if copy.size else traced.strategies[0][0])
        (self.t,) = self._variables("t", None)
        first, following = {self.t: to_term(1)}, {self.t: self.t + 1}
        for slot in slots:
            first.update(zip(inputs[slot.variable], translate(slot.first), strict=True))
            following.update(zip(inputs[slot.variable], translate(slot.following), strict=True))

        self.x, self.y = map(translate, traced.strategies)
        if alternate and any(free.op == "step" for free in variables(self.x)):
            raise InputError(
                "with alternation y would face an x that is chosen with the next round's step; "
                "use a constant step, or mirror descent"
            )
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
        strategies = [start for start in (start_x, start_y) if start is not None]
        for each, strategy in zip(rules, traced.strategies, strict=True):
            if not (_is_built_in(each) or _is_chosen(strategy)):
                strategies.append(translate(strategy))
        domain = *translate.domain, *map(_is_strategy, strategies)
        stand_ins = frozenset((choice_map, name) for name in translate.replaced)
        super().__init__(first, following, domain, stand_ins)

    @property
    def step_sum(self) -> Term:
        if self._step_sum is None:
            raise InputError("step_sum needs rules that use exactly one varying_step")
        return self._step_sum

    def _variables(self, name: str, size: int | None) -> Entries:
        names = [name] if size is None else [f"{name}[{index}]" for index in range(size)]
        return tuple(variable("state", each, self) for each in names)


def _trace(
    rows: Matrix,
    rules: Sequence[Rule],
    starts: Sequence[Sequence[Fraction | Value]],
    alternate: bool,
    is_abstract: bool,
) -> TracedRound:
    for rule in rules:
        if isinstance(rule, type) or not isinstance(rule, Rule):
            raise InputError(f"a rule needs to be an object with start, play and update: {rule!r}")
        # These rules project with the Euclidean choice map, which must stay what it is.
        if is_abstract and isinstance(rule, SteppedRule) and not isinstance(rule, RegularizedRule):
            raise InputError(f"{rule_name(rule)} has no regularizer for a choice_map to replace")

    def losses_of(player: int, strategies: Profile) -> Value:
        return stack(losses_at(rows, *strategies)[player])

    prepared = list(map(watched, rules, starts))
    context = copy_context()
    context.run(IS_STAND_IN.set, is_abstract)
    return context.run(trace_round, losses_of, prepared, starts, alternate)


def _is_built_in(rule: Rule) -> bool:
    return type(rule) in ALGORITHMS.values()


def _is_chosen(strategy: Value) -> bool:
    """Whether it is what a regularizer's `choose` returned, and so holds probabilities."""
    if strategy.op == "stack":
        return strategy.data == "weights" and all(entry.op == "named" for entry in strategy.args)
    return strategy.op == "named" and strategy.data[0] == "choose"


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
