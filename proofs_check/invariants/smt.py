"""Conditions as SMT-LIB text, and z3's answer to that same text."""

import math
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import z3
from flint import fmpq

from precise_dynamics.base.budget import Budget
from precise_dynamics.base.errors import InputError
from precise_dynamics.base.numbers.exact import fraction_text, to_fraction
from precise_dynamics.base.text import abbreviate, printable
from proofs_check.invariants.terms import Condition, Node, Term, parts

MAX_MONOMIALS, MAX_DEGREE = 10_000, 10_000
# A longer part gets a name, so that the text grows no faster than the formula.
_LONGEST_PART = 200
_LONGEST_WAIT_MS = 2**31  # z3 takes an unsigned int.
_IRRATIONAL_PLACES = 30


@dataclass(frozen=True)
class Script:
    """`text` asks whether the conditions can all hold. `unknowns` has its names."""

    text: str
    unknowns: dict[str, Node]


def to_script(conditions: Sequence[Condition], linear: bool = False) -> Script:
    """With `linear`, each product of unknowns is one more unknown, which only forgets facts."""

    def is_unknown(part: Node) -> bool:
        if linear and part.op in ("*", "/"):
            return part.args[1].op != "number" and (part.op == "/" or part.args[0].op != "number")
        return part.op == "apply" or (not part.args and part.op != "number")

    _refuse_huge_polynomials(parts(conditions, is_unknown), is_unknown)
    texts: dict[Node, str] = {}
    unknowns: dict[str, Node] = {}
    lines = ["(set-logic QF_NRA)"]
    for part in parts(conditions, is_unknown):
        if part.op == "number":
            text = _number(part.data)
        elif is_unknown(part):
            text = f"v{len(unknowns)}"
            unknowns[text] = part
            lines.append(f"(declare-const {text} Real) ; {printable(repr(part))}")
        elif part.op == "/":
            # As a product with the reciprocal, it is multiplied out like any other.
            text = "(* {} (/ 1.0 {}))".format(*(texts[arg] for arg in part.args))
        else:
            text = f"({part.op} {' '.join(texts[arg] for arg in part.args)})"
        if len(text) > _LONGEST_PART:
            name, sort = f"part.{len(lines)}", "Real" if isinstance(part, Term) else "Bool"
            lines.append(f"(define-fun {name} () {sort} {text})")
            text = name
        texts[part] = text
    lines += [f"(assert {texts[condition]})" for condition in conditions]
    return Script("\n".join([*lines, "(check-sat)", ""]), unknowns)


def _refuse_huge_polynomials(formulas: Sequence[Node], is_unknown: Callable[[Node], bool]) -> None:
    """z3 multiplies polynomials out, and no time limit stops it while it does."""
    sizes: dict[Node, tuple[int, int, frozenset[Node]]] = {}
    """At most so many monomials, of at most this degree, in these unknowns."""
    for part in formulas:
        if part.op == "number" or is_unknown(part):
            sizes[part] = (1, 0, frozenset()) if part.op == "number" else (1, 1, frozenset([part]))
            continue
        counts, degrees, unknowns = zip(*(sizes[arg] for arg in part.args), strict=True)
        if part.op in ("*", "+", "-"):
            count = math.prod(counts) if part.op == "*" else sum(counts)
            degree, own = (sum if part.op == "*" else max)(degrees), frozenset().union(*unknowns)
            sizes[part] = min(count, math.comb(len(own) + degree, degree)), degree, own
        elif part.op == "/":
            sizes[part] = counts[0], degrees[0] + 1, unknowns[0] | {part}
        else:
            sizes[part] = 1, 1, frozenset([part])
        if sizes[part][0] > MAX_MONOMIALS or sizes[part][1] > MAX_DEGREE:
            raise InputError(
                f"multiplied out, {abbreviate(repr(part), 60)} may have over {MAX_MONOMIALS:,} "
                f"terms or a degree over {MAX_DEGREE:,}; give a part of it a parameter of its own"
            )


def _number(number: Fraction) -> str:
    top, bottom = (fraction_text(Fraction(n)) for n in abs(number).as_integer_ratio())
    text = f"{top}.0" if bottom == "1" else f"(/ {top}.0 {bottom}.0)"
    return f"(- {text})" if number < 0 else text


@dataclass(frozen=True)
class Answer:
    """`status` is "unsat", "sat" or "unknown". With "sat", `values` meet the conditions."""

    status: str
    values: dict[Node, Fraction]


class Solver:
    """Asks z3 for so much CPU time. It has a context of its own: z3's are not safe in threads."""

    def __init__(self, seconds: float) -> None:
        self.seconds, self._budget, self._context = seconds, Budget(seconds), z3.Context()

    @property
    def is_out_of_time(self) -> bool:
        return self._budget.left() <= 0

    def ask(self, script: Script, effort: int, attempt: int) -> Answer:
        """`effort` is in z3's own units of work, so the answer does not depend on the machine."""
        assertions = z3.parse_smt2_string(script.text, ctx=self._context)
        for solver in self._methods(attempt):
            result = self._check(solver, assertions, effort)
            if result == z3.unsat:
                return Answer("unsat", {})
            if result == z3.sat:
                return Answer("sat", self._values(solver.model(), script))
        return Answer("unknown", {})

    def ask_for_all(self, script: Script, bound: Sequence[Term], effort: int) -> str:
        """Return the status if the conditions must hold for all values of the `bound` variables.

        The value of a function at such a variable may be another for each.
        """
        universal: list[Any] = []
        dependent: list[Any] = []
        for name, unknown in script.unknowns.items():
            if not unknown.free.isdisjoint(map(id, bound)):
                (dependent if unknown.args else universal).append(z3.Real(name, self._context))
        formula = z3.And(*z3.parse_smt2_string(script.text, ctx=self._context))
        formula = z3.Exists(dependent, formula) if dependent else formula
        formula = z3.ForAll(universal, formula) if universal else formula
        return str(self._check(z3.Tactic("nra", self._context).solver(), formula, effort))

    def _check(self, solver: Any, assertions: Any, effort: int) -> Any:
        solver.add(assertions)
        wait = self._budget.left()
        while not self.is_out_of_time:
            # z3's own handler would turn Ctrl-C into one more "unknown".
            milliseconds = min(int(1000 * wait) + 1, _LONGEST_WAIT_MS)
            solver.set(timeout=milliseconds, rlimit=effort, ctrl_c=False)
            began, result = time.monotonic(), solver.check()
            if result != z3.unknown or time.monotonic() - began < wait:
                return result
            # z3 goes by the clock on the wall, which on a busy machine is ahead of ours.
            wait *= 2
        return z3.unknown

    def _methods(self, attempt: int) -> Iterator[Any]:
        def tactic(name: str, **options: object) -> Any:
            return z3.With(z3.Tactic(name, self._context), **options)

        yield tactic("qfnra-nlsat", seed=attempt, shuffle_vars=attempt > 0).solver()
        if attempt > 0:
            # Slower to start, but better on large goals that are nearly linear.
            yield z3.Then(tactic("simplify", som=True), tactic("smt", random_seed=attempt)).solver()

    def _values(self, model: Any, script: Script) -> dict[Node, Fraction]:
        values = {}
        for name, unknown in script.unknowns.items():
            value = model.eval(z3.Real(name, self._context), model_completion=True)
            rational = value.approx(_IRRATIONAL_PLACES) if z3.is_algebraic_value(value) else value
            # Python's int refuses text of over 4,300 digits, and FLINT's does not.
            values[unknown] = to_fraction(fmpq(rational.as_string()))
        return values
