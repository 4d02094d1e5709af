"""Turns a traced program into straight-line Python over one arithmetic's numbers.

The text holds only names made here. Numbers, users' included, are passed beside it.
"""

from collections.abc import Callable, Sequence
from fractions import Fraction
from functools import lru_cache
from types import CodeType
from typing import Any

from precise_dynamics.engine.programs.operations import OPERATIONS
from precise_dynamics.engine.programs.program import Program, operands
from precise_dynamics.engine.programs.sparse import Row, by_size
from precise_dynamics.engine.programs.values import Value

Compiled = Callable[[Sequence[Any]], tuple[list[Any], ...]]

# From here on, times p and over q with short integers beats one long multiplication.
_LONG_BITS = 1500
# Python's compiler recurses once for each term of a sum that is written out.
_MOST_INLINE_TERMS = 32


def compile_program(program: Program, arithmetic: Any) -> Compiled:
    writer = _Writer(arithmetic, arithmetic.guard(program))
    arguments = [name for value in program.inputs for name in writer.declare(value)]
    for value in program.nodes:
        writer.write(value)
    results = (
        _listed([name for value in group for name in writer.names[value]])
        for group in program.groups
    )
    body = [f"{_listed(arguments)} = entries", *writer.body, f"return {', '.join(results)},"]
    source = "\n".join([*writer.setup, "def run(entries):", *(f"    {line}" for line in body)])
    exec(_code(source), writer.namespace)
    compiled: Compiled = writer.namespace["run"]
    return compiled


@lru_cache(maxsize=256)
def _code(source: str) -> CodeType:
    return compile(source, "<traced program>", "exec")


def _listed(names: Sequence[str]) -> str:
    return f"[{', '.join(names)}]"


class _Writer:
    """Gives each entry of each value a variable. What no input affects is computed once."""

    def __init__(self, arithmetic: Any, guard: Callable[..., None] | None) -> None:
        self.arithmetic = arithmetic
        self.namespace: dict[str, Any] = {}
        self._numbers: dict[tuple[int, int], str] = {}
        self.guard = guard and self._bind(guard)
        self.names: dict[Value, list[str]] = {}
        self.varying: set[Value] = set()
        self.setup: list[str] = []
        self.body: list[str] = []

    def declare(self, value: Value) -> list[str]:
        self.varying.add(value)
        return self._name(value)

    def write(self, value: Value) -> None:
        args = [self.names[arg] for arg in operands(value)]
        if any(arg in self.varying for arg in operands(value)):
            self.varying.add(value)
        match value.op:
            case "input":
                pass
            case "constant":
                self.names[value] = [self._number(value.data)] * (value.size or 1)
            case "fixed" | "with_derivative" | "named":
                self.names[value] = args[0]
            case "element":
                self.names[value] = [args[0][value.data]]
            case "stack":
                self.names[value] = [arg[0] for arg in args]
            case _:
                lines = self.body if value in self.varying else self.setup
                write = self._sparse_product if value.op == "sparse" else self._statements
                lines.extend(write(value, args))
                if self.guard:
                    lines.append(f"{self.guard}({_listed(self.names[value])})")

    def _statements(self, value: Value, args: list[list[str]]) -> list[str]:
        names = self._name(value)
        if OPERATIONS[value.op].shape != "entrywise":
            target = names[0] if value.size is None else _listed(names)
            return [f"{target} = {self._function(value)}({_listed(args[0])})"]
        if value.op == "invert":
            parameters = _listed([name for arg in args[3:] for name in arg])
            template, args = f"{self._function(value)}({{}}, {{}}, {{}}, {parameters})", args[:3]
        else:
            template = self._template(value)
        return [
            f"{name} = {template.format(*(arg[index % len(arg)] for arg in args))}"
            for index, name in enumerate(names)
        ]

    def _sparse_product(self, value: Value, args: list[list[str]]) -> list[str]:
        """Spell each row out, so that no arithmetic needs to know of sparse maps."""
        names, lines = self._name(value), []
        for index, row in enumerate(value.data.rows):
            text = self._combination(row, args[0])
            if text.isidentifier():  # An entry that is only moved costs nothing.
                names[index] = text
            else:
                lines.append(f"{names[index]} = {text}")
        return lines

    def _combination(self, row: Row, entries: list[str]) -> str:
        groups, denominator = by_size(row)
        terms = []
        for size, columns in groups.items():
            total = self._sum([f"{'-' * is_negative}{entries[at]}" for at, is_negative in columns])
            terms.append(total if size == 1 else f"({total}) * {self._number(Fraction(size))}")
        text = self._sum(terms) if terms else self._number(Fraction(0))
        return text if denominator == 1 else f"({text}) / {self._number(Fraction(denominator))}"

    def _sum(self, terms: list[str]) -> str:
        if len(terms) > _MOST_INLINE_TERMS:
            return f"{self._bind(self.arithmetic.sum)}({_listed(terms)})"
        return " + ".join(terms).replace("+ -", "- ")

    def _template(self, value: Value) -> str:
        if value.op == "mul" and value.args[1].op == "constant":
            factor = value.args[1].data
            if self.arithmetic.bits > _LONG_BITS and 1 < factor.denominator < 2**128:
                over, under = (self._number(Fraction(part)) for part in factor.as_integer_ratio())
                return f"{{}} / {under}" if factor.numerator == 1 else f"{{}} * {over} / {under}"
        if symbol := OPERATIONS[value.op].symbol:
            return symbol
        details = [self._bind(value.data)] if value.op in ("root", "provided") else []
        slots = ["{}"] * len(value.args) + details
        return f"{self._function(value)}({', '.join(slots)})"

    def _function(self, value: Value) -> str:
        if value.op == "matvec":
            return self._bind(self.arithmetic.multiplier(value.data))
        if value.op == "invert":
            return self._bind(self.arithmetic.solver(value.data))
        return self._bind(getattr(self.arithmetic, value.op))

    def _number(self, exact: Fraction) -> str:
        if (key := exact.as_integer_ratio()) not in self._numbers:
            self._numbers[key] = self._bind(self.arithmetic.number(exact))
        return self._numbers[key]

    def _bind(self, thing: object) -> str:
        name = f"c{len(self.namespace)}"
        self.namespace[name] = thing
        return name

    def _name(self, value: Value) -> list[str]:
        self.names[value] = [f"v{len(self.names)}_{index}" for index in range(value.size or 1)]
        return self.names[value]
