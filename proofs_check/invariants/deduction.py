"""A deduction from hypotheses: goals, proved in order, each from facts that came before it."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import count
from random import Random
from typing import TypeAlias

from precise_dynamics.base.budget import to_seconds
from precise_dynamics.base.errors import InputError
from precise_dynamics.base.immutable import cached_property
from precise_dynamics.base.numbers.exact import Exact
from proofs_check.invariants.functions import (
    Function,
    Law,
    LawInstance,
    exp,
    floor,
    functions_in,
    known_facts,
    log,
)
from proofs_check.invariants.proofs import Obligation, Proof
from proofs_check.invariants.smt import Answer, Script, Solver, to_script
from proofs_check.invariants.terms import Condition, Node, Term, to_condition, to_term
from proofs_check.verdicts import Verdict

Hypothesis: TypeAlias = Condition | Law
Hint: TypeAlias = Condition | LawInstance
"""A condition to prove and then use, or a place at which to use a law."""

SECONDS = 60
SOLVER = "z3's answers of unsat"
# In z3's units of work. It begins small, because a hard question may have an easy variant.
_FIRST_EFFORT, _MOST_EFFORT = 150_000, 2**31
# A question that is only worth a try gets this many times less.
_SIDE_SHARE = 8
_SHORT_EFFORT = _FIRST_EFFORT // _SIDE_SHARE
_EITHER = {"sat", "unsat"}
_SAMPLE_POINTS = 2
# Where a law is most likely to contradict the hypotheses: far out, and at the simplest numbers.
_PROBES = (-(10**9), 0, 1, 10**9)
_NOT_VACUOUS = "that some parameters meet the hypotheses with the true exp, log and floor"
_CONTRADICTION = "the hypotheses contradict each other, so they would prove anything"


class Unproved(Exception):
    """Ends an deduction at the first goal that is not proved."""

    def __init__(self, reason: str, values: dict[Node, Fraction] | None = None) -> None:
        self.reason, self.values = reason, values or {}


class Deduction:
    """`facts` hold throughout: the hypotheses, and what `establish` has derived from them."""

    def __init__(self, given: Iterable[Hypothesis], time_limit: Exact = SECONDS) -> None:
        given = list(given)
        self.laws = [law for law in given if isinstance(law, Law)]
        self.facts = [to_condition(fact) for fact in given if not isinstance(fact, Law)]
        self._given = list(self.facts)
        self._solver = Solver(to_seconds(time_limit))
        self._obligations: dict[str, Obligation] = {}
        self._functions: dict[Function, None] = {}
        self._instances: list[Condition] = []
        self._found: dict[Node, Fraction] = {}
        """Values that meet the hypotheses."""

    def establish(self, where: str, hints: Iterable[Hint]) -> None:
        self.facts += self.derive(where, [], hints)

    def derive(
        self, where: str, assumed: Sequence[Condition], hints: Iterable[Hint]
    ) -> list[Condition]:
        """Prove each hint from `assumed` and those before it, and return them all."""
        known = list(assumed)
        for hint in hints:
            if isinstance(hint, LawInstance):
                if hint.law not in self.laws:
                    raise InputError(f"{where} uses a law that is not a hypothesis: {hint.law}")
                self._instances.append(hint.condition)
                known.append(hint.condition)
            else:
                self.prove(f"{where}: {hint}", known, to_condition(hint))
                known.append(hint)
        return known

    def derive_law(self, law: Law, hints: Iterable[Hint]) -> None:
        """Prove a law `premise ⇒ goal` for its own variables, so that hints may then use it."""
        assert law.body.op == "=>"
        assert all(fact.free.isdisjoint(map(id, law.bound)) for fact in self.facts)
        premise, goal = map(to_condition, law.body.args)
        self.derive(f"for all {', '.join(map(repr, law.bound))}", [premise], [*hints, goal])
        self.laws.append(law)

    def prove(self, name: str, assumed: Sequence[Condition], goal: Condition) -> None:
        """Record that the goal follows from `assumed` and the facts, or raise `Unproved`."""
        facts = list(dict.fromkeys([*self.facts, *assumed]))
        if goal in facts:
            return
        script, answer = self._decide(_problems(facts, goal))
        self._functions |= functions_in(script.unknowns.values())
        is_proved = answer.status == "unsat"
        self._obligations.setdefault(script.text, Obligation(name, is_proved, script.text))
        if answer.status == "sat":
            raise Unproved(f"{name} does not follow", answer.values)
        if not is_proved:
            raise Unproved(f"{name} was not decided {self._in_time}; a hint may help")

    def conclude(self, reasoning: Callable[[], object], trusts: Iterable[str] = ()) -> Proof:
        """Run the reasoning, which calls this deduction's methods, and return what came of it."""
        verdict, state = Verdict.PROVED, None
        try:
            self._probe_laws()
            self._check_laws_everywhere()
            reasoning()
            self._require_consistent()
            reason = f"every obligation holds ({len(self._obligations)} in all)"
        except Unproved as failure:
            verdict, reason = Verdict.UNDECIDED, failure.reason
            state = _by_name(failure.values) or None
        of_functions = filter(None, (function.trusts for function in self._functions))
        if functions_in(self._given).keys() & {exp, log, floor}:
            trusts = [*trusts, _NOT_VACUOUS]
        trusted = tuple(dict.fromkeys([SOLVER, *of_functions, *trusts]))
        return Proof(verdict, reason, tuple(self._obligations.values()), trusted, state)

    def sample_points(self, free: Sequence[Term]) -> list[dict[Term, Fraction]]:
        """Return a few values for these variables: arbitrary ones, and some that meet `given`."""
        random = Random(0)
        # In (0, 1/2), where they are fit to be a δ, a step size or a weight.
        drawn = [
            {term: Fraction(random.randint(1, 15), 32) for term in free}
            for _ in range(_SAMPLE_POINTS)
        ]
        points = [drawn[0], *map(self._meeting_hypotheses, drawn)]
        return [point for at, point in enumerate(points) if point not in points[:at]]

    def _meeting_hypotheses(self, wished: dict[Term, Fraction]) -> dict[Term, Fraction]:
        """Keep each wished value that the solver finds room for, and let it choose the others."""
        met, facts = self._found, list(self._given)
        for term, number in wished.items():
            script = _Problem([*facts, term == number], _EITHER).script
            if (answer := self._solver.ask(script, _SHORT_EFFORT // 2, 0)).status == "sat":
                met, facts = answer.values, [*facts, term == number]
        return {term: met.get(term, number) for term, number in wished.items()}

    def _probe_laws(self) -> None:
        """Make one short search for a contradiction, with the laws at a few fixed points."""
        instances = []
        for law in self.laws:
            points = [*_PROBES, *(x for each in functions_in([law.body]) for x in each.far_points)]
            instances += [law.at(*[x] * len(law.bound)).condition for x in points]
        script = _Problem([*self._given, *instances], {"unsat"}).script
        if self._solver.ask(script, _SHORT_EFFORT, 0).status == "unsat":
            raise InputError(_CONTRADICTION)

    def _check_laws_everywhere(self) -> None:
        """A law that fails at even one point would prove anything of a round that gets there.

        Laws without functions can be decided. For each of the others there is a short search.
        """
        plain = [law for law in self.laws if not functions_in([law.body])]
        known = [fact for fact in self._given if not functions_in([fact])]

        def status(laws: list[Law], effort: int) -> str:
            script = _Problem([*known, *(law.body for law in laws)], _EITHER).script
            found = self._solver.ask_for_all(script, [x for law in laws for x in law.bound], effort)
            if found == "unsat":
                raise InputError(_CONTRADICTION)
            return found

        for law in self.laws:
            if law not in plain:
                status([law], _SHORT_EFFORT)
        if plain and status(plain, _MOST_EFFORT) != "sat":
            raise Unproved(f"no values that meet the laws were found {self._in_time}")

    def _require_consistent(self) -> None:
        """Find values that meet the hypotheses, and each law wherever it was used."""
        given = [*self._given, *(need for each in self._functions for need in each.requires)]
        conditions = [*given, *self._instances]
        _, answer = self._decide([_Problem(given, _EITHER)])
        if self._instances and answer.status == "sat":
            # With the parameters fixed, what is left is nearly linear.
            fixed = [to_term(name) == x for name, x in answer.values.items() if not name.args]
            problems = [_Problem([*conditions, *fixed], {"sat"}), _Problem(conditions, _EITHER)]
            _, answer = self._decide(problems)
        if answer.status == "unsat":
            raise InputError(_CONTRADICTION)
        if answer.status != "sat":
            raise Unproved(f"no values that meet the hypotheses were found {self._in_time}")
        self._found = answer.values

    @property
    def _in_time(self) -> str:
        return f"within the time limit of {self._solver.seconds:g} s"

    def _decide(self, problems: list["_Problem"]) -> tuple[Script, Answer]:
        """Try each in turn with growing effort, until one gives an answer that settles the rest."""
        (whole,) = (problem for problem in problems if problem.settles == _EITHER)
        for attempt in count():
            effort = min(_FIRST_EFFORT << attempt // 2, _MOST_EFFORT)
            for problem in list(problems):
                share = effort if problem is whole else effort // _SIDE_SHARE
                answer = self._solver.ask(problem.script, share, attempt)
                if answer.status in problem.settles:
                    return problem.script, answer
                if answer.status != "unknown":
                    problems.remove(problem)
            if self._solver.is_out_of_time:
                break
        return whole.script, Answer("unknown", {})


def _by_name(values: dict[Node, Fraction]) -> dict[str, Fraction]:
    """Two runs side by side have the same names, so a repeated one gets a prime."""
    named: dict[str, Fraction] = {}
    for formula, value in values.items():
        name = repr(formula)
        while name in named:
            name += "′"
        named[name] = value
    return named


def prove_in_order(
    given: Iterable[Hypothesis],
    goals: Iterable[Hint],
    trusts: Iterable[str] = (),
    time_limit: Exact = SECONDS,
) -> Proof:
    """Prove goals that involve no rounds, each from the hypotheses and those before it."""
    deduction = Deduction(given, time_limit)
    return deduction.conclude(lambda: deduction.establish("goal", goals), trusts)


@dataclass(eq=False)
class _Problem:
    """A question, or a variant of it. `settles` has the answers that hold for the question too."""

    conditions: list[Condition]
    settles: set[str]
    is_linear: bool = False

    @cached_property
    def script(self) -> Script:
        return to_script([*known_facts(self.conditions), *self.conditions], self.is_linear)


def _problems(facts: list[Condition], goal: Condition) -> list[_Problem]:
    """The whole, and two that say less and may be easier: if they are unsat, so is the whole."""
    near = [fact for fact in facts if fact.free <= goal.free]
    return [
        *[_Problem([*near, ~goal], {"unsat"})] * (len(near) < len(facts)),
        _Problem([*facts, ~goal], _EITHER),
        _Problem([*facts, ~goal], {"unsat"}, is_linear=True),
    ]
