"""One round of play, traced: the map from a state to the next, and what a round shows."""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import Any, TypeVar

from precise_dynamics.engine.measures import Totals
from precise_dynamics.engine.setup import Setup
from precise_dynamics.engine.slot import Slot
from precise_dynamics.errors import InputError
from precise_dynamics.learners import Rule, State, rule_name
from precise_dynamics.programs.program import Program, width
from precise_dynamics.programs.values import (
    LinearMap,
    Value,
    constant,
    lift,
    stack,
    two_weights,
    variable,
)

Item = TypeVar("Item")


@dataclass(frozen=True, eq=False)
class Round:
    """A round's quantities as traced values, from which to build what to watch or measure."""

    x: Value
    y: Value
    losses_x: Value
    losses_y: Value
    gap: Value
    state_x: State


@dataclass(frozen=True, eq=False)
class Watch:
    """Holds in a round whose quantity is at least 0, or above 0 if the watch is strict."""

    quantity: Value
    strict: bool = False


class Dynamics:
    """The state is a list of numbers: those that drive play, then the measures' running totals."""

    def __init__(self, setup: Setup) -> None:
        self.setup = setup
        game = setup.game
        scale = constant(game.scale.base) ** game.scale.exponent
        to_x = LinearMap(game.losses)
        to_y = LinearMap([-entry for entry in column] for column in zip(*game.losses, strict=True))
        row, column = map(_Player, setup.rules, setup.starts)

        shown_x, y = row.play(row.state), column.play(column.state)
        x = shown_x
        if setup.alternate:
            # The new x is needed in two rounds, so it is kept and not computed again.
            kept = variable() if x.size == 2 else variable(x.size)
            x = two_weights(kept, 1 - kept) if x.size == 2 else kept
        losses_x, losses_y = to_x(y) * scale, to_y(x) * scale
        next_row = row.update(x, losses_x)
        faced_x = row.play(next_row) if setup.alternate else x
        faced_losses = to_y(faced_x) * scale
        slots = row.slots(next_row) + column.slots(column.update(y, faced_losses))
        if setup.alternate:
            first_x = row.play(row.opening)
            slots.append(
                Slot(kept, first_x[0], faced_x[0]) if x.size == 2 else Slot(kept, first_x, faced_x)
            )

        gap = -(losses_x.min() + losses_y.min())
        self.round = Round(shown_x, y, losses_x, losses_y, gap, row.state)
        self.largest_loss = max(abs(int(entry)) for line in game.losses for entry in line)
        """Its whole part only: fractions are slow to compare."""
        totals = Totals(setup.measures, x, y, losses_x, losses_y, faced_losses, gap)
        self.measure_names = tuple(totals.measures)

        self.driving = tuple(slot.variable for slot in slots)
        self.next_driving = tuple(slot.following for slot in slots)
        self.dimension = width(self.driving)
        slots += totals.slots
        self.state = tuple(slot.variable for slot in slots)
        self.next_state = tuple(slot.following for slot in slots)
        self.start = Program((), [[slot.first for slot in slots]])
        self.shown = (gap, shown_x, y, *totals.measures.values())
        """What `observe` returns."""
        self.recorded = (gap, x, *self.shown[2:])
        self._programs: dict[tuple[Value | None, ...], Program] = {}

    @cached_property
    def observe(self) -> Program:
        return Program(self.state, [self.shown])

    def split_shown(
        self, numbers: Sequence[Item]
    ) -> tuple[Item, tuple[Item, ...], tuple[Item, ...], tuple[Item, ...]]:
        """Return the gap, x, y and the measures, from one list in the order of `shown`."""
        rows, columns = self.setup.game.shape
        gap, rest = numbers[0], tuple(numbers[1:])
        return gap, rest[:rows], rest[rows : rows + columns], rest[rows + columns :]

    def evaluation(self, quantity: Value) -> Program:
        return self._programs.setdefault((quantity,), Program(self.state, [[quantity]]))

    def step(self, *, record: bool, watch: Watch | None, also: tuple[Value, ...] = ()) -> Program:
        """Return the program for: the next state, the record, the watched quantity, the rest."""
        groups = (self.recorded if record else (), [watch.quantity] if watch else (), also)
        key: Any = tuple(tuple(map(id, group)) for group in groups)
        if key not in self._programs:
            self._programs[key] = Program(self.state, [self.next_state, *groups])
        return self._programs[key]


class _Player:
    """Finds the size of each part of a rule's state, and drops the parts that never change."""

    def __init__(self, rule: Rule, start: tuple[Fraction, ...]) -> None:
        self.rule, self.actions = rule, len(start)
        is_uniform = len(set(start)) == 1
        strategy = constant(start[0], self.actions) if is_uniform else stack(start)
        self.opening = self._checked(rule.start(strategy), "start")
        while True:
            self.state = tuple(variable(part.size) for part in self.opening)
            following = self.update(variable(self.actions), variable(self.actions))
            sizes = [new.size or old.size for new, old in zip(following, self.state, strict=True)]
            if sizes == [part.size for part in self.opening]:
                break
            self.opening = tuple(map(self._widened, self.opening, sizes))
        self.state = tuple(
            first if new is old and first.op == "constant" else old
            for first, old, new in zip(self.opening, self.state, following, strict=True)
        )

    def play(self, state: State) -> Value:
        strategy = self.rule.play(state)
        if not isinstance(strategy, Value) or strategy.size != self.actions:
            raise self._fault(f"play must return a vector of {self.actions} probabilities")
        return strategy

    def update(self, strategy: Value, losses: Value) -> tuple[Value, ...]:
        following = self._checked(self.rule.update(self.state, strategy, losses), "update")
        if len(following) != len(self.state):
            raise self._fault(f"update must return {len(self.state)} values, as start does")
        return following

    def slots(self, following: tuple[Value, ...]) -> list[Slot]:
        return [
            Slot(part, first, self._widened(new, part.size))
            for part, first, new in zip(self.state, self.opening, following, strict=True)
            if part.op == "input"
        ]

    def _widened(self, part: Value, size: int | None) -> Value:
        if part.size not in (None, size):
            raise self._fault(f"update turns a vector of {part.size} into one of {size}")
        return part + constant(0, size)

    def _checked(self, state: State, method: str) -> tuple[Value, ...]:
        if not isinstance(state, tuple | list):
            raise self._fault(f"{method} must return a tuple, such as (total,)")
        return tuple(map(lift, state))

    def _fault(self, problem: str) -> InputError:
        return InputError(f"in the rule {rule_name(self.rule)}, {problem}")
