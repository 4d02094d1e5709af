"""Proofs by invariants: a run passes through stages, and each stage's invariant leads to the next.

Why it is sound: a round is always in exactly one stage. Entry and step give, by induction, that
stage's invariant in each of its rounds. A term that stays at least 0 cannot fall for ever by
amounts whose sum diverges, so each stage ends.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

from precise_dynamics.base.errors import InputError
from precise_dynamics.base.numbers.balls import working_precision
from precise_dynamics.base.numbers.exact import Exact
from precise_dynamics.base.text import counted
from proofs_check.invariants.deduction import SECONDS, Deduction, Hint, Hypothesis
from proofs_check.invariants.evaluation import FALSE, TRUE, Evaluation
from proofs_check.invariants.functions import Law, LawInstance
from proofs_check.invariants.proofs import Proof
from proofs_check.invariants.real_runs import ConcreteCase, Mismatch, examples, real_rounds
from proofs_check.invariants.recurrences import Recurrence, steps
from proofs_check.invariants.terms import (
    Condition,
    Kind,
    Node,
    Operand,
    Term,
    substitute,
    to_condition,
    to_term,
    variable,
    variables,
)
from proofs_check.verdicts import Verdict

TRACE = "that the traced round, which the simulator also runs, is the rule that is meant"
INDUCTION = "induction over the rounds"
ARCHIMEDES = (
    "the Archimedean property: a term that stays ≥ 0 cannot fall by a fixed amount for ever"
)
DIVERGENCE = "a term that stays ≥ 0 cannot fall for ever by steps whose sum diverges"
_TRIAL_BITS = 128


@dataclass(frozen=True, eq=False)
class Stage:
    """A stretch of rounds, in each of which every condition of `invariant` holds.

    It ends in the first round that meets `until`, and the next stage begins in that same round.
    It has to end because, in each round before that, `falls` is at least 0 and then falls by at
    least `by`: a positive constant, or such a constant times a varying step. The last stage may
    leave all three out, and then lasts for ever.

    `hints` are proved in order in a round that does not end the stage, and `entry_hints` in its
    first round. Each may be used by what follows it.
    """

    name: str
    invariant: Sequence[Condition]
    until: Condition | None = None
    falls: Operand = None
    by: Operand = None
    hints: Sequence[Hint] = ()
    entry_hints: Sequence[Hint] = ()

    def __post_init__(self) -> None:
        # Each is read several times, and a generator would be empty from the second on.
        for name in ("invariant", "hints", "entry_hints"):
            object.__setattr__(self, name, tuple(_listed(getattr(self, name))))


def on_entry(stage: str, term: Operand) -> Term:
    """Return the value that the term had in the first round of the stage with this name."""
    term = to_term(term)
    return variable("entry", f"({term} on entering {stage})", stage, term)


def prove_by_invariants(
    play: Recurrence,
    stages: Sequence[Stage],
    *,
    given: Iterable[Hypothesis] = (),
    conclusion: Condition | Sequence[Condition],
    lemmas: Iterable[Hint] = (),
    hints: Iterable[Hint] = (),
    time_limit: Exact = SECONDS,
) -> Proof:
    """Prove, for all parameters that meet `given`, that some round meets the conclusion.

    That round is the one which ends the last stage. If that stage lasts for ever, the conclusion
    holds in every round of it. `lemmas` are proved first, from the hypotheses alone, and serve in
    every stage; `hints` serve the conclusion.

    >>> from precise_dynamics import OGDA
    >>> from proofs_check.invariants import Play, parameters
    >>> a, eta = parameters("a eta")
    >>> play = Play([[a, 0], [0, a]], OGDA(eta.traced))
    >>> at_rest = Stage("at rest", [part == 0 for part in play.state_x + play.state_y])
    >>> print(prove_by_invariants(play, [at_rest], conclusion=play.gap == 0).verdict)
    proved
    """
    hypotheses, goals = _listed(given), _conditions(conclusion)
    if not goals:
        raise InputError("the conclusion needs at least one condition")
    conditions = [to_condition(each) for each in hypotheses if not isinstance(each, Law)]
    _Scope(play, stages).check(conditions, goals)

    stated = [*play.first.values(), *play.following.values(), *play.domain, *conditions, *goals]
    stated += [term for each in play.plays for term in (each.gap, *each.x, *each.y)]
    stated += [formula for stage in stages for formula in _statement(stage)]
    positive = [step > 0 for step in steps(stated)]
    in_next_round = map(play.next, [*conditions, *positive])
    deduction = Deduction([*hypotheses, *positive, *in_next_round], time_limit)

    def reasoning() -> None:
        deduction.establish("lemma", _listed(lemmas))
        reached: list[Condition] = []
        for stage in stages:
            _check_entry(deduction, stage, reached, play.first if stage is stages[0] else {})
            invariant = _conditions(stage.invariant)
            # What a stage knows about constants alone stays true after it.
            deduction.facts += filter(_is_constant, invariant)
            deduction.derive(f"stage {stage.name}, the round is defined", invariant, play.domain)
            _check_step(deduction, stage, play)
            reached = invariant if stage.until is None else [*invariant, stage.until]
        deduction.derive("conclusion", reached, [*_listed(hints), *goals])

    endings = (DIVERGENCE if _steps(s.by) else ARCHIMEDES for s in stages if s.until is not None)
    proof = deduction.conclude(reasoning, [TRACE, INDUCTION, *endings])
    if proof.verdict != Verdict.PROVED:
        return proof
    free = [each for each in variables(stated) if each.op in ("parameter", "step")]
    tried = 0
    for example in (each for point in deduction.points(free) for each in examples(play, point)):
        try:
            with working_precision(_TRIAL_BITS):
                tried += bool(rounds := real_rounds(play, example))
                # No run shows that a law holds for all its arguments.
                if rounds and not deduction.laws and _is_covered(example, conditions):
                    _follow(stages, goals, rounds)
        except Mismatch as mismatch:
            reason = f"every obligation holds, but in a real run with {example}, {mismatch}"
            return replace(proof, verdict=Verdict.UNDECIDED, reason=f"{reason}. Please report this")
    return replace(proof, reason=f"{proof.reason}; tried on {counted(tried, 'real run')}")


def _is_covered(example: ConcreteCase, hypotheses: Sequence[Condition]) -> bool:
    first_two = map(example.in_round, (1, 2))
    return all(now(each) == TRUE for now in first_two for each in (*hypotheses, *example.covered))


def _follow(stages: Sequence[Stage], goals: list[Condition], rounds: list[Evaluation]) -> None:
    """Take a real run through the stages, and raise Mismatch if it breaks what was proved."""
    stated = [*goals, *(formula for stage in stages for formula in _statement(stage))]
    on_entering = [free for free in variables(stated) if free.op == "entry"]
    entry_values: dict[Node, Any] = {}
    t = 1

    def require(conditions: Iterable[Condition]) -> None:
        rounds[t - 1].values |= entry_values
        for condition in conditions:
            if rounds[t - 1](condition) == FALSE:
                raise Mismatch(f"{condition} fails in round {t}")

    for stage in stages:
        own = (each for each in on_entering if each.data[1] == stage.name)
        entry_values |= {each: rounds[t - 1](each.data[2]) for each in own}
        while True:
            require([*stage.invariant, *(goals if stage.until is None else ())])
            has_ended = FALSE if stage.until is None else rounds[t - 1](stage.until)
            if has_ended == TRUE:
                break
            if has_ended != FALSE or t == len(rounds):
                return
            t += 1
    require(goals)


def _check_entry(
    deduction: Deduction, stage: Stage, reached: list[Condition], first: dict[Term, Term]
) -> None:
    """The invariant follows from the start, or from the exit of the stage before."""

    def at_entry(formula: Kind) -> Kind:
        own = (v for v in variables([formula]) if v.op == "entry" and v.data[1] == stage.name)
        return substitute(substitute(formula, {value: value.data[2] for value in own}), first)

    where = f"entering stage {stage.name}"
    hints: list[Hint] = [
        LawInstance(hint.law, tuple(map(at_entry, hint.points)))
        if isinstance(hint, LawInstance)
        else at_entry(to_condition(hint))
        for hint in stage.entry_hints
    ]
    known = deduction.derive(where, reached, hints)
    for clause in _conditions(stage.invariant):
        deduction.prove(f"{where}: {clause}", known, at_entry(clause))
        known.append(at_entry(clause))


def _check_step(deduction: Deduction, stage: Stage, play: Recurrence) -> None:
    """A round that does not end the stage keeps the invariant, and brings the end nearer."""
    where, invariant = f"stage {stage.name}", _conditions(stage.invariant)
    running = invariant if stage.until is None else [*invariant, ~stage.until]
    known = deduction.derive(f"{where}, hint", running, stage.hints)
    for clause in invariant:
        deduction.prove(f"{where}, in the next round: {clause}", known, play.next(clause))
    if stage.until is None:
        return
    falls, by = to_term(stage.falls), to_term(stage.by)
    rate = substitute(by, dict.fromkeys(_steps(by), to_term(1)))
    deduction.derive(f"{where} ends", known, [rate > 0, *(by >= rate * s for s in _steps(by))])
    deduction.prove(f"{where} ends: {falls} ≥ 0", known, falls >= 0)
    deduction.prove(f"{where} ends: {falls} falls by {by}", known, play.next(falls) <= falls - by)


class _Scope:
    """Refuses a variable wherever the proof's logic does not give it a meaning."""

    def __init__(self, play: Recurrence, stages: Sequence[Stage]) -> None:
        if not isinstance(play, Recurrence):
            raise InputError("the first argument must be a Play")
        if not isinstance(stages, Sequence) or not stages:
            raise InputError("a proof needs a list of at least one Stage")
        if not all(isinstance(stage, Stage) for stage in stages):
            raise InputError("each of the stages must be a Stage")
        self._play, self._stages = play, stages
        self._names = [stage.name for stage in stages]
        if len(set(self._names)) < len(stages):
            raise InputError("each stage needs a name of its own")

    def check(self, hypotheses: list[Condition], goals: list[Condition]) -> None:
        play = self._play
        self._allow("a hypothesis", hypotheses, 0, ("parameter", "step"))
        self._allow("the start", play.first.values(), 0, ("parameter", "step"))
        self._allow("the rule", [*play.following.values(), *play.domain], 0)
        for count, stage in enumerate(self._stages, 1):
            where = f"stage {stage.name}"
            ending = {part is None for part in (stage.until, stage.falls, stage.by)}
            if len(ending) > 1 or (stage.until is None and count < len(self._stages)):
                raise InputError(f"{where} needs until, falls and by; only the last may have none")
            self._allow(where, _statement(stage), count)
            if stage.by is not None:
                by = to_term(stage.by)
                self._allow(f"`by` of {where}", [by], count, ("parameter", "step", "entry"))
                if len(_steps(by)) > 1:
                    raise InputError(f"`by` of {where} may mention only one varying step")
        self._allow("the conclusion", goals, len(self._stages))

    def _allow(
        self,
        where: str,
        formulas: Iterable[Node],
        stages_entered: int,
        kinds: tuple[str, ...] = ("parameter", "step", "entry", "state"),
    ) -> None:
        for free in variables(formulas):
            if free.op not in kinds:
                raise InputError(f"{where} cannot mention {free}")
            if free.op == "state" and free not in self._play.first:
                raise InputError(f"{where} mentions {free} of another Play")
            if free.op == "entry":
                _, stage, term = free.data
                if stage not in self._names[:stages_entered]:
                    raise InputError(f"{where} mentions {free}, but no such stage has begun")
                self._allow(repr(free), [term], self._names.index(stage))


def _statement(stage: Stage) -> Iterator[Node]:
    yield from _conditions(stage.invariant)
    if stage.until is not None:
        yield from (to_condition(stage.until), to_term(stage.falls), to_term(stage.by))


def _listed(items: object) -> list[Any]:
    """Accept one item in place of a list of them."""
    return list(items) if isinstance(items, Iterable) else [items]


def _conditions(items: Iterable[Condition] | Condition) -> list[Condition]:
    return list(map(to_condition, _listed(items)))


def _steps(term: Operand) -> list[Term]:
    return steps([to_term(term)])


def _is_constant(condition: Condition) -> bool:
    return all(free.op in ("parameter", "entry") for free in variables([condition]))
