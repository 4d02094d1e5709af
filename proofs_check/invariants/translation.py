"""From the traced values that the simulator computes to the solver's terms, entry by entry."""

import operator
from collections.abc import Callable, Iterable, Iterator, Sequence
from fractions import Fraction
from functools import reduce
from itertools import combinations, pairwise

from precise_dynamics.base.errors import InputError
from precise_dynamics.base.numbers.parametric import Parametric
from precise_dynamics.engine.programs.program import ordered
from precise_dynamics.engine.programs.values import Value, constant, lift
from precise_dynamics.play.dynamics import Dynamics
from precise_dynamics.play.quantities import player_name
from precise_dynamics.play.rounds import TracedRound, TracedRule
from proofs_check.invariants.functions import exp, log, sqrt
from proofs_check.invariants.terms import (
    Condition,
    Entries,
    Operand,
    Term,
    branch,
    greatest,
    least,
    parts,
    steps,
    to_term,
    variable,
)
from proofs_check.invariants.unknown_regularizer import UnknownRegularizer

MAX_PROJECTED = 6
"""A projection on the simplex is written with a case for each set of actions."""

_ENTRYWISE: dict[str, Callable[..., Term]] = {
    **{op: getattr(operator, op) for op in ("add", "sub", "mul", "truediv", "neg")},
    "maximum": greatest,
    "minimum": least,
    "sqrt": sqrt,
    "exp": exp,
    "log": log,
    **dict.fromkeys(("where", "where_midpoint"), lambda test, yes, no: branch(test > 0, yes, no)),
    **dict.fromkeys(("step_size", "provided"), lambda value, _: value),
    "clip": lambda value: least(greatest(value, 0), 1),
}
_DOMAINS: dict[str, Callable[..., Condition]] = {
    "truediv": lambda _, divisor: divisor != 0,
    "sqrt": lambda value: value >= 0,
    **dict.fromkeys(("log", "step_size"), lambda value, *_: value > 0),
}
_RELATIONS = {">": operator.gt, ">=": operator.ge, "!=": operator.ne}
# These only annotate their first operand.
_TRANSPARENT = ("named", "fixed", "with_derivative")


