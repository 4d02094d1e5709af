"""Proofs by invariants: a run passes through stages, and each stage's invariant leads to the next.

Why it is sound: a round is always in exactly one stage. Entry and step give, by induction, that
stage's invariant in each of its rounds. A term that stays at least 0 cannot fall for ever by
amounts whose sum diverges, so each stage ends.
"""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress

from precise_dynamics.base.numbers.exact import Exact, looks_rounded, to_fraction
from proofs_check.invariants.deduction import SECONDS, Deduction, Hint, Hypothesis
from proofs_check.invariants.functions import Law, LawInstance
from proofs_check.invariants.outline import Outline, Stage, listed
from proofs_check.invariants.proofs import Proof
from proofs_check.invariants.real_runs import try_on_real_runs
from proofs_check.invariants.recurrences import Recurrence
from proofs_check.invariants.terms import (
    Condition,
    Kind,
    Term,
    mentions_only,
    parts,
    steps,
    substitute,
    to_condition,
    to_term,
)
from proofs_check.verdicts import Verdict

TRACE = "that the traced round, which the simulator also runs, is the rule that is meant"
INDUCTION = "induction over the rounds"
ARCHIMEDES = (
    "the Archimedean property: a term that stays ≥ 0 cannot fall by a fixed amount for ever"
)
DIVERGENCE = "a term that stays ≥ 0 cannot fall for ever by steps whose sum diverges"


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
    given, goals = listed(given), list(map(to_condition, listed(conclusion)))
    conditions = [to_condition(each) for each in given if not isinstance(each, Law)]
    outline = Outline(play, stages, conditions, goals)
    positive = [step > 0 for step in steps(outline.formulas)]
    in_next_round = map(play.next, [*conditions, *positive])
    deduction = Deduction([*given, *positive, *in_next_round], time_limit)
    falls_by = (to_term(stage.by) for stage in stages if stage.until is not None)
    trusts = [TRACE, INDUCTION, *(DIVERGENCE if steps([by]) else ARCHIMEDES for by in falls_by)]
    trusts += _long_decimals(outline)
    proof = deduction.conclude(lambda: _induct(deduction, outline, lemmas, hints), trusts)
    return try_on_real_runs(proof, outline, deduction) if proof.verdict == Verdict.PROVED else proof


def _long_decimals(outline: Outline) -> Iterator[str]:
    """A game or a rule that was made before the Play no longer knows which numbers were floats."""
    for number in (part.data for part in parts(outline.formulas) if part.op == "number"):
        with suppress(OverflowError):
            if looks_rounded(near := float(number)) and to_fraction(near) == number != near:
                yield f"that {near} is meant exactly, and is not a rounded float"


def _induct(
    deduction: Deduction, outline: Outline, lemmas: Iterable[Hint], hints: Iterable[Hint]
) -> None:
    deduction.establish("lemma", listed(lemmas))
    play, reached = outline.play, list[Condition]()
    for stage in outline.stages:
        _check_entry(deduction, stage, reached, play.first if stage is outline.stages[0] else {})
        invariant = list(stage.invariant)
        # What a stage knows about constants alone stays true after it.
        deduction.facts += (each for each in invariant if mentions_only(each, "parameter", "entry"))
        deduction.derive(f"stage {stage.name}, the round is defined", invariant, play.domain)
        _check_step(deduction, stage, play)
        reached = invariant if stage.until is None else [*invariant, stage.until]
    deduction.derive("conclusion", reached, [*listed(hints), *outline.goals])


def _check_entry(
    deduction: Deduction, stage: Stage, reached: list[Condition], first: dict[Term, Term]
) -> None:
    """The invariant follows from the start, or from the exit of the stage before."""

    def at_entry(formula: Kind) -> Kind:
        return substitute(substitute(formula, stage.entry_terms([formula])), first)

    where = f"entering stage {stage.name}"
    hints: list[Hint] = [
        LawInstance(hint.law, tuple(map(at_entry, hint.points)))
        if isinstance(hint, LawInstance)
        else at_entry(to_condition(hint))
        for hint in stage.entry_hints
    ]
    known = deduction.derive(where, reached, hints)
    for clause in stage.invariant:
        deduction.prove(f"{where}: {clause}", known, at_entry(clause))
        known.append(at_entry(clause))


def _check_step(deduction: Deduction, stage: Stage, play: Recurrence) -> None:
    """A round that does not end the stage keeps the invariant, and brings the end nearer."""
    where, invariant = f"stage {stage.name}", stage.invariant
    running = invariant if stage.until is None else [*invariant, ~stage.until]
    known = deduction.derive(f"{where}, hint", running, stage.hints)
    for clause in invariant:
        deduction.prove(f"{where}, in the next round: {clause}", known, play.next(clause))
    if stage.until is None:
        return
    falls, by = to_term(stage.falls), to_term(stage.by)
    varying = steps([by])
    rate = substitute(by, dict.fromkeys(varying, to_term(1)))
    deduction.derive(f"{where} ends", known, [rate > 0, *(by >= rate * s for s in varying)])
    deduction.prove(f"{where} ends: {falls} ≥ 0", known, falls >= 0)
    deduction.prove(f"{where} ends: {falls} falls by {by}", known, play.next(falls) <= falls - by)
