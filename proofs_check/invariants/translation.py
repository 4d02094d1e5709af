"""From the traced values that the simulator computes to the solver's terms, entry by entry."""

import operator
from collections.abc import Callable, Mapping, Sequence
from functools import reduce
from itertools import combinations

from precise_dynamics.base.errors import InputError
from precise_dynamics.engine.programs.program import ordered
from precise_dynamics.tracing import Value
from proofs_check.invariants.functions import exp, log, sqrt
from proofs_check.invariants.terms import Condition, Term, branch, greatest, least, parts, to_term
from proofs_check.invariants.unknown_regularizer import Entries, UnknownRegularizer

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

    def __init__(self, inputs: Mapping[Value, Entries] | None = None) -> None:
        self._entries = dict(inputs or {})
        self.regularizers: dict[UnknownRegularizer, None] = {}
        self.domain: list[Condition] = []

    def __call__(self, root: Value) -> Entries:
        for value in ordered([root], lambda v: () if v in self._entries else self._operands(v)):
            if value not in self._entries:
                args = [self._entries[arg] for arg in self._operands(value)]
                self._entries[value] = self._translate(value, args)
        return self._entries[root]

    def identify(self, variable: Value, meaning: Value) -> None:
        """Translate the variable as the value that it always equals."""
        self._entries[variable] = self(meaning)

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
            return tuple(regularizer.model.result_of(method, entry, *args))
        if op in _TRANSPARENT:
            return args[0]
        match op:
            case "parameter" if isinstance(term := value.data.meaning, Term):
                divisors = (part.args[1] for part in parts([term]) if part.op == "/")
                self.domain += [to_term(each) != 0 for each in divisors if each.op != "number"]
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


def _is_unknown_result(value: Value) -> bool:
    return value.op == "named" and isinstance(value.data[1], UnknownRegularizer)


def _sum(terms: Sequence[Term]) -> Term:
    return reduce(operator.add, terms)


def _heights(vector: Entries) -> Entries:
    """The level τ with Σ max(vᵢ − τ, 0) = 1 is the greatest (Σ_S vᵢ − 1)/|S| over all sets S."""
    sets = (chosen for size in range(len(vector)) for chosen in combinations(vector, size + 1))
    level = greatest(*((_sum(chosen) - 1) / len(chosen) for chosen in sets))
    return tuple(entry - level for entry in vector)
