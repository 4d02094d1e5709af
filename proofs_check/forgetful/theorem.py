"""`check_theorem`: Theorem 1's proof for one regularizer, δ and η, within a time limit."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from fractions import Fraction
from typing import Any

import sympy

from precise_dynamics.base.budget import deadline, to_seconds
from precise_dynamics.base.display import Table, result_cell
from precise_dynamics.base.errors import LimitError, Undecided
from precise_dynamics.base.numbers.digits import MAX_DIGITS
from precise_dynamics.base.numbers.exact import (
    Exact,
    bound_text,
    count_text,
    exact_text,
    round_down,
    to_count,
    to_positive,
)
from precise_dynamics.base.text import abbreviate
from precise_dynamics.games import a_delta
from precise_dynamics.games import forgetfulness as paper
from precise_dynamics.regularizers import Regularizer, to_regularizer
from proofs_check.assumptions import Assumptions, Constants, TheoremConstant, check_assumptions
from proofs_check.assumptions.constants import FOUND_DIGITS, LIPSCHITZ_DIGITS
from proofs_check.forgetful.claims import algebraic
from proofs_check.forgetful.claims.side_conditions import side_conditions
from proofs_check.forgetful.instance import EARLIEST, Instance, L, c2, eta, proof_steps
from proofs_check.verdicts import Check, Judged, Progress, Verdict, Witness, table_of, verdict_on

_ROUNDS = ("Ts", "T1", "T", "Th", "T2", "T3_proof", "T3")
CAVEAT = "the formulas for T and T3_proof were read in one third-party transcription only"


@dataclass(frozen=True, repr=False)
class Theorem(Judged):
    """What `check_theorem` returns: a `verdict`, the proof's rounds, and a check of each step.

    `scope` has the checks that δ and η are in the theorem's range, `algebra` those that hold for
    every regularizer, and `steps` those on this trajectory. `gap` is that of round T3_proof. What
    was not reached is None.
    """

    assumptions: Assumptions
    delta: Fraction | None = None
    eta: Fraction | None = None
    scope: tuple[Check, ...] = ()
    algebra: tuple[Check, ...] = ()
    steps: tuple[Check, ...] = ()
    Ts: int | None = None
    T1: int | None = None
    T: int | None = None
    Th: int | None = None
    T2: int | None = None
    T3_proof: int | None = None
    T3: int | None = None
    gap: str | None = None
    digits: int = 0
    bounds: Mapping[str, str] = field(default_factory=dict)
    """What the proof says of each round and of the gap."""

    @property
    def checks(self) -> tuple[Check, ...]:
        return (*self.assumptions.checks, *self.scope, *self.algebra, *self.steps)

    @property
    def applies(self) -> bool:
        """Whether both assumptions are proved, and δ and η are proved to be in range."""
        return self.assumptions.verdict == verdict_on(self.scope) == Verdict.PROVED

    @property
    def verdict(self) -> Verdict:
        """Where the theorem does not apply, a trajectory neither proves nor refutes it."""
        if not (self.applies and self.steps):
            return Verdict.UNDECIDED
        return verdict_on(self.checks)

    @property
    def reason(self) -> str:
        if unmet := _unproved(self.assumptions.checks):
            return f"the theorem needs both assumptions, and {unmet[0].name} is {unmet[0].verdict}"
        if unmet := _unproved(self.scope):
            needs = " and ".join(check.name for check in unmet)
            where = "outside" if unmet[0].verdict == Verdict.REFUTED else "too near the edge of"
            return f"{where} the theorem's range, which needs {needs}"
        if unmet := _unproved(self.checks):
            return f"{unmet[0].name}: {unmet[0].reason}"
        return "every step of the repaired proof holds at this δ and η"

    @property
    def witness(self) -> Witness | None:
        return next((c.witness for c in self.steps if c.witness and self.applies), None)

    def to_json(self) -> dict[str, object]:
        return {
            "regularizer": self.assumptions.regularizer,
            "verdict": self.verdict,
            "reason": self.reason,
            "delta": self.delta and exact_text(self.delta),
            "eta": self.eta and exact_text(self.eta),
            **{name: getattr(self, name) for name in (*_ROUNDS, "gap")},
            "bounds": dict(self.bounds),
            "constants": self.assumptions.to_json()["constants"],
            "witness": self.witness and self.witness.to_json(),
            "caveat": CAVEAT,
            "checks": [check.to_json() for check in self.checks],
        }

    def tables(self) -> list[Table]:
        heading, _, constants = self.assumptions.tables()
        given = (("δ", self.delta), ("η", self.eta))
        parameters = [(name, abbreviate(exact_text(value))) for name, value in given if value]
        values = {n: f"{v:,}" for n in _ROUNDS if (v := getattr(self, n)) is not None}
        values |= {"gap": result_cell("gap", self.gap, self.digits)} if self.gap else {}
        found = [(name, abbreviate(v), self.bounds.get(name, "")) for name, v in values.items()]
        checks = (*self.assumptions.checks, *self.scope, *self._algebra_in_short(), *self.steps)
        caveat = [("note", CAVEAT)] if self.T is not None else []
        return [
            [*heading, *constants, *parameters],
            found,
            table_of(checks),
            [*caveat, (self.verdict, self.reason)],
        ]

    def _algebra_in_short(self) -> list[Check]:
        if failed := _unproved(self.algebra):
            return failed
        name = f"{len(self.algebra)} lemmas and side conditions"
        return [Check(name, Verdict.PROVED, "symbolically, for all δ < δ̂ and η ≤ 1/(4L)")]


def _unproved(checks: tuple[Check, ...]) -> list[Check]:
    """Refuted ones come first."""
    unproved = (check for check in checks if check.verdict != Verdict.PROVED)
    return sorted(unproved, key=lambda check: check.verdict != Verdict.REFUTED)


TRAJECTORY_SECONDS = 600
_LEMMAS = (algebraic.lemma_1, algebraic.proposition_1, algebraic.proposition_2, algebraic.lemma_2)


def check_theorem(
    regularizer: Regularizer | sympy.Expr | str,
    *,
    delta: Exact = None,
    eta: Exact = None,
    digits: Exact = 20,
    time_limit: Exact = None,
    progress: Progress | None = None,
    **constants: Any,
) -> Theorem:
    """Check each step of the repaired proof on the proved trajectory of OFTRL on A_δ.

    By default δ = δ̂/2 and η = 1/(4L), rounded down if irrational. Other keywords are those of
    `check_assumptions`. The assumptions and the trajectory each get `time_limit` seconds; by
    default 30 and 600.

    This is Theorem 1 of Cai et al. (arXiv 2406.10631): some round t ≥ c1/(3ηLδ) has a gap of at
    least c2. For example, `print(check_theorem("entropy", delta="1e-6", eta=0.1))` lists every
    step.
    """
    delta = None if delta is None else a_delta(delta).delta
    eta = None if eta is None else to_positive(eta, "eta")
    digits = to_count(digits, "digits", MAX_DIGITS)
    seconds = TRAJECTORY_SECONDS if time_limit is None else to_seconds(time_limit)
    if time_limit is not None:
        constants["time_limit"] = time_limit
    assumptions = check_assumptions(regularizer, **constants)
    result = Theorem(assumptions, delta, eta, algebra=_algebra())
    if not (found := assumptions.constants):
        return result
    eta = eta or largest_step(found)
    delta = delta or (found.delta_hat and _rational_below(found.delta_hat, FOUND_DIGITS) / 2)
    result = replace(result, delta=delta, eta=eta)
    if not delta:
        return result

    reached = 0

    def report(t: int, _: int) -> None:
        nonlocal reached
        reached = max(reached, t)
        if progress and result.T2 is None:
            progress(t, None)

    try:
        with deadline(seconds, "the proof"):
            case = Instance(to_regularizer(regularizer), found, delta, eta, digits, report)
            for findings in _findings(case, progress):
                result = replace(result, **findings)
    except (LimitError, Undecided) as error:
        reason = str(error)
        if reached and result.T2 is None:
            reason += f" (the search had passed round {count_text(reached)})"
        unfinished = Check("the remaining steps", Verdict.UNDECIDED, reason)
        result = replace(result, steps=(*result.steps, unfinished))
    return result


def largest_step(constants: Constants) -> Fraction:
    """Return 1/(4L), rounded down if it is irrational."""
    return _rational_below(constants.constant(paper.largest_step(L)), LIPSCHITZ_DIGITS)


def _rational_below(number: TheoremConstant, digits: int) -> Fraction:
    return number.exact or round_down(number.bounds()[0], digits)


def _algebra() -> tuple[Check, ...]:
    claims = (lemma() for lemma in _LEMMAS)
    return (*(Check(c.id, c.verdict, c.method) for c in claims), *side_conditions())


def _findings(case: Instance, progress: Progress | None) -> Iterator[dict[str, Any]]:
    """Yield the fields of the result as they become known, so that they stand if time runs out."""
    constants = case.constants
    yield {"scope": _scope(case)}
    yield {"bounds": _bounds(case), "T": case.T}
    yield {name: getattr(case.stages, name) for name in ("Ts", "T1", "T2", "T3")}
    yield {"Th": case.Th, "T3_proof": case.T3_proof}
    yield {"gap": case.orbit.iterate(case.T3_proof).as_text()["gap"], "digits": case.orbit.digits}
    if constants.c2 and constants.c3:
        steps, checks = proof_steps(case), []
        for step in steps:
            checks.append(step())
            yield {"steps": tuple(checks)}
            if progress:
                progress(len(checks), len(steps))


def _scope(case: Instance) -> tuple[Check, ...]:
    step = _within("η ≤ 1/(4L)", case.eta, case.bounds(paper.largest_step(L)), Fraction.__le__)
    if not (delta_hat := case.constants.delta_hat):
        return Check("δ < δ̂", Verdict.UNDECIDED, "there is no δ̂ without Assumption 2"), step
    return _within("δ < δ̂", case.delta, delta_hat.bounds(), Fraction.__lt__), step


def _within(
    name: str,
    value: Fraction,
    limit: tuple[Fraction, Fraction],
    is_inside: Callable[[Fraction, Fraction], bool],
) -> Check:
    reason = f"{bound_text(value, 'down')} against {bound_text(limit[0], 'down')}"
    if is_inside(value, limit[0]):
        return Check(name, Verdict.PROVED, reason)
    return Check(name, Verdict.UNDECIDED if is_inside(value, limit[1]) else Verdict.REFUTED, reason)


def _bounds(case: Instance) -> dict[str, str]:
    def value(formula: sympy.Expr) -> str:
        return bound_text(case.bounds(formula)[0], "down")

    earliest = f"≥ c1/(3ηLδ) = {value(EARLIEST)}"
    return {
        "Ts": f"≥ 1/(2ηL) = {value(1 / (2 * eta * L))}",
        "T1": "≥ Ts",
        "T": f"= ⌊c1/(2ηLδ)⌋ {earliest}",
        "Th": "= T1 + T",
        "T2": "≥ Th",
        "T3_proof": f"= T2 + ⌊c1·T/10⌋ − 2 {earliest}",
        "T3": "≥ T3_proof",
        "gap": f"≥ c2 = {value(c2)}, in round T3_proof" if case.constants.c2 else "in T3_proof",
    }
