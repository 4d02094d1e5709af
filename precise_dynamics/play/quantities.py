"""What users compute from a round: quantities, and conditions on them."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, TypeAlias

from precise_dynamics.base.errors import InputError
from precise_dynamics.base.text import abbreviate
from precise_dynamics.engine.programs.domains import call_for_all_rounds, guarded
from precise_dynamics.engine.programs.program import substitute
from precise_dynamics.engine.programs.storage import Stored, store
from precise_dynamics.engine.programs.values import Value, Watch, lift, variable
from precise_dynamics.learners.rule import flat, nested
from precise_dynamics.play.recorded import apply_stored
from precise_dynamics.play.score_shapes import ScoreShapes, Trace

_COMPARISON = re.compile("(<=|>=|[<>≤≥])")
_NAME = re.compile(r"[^\W\d]\w*")


@dataclass(frozen=True, eq=False)
class Round:
    """The argument of a function that you give as a measure, a condition or a question.

    Its fields are traced values: see `precise_dynamics.tracing`.

    >>> from precise_dynamics import OMWU, a_delta, simulate
    >>> simulate(a_delta(0.1), OMWU(), 100, digits=5).first(lambda r: r.x[0] > 2 * r.y[0])
    23
    """

    t: Value
    gap: Value
    strategies: tuple[Value, ...]
    losses: tuple[Value, ...]
    """For each player, the loss of each action."""
    states: tuple[tuple[Any, ...], ...]
    """For each player, its rule's state."""
    measures: Mapping[str, Value] = field(default_factory=dict)

    @property
    def x(self) -> Value:
        return self.strategies[0]

    @property
    def y(self) -> Value:
        if len(self.strategies) < 2:
            raise InputError("this game has one player, so there is no y")
        return self.strategies[1]

    def values(self) -> list[Value]:
        states = flat(self.states)
        return [self.t, self.gap, *self.strategies, *self.losses, *states, *self.measures.values()]

    def of_variables(self) -> "Round":
        """Return a round of the same shape whose values are all new inputs."""

        def fresh(values: tuple[Value, ...]) -> tuple[Value, ...]:
            return tuple(variable(value.size) for value in values)

        measures = {name: variable() for name in self.measures}
        players = (
            fresh(self.strategies),
            fresh(self.losses),
            nested(fresh(flat(self.states)), self.states),
        )
        return Round(variable(), variable(), *players, measures)


Quantity: TypeAlias = str | Callable[[Round], Any]
"""A formula in t, gap, x1, x2, …, y1, …, or a function of a `Round`."""
Condition: TypeAlias = str | Callable[[Round], Any]
"""Two quantities with <, <=, > or >= between them."""


def player_name(player: int) -> str:
    """The players are x, y, z, p4, p5 and so on."""
    return "xyz"[player] if player < 3 else f"p{player + 1}"


def weight_name(player: int, action: int) -> str:
    """Return x1 for the first player's first weight, and p4_1 for the fourth player's."""
    return f"{player_name(player)}{'_' * (player >= 3)}{action + 1}"


def is_formula_name(name: str) -> bool:
    """Whether it means something in some game: a constant, a player, a weight or a regret."""
    return bool(re.fullmatch(r"e|E|pi|t|gap|[xyz][0-9]*|p[0-9]+(_[0-9]+)?|regret_.*", name))


def to_quantity(
    given: Quantity | Stored, now: Round, label: str = "the quantity", since: int = 1
) -> Value:
    """Trace it, with guards that refuse a round from `since` on in which it is undefined."""
    if isinstance(given, str):
        result, *cancelled = _from_text(given, now, label)
    elif isinstance(given, dict):
        (result,), blank = apply_stored(given, *now.values()), now.of_variables().values()
        # A constant of this round, such as a loss of 0, may cancel what the function wrote.
        meanings = dict(zip(blank, now.values(), strict=True))
        cancelled = substitute(apply_stored(given, *blank), meanings)
    elif callable(given):
        result, cancelled = _call(given, now), []
    else:
        raise InputError(f'{label} must be a formula such as "gap", or a function of the round')
    if isinstance(result, Watch):
        raise InputError(f"{label} must be a number, not a comparison")
    return guarded(_scalar(lift(result), label), cancelled, now.values(), label, since)


def to_watch(given: Condition | Stored, now: Round, label: str = "the condition") -> Watch:
    if isinstance(given, dict):
        return Watch(to_quantity(given["quantity"], now, label), given["strict"] is True)
    if isinstance(given, str):
        if len(parts := _COMPARISON.split(given)) != 3:
            raise InputError(
                f"{label} {abbreviate(given)!r} must have one of <, <=, > and >=, as in gap > 0.1"
            )
        left, right = (to_quantity(side, now, label) for side in parts[::2])
        return Watch(left - right if parts[1][0] in ">≥" else right - left, parts[1] in "<>")
    watch = _call(given, now) if callable(given) else None
    if not isinstance(watch, Watch):
        raise InputError(
            f'{label} must be a comparison, as in "gap > 0.1" or lambda r: r.gap > 0.1'
        )
    return Watch(guarded(_scalar(watch.quantity, label), [], now.values(), label), watch.strict)


def with_measures(now: Round, own: Mapping[str, Quantity | Stored]) -> Round:
    traced = {name: to_quantity(given, now, f"the measure {name}") for name, given in own.items()}
    return replace(now, measures={**now.measures, **traced})


def recorded_quantity(given: Quantity, now: Round, label: str) -> str | Stored:
    """Return text as it is, once it is known to be right, and a function as a stored program."""
    blank = now.of_variables()
    value = to_quantity(_not_stored(given, label), blank, label)
    return given if isinstance(given, str) else store(blank.values(), [value])


def recorded_condition(given: Condition, now: Round, label: str) -> str | Stored:
    blank = now.of_variables()
    watch = to_watch(_not_stored(given, label), blank, label)
    if isinstance(given, str):
        return given
    return {"quantity": store(blank.values(), [watch.quantity]), "strict": watch.strict}


def _call(function: Callable[[Round], Any], now: Round) -> Any:
    shapes = ScoreShapes()

    def traced(each: Round) -> Any:
        return call_for_all_rounds(partial(shapes.call, "quantity", function), each, each.values())

    def on_variables() -> Trace:
        """This round's own constants could hide what is done with a score."""
        result = traced(now.of_variables())
        root = result.quantity if isinstance(result, Watch) else result
        return Trace([root] if isinstance(root, Value) else [])

    shapes.settle_on(on_variables)
    return traced(now)


def _not_stored(given: Any, label: str) -> Any:
    if isinstance(given, dict):
        raise InputError(f"{label} must be a formula, or a function of the round")
    return given


def _scalar(value: Value, label: str) -> Value:
    if value.size is not None:
        raise InputError(
            f"{label} is a vector of {value.size}; take one entry, or .sum() or .max()"
        )
    return value


def _from_text(text: str, now: Round, label: str) -> list[Value]:
    from precise_dynamics.regularizers.traced_formula import trace_text

    used = set(_NAME.findall(text))
    names = {"t": now.t, "gap": now.gap}
    for player, strategy in enumerate(now.strategies):
        for action in range(len(strategy)):
            # An error lists the known names, so of a long strategy it gets only the two ends.
            if (name := weight_name(player, action)) in used or action in (0, len(strategy) - 1):
                names[name] = strategy[action]
    return trace_text(text, names | dict(now.measures), label)