class Translation:
    """`domain` collects what must hold for the translated values to be defined.

    `regularizers` collects the unknown ones that they use.
    """

    def __init__(self) -> None:
        self._entries: dict[Value, Entries] = {}
        self.regularizers: dict[UnknownRegularizer, None] = {}
        self.domain: list[Condition] = []

    def __call__(self, root: Value) -> Entries:
        for value in ordered([root], lambda v: () if v in self._entries else self._operands(v)):
            if value not in self._entries:
                args = [self._entries[arg] for arg in self._operands(value)]
                self._entries[value] = self._translate(value, args)
        return self._entries[root]

    def _operands(self, value: Value) -> Sequence[Value]:
        if _is_unknown_result(value):
            return value.args[1:]
        return value.args[:1] if value.op in _TRANSPARENT else value.args

    def _translate(self, value: Value, args: list[Entries]) -> Entries:
        op, size = value.op, value.size or 1
        if op in _ENTRYWISE:
            rows = list(zip(*(arg * (size // len(arg)) for arg in args), strict=True))
            if op in _DOMAINS:
                self.domain += [_DOMAINS[op](*row) for row in rows]
            elif op == "provided":
                self.domain += [_RELATIONS[value.data.relation](test, 0) for _, test in rows]
            return tuple(_ENTRYWISE[op](*row) for row in rows)
        if _is_unknown_result(value):
            method, regularizer, entry = value.data
            self.regularizers[regularizer] = None
            return tuple(regularizer.model(method, entry, *args))
        if op in _TRANSPARENT:
            return args[0]
        match op:
            case "parameter" if isinstance(term := value.data.meaning, Term):
                self.domain += _domain_of(term)
                return (term,)
            case "input":
                raise InputError("the rule has a variable of its own; use a parameter's `.traced`")
            case "constant":
                return (to_term(value.data),) * size
            case "stack":
                return tuple(number for (number,) in args)
            case "element":
                return (args[0][value.data],)
            case "matvec":
                return tuple(_sum(list(map(operator.mul, args[0], row))) for row in value.data.rows)
            case "sum":
                return (_sum(args[0]),)
            case "least":
                return (least(*args[0]),)
            case "heights" if size <= MAX_PROJECTED:
                return _heights(args[0])
        raise InputError(
            f"the solver cannot express the rule's operation {op!r} on {size} numbers; "
            "for a regularizer on two actions, give Play a choice_map"
        )


class RoundTranslation(Translation):
    """A traced round, with a variable of the solver for each number in a rule's state.

    `first` and `following` have each variable's value in round 1 and in the next round.
    """

    def __init__(self, dynamics: Dynamics) -> None:
        super().__init__()
        self.first: dict[Term, Term] = {}
        self.following: dict[Term, Term] = {}
        setup, traced = dynamics.setup, dynamics.traced
        for player, state in enumerate(traced.states):
            for index, part in enumerate(state):
                if part.op == "input":
                    name = f"state_{player_name(player)}[{index}]"
                    names = [f"{name}[{at}]" for at in range(len(part))] if part.size else [name]
                    self._entries[part] = tuple(variable("state", each, self) for each in names)
        self._identify_copies(traced)
        slots = {slot.variable: slot for slot in traced.slots}
        for rule, start, state in zip(setup.rules, setup.starts, traced.states, strict=True):
            uniform = TracedRule(rule, [Fraction(1, len(start))] * len(start)).opening
            for part, if_uniform in zip(state, uniform, strict=True):
                if part in slots:
                    first = self._opening(slots[part].first, if_uniform, start)
                    self.first.update(zip(self(part), first, strict=True))
                    self.following.update(zip(self(part), self(slots[part].following), strict=True))

    def add_total(self, name: str, first: int, increment: Operand) -> Term:
        """Return a new variable of the state, which grows by the increment in each round."""
        total = variable("state", name, self)
        self.first[total], self.following[total] = to_term(first), total + increment
        return total

    def weights(self, start: Sequence[Fraction]) -> Entries:
        return tuple(self(lift(weight))[0] for weight in start)

    def _identify_copies(self, traced: TracedRound) -> None:
        """With alternation the round keeps a copy of x, which no invariant could tie to x."""
        copies = [slot.variable for slot in traced.slots if slot.variable not in self._entries]
        for copy, strategy in zip(copies, traced.strategies, strict=False):
            if steps(self(strategy)):
                raise InputError(
                    "with alternation y would face an x that is chosen with the next round's "
                    "step; use a constant step, or mirror descent"
                )
            self._entries[copy] = self(strategy if copy.size else strategy[0])

    def _opening(self, usual: Value, if_uniform: Value, start: Sequence[Fraction]) -> Entries:
        """A uniform start has scores of exactly 0, which a formula for the others need not give."""
        if len(start) <= 2 or not has_terms(start):
            return self(usual)
        is_uniform = reduce(operator.and_, (p == q for p, q in pairwise(self.weights(start))))
        both = zip(self(if_uniform + constant(0, usual.size)), self(usual), strict=True)
        return tuple(branch(is_uniform, *pair) for pair in both)


def has_terms(numbers: Iterable[Fraction]) -> bool:
    return any(isinstance(number, Parametric) for number in numbers)


def _domain_of(term: Term) -> Iterator[Condition]:
    """Yield what must hold for a term of the user's, such as an entry of the game, to be real."""
    for part in parts([term]):
        if part.op == "/" and part.args[1].op != "number":
            yield _DOMAINS["truediv"](*part.args)
        elif part.op == "apply" and part.data in (sqrt, log):
            yield _DOMAINS[part.data.name](*part.args)


def _is_unknown_result(value: Value) -> bool:
    return value.op == "named" and isinstance(value.data[1], UnknownRegularizer)


def _sum(terms: Sequence[Term]) -> Term:
    return reduce(operator.add, terms)


def _heights(vector: Entries) -> Entries:
    """The level τ with Σ max(vᵢ − τ, 0) = 1 is the greatest (Σ_S vᵢ − 1)/|S| over all sets S."""
    sets = (chosen for size in range(len(vector)) for chosen in combinations(vector, size + 1))
    level = greatest(*((_sum(chosen) - 1) / len(chosen) for chosen in sets))
    return tuple(entry - level for entry in vector)
