"""The forgetfulness paper's claims about trajectories."""

from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction

import sympy

from precise_dynamics.regularizers import Entropy
from proofs_check.claims import Claim, algebraic
from proofs_check.claims.certificates import is_nonnegative, nonnegative, up_to, verdict_of
from proofs_check.lemmas.catalogue import check_built_in
from proofs_check.lemmas.properties import BY_NAME
from proofs_check.numerals import exact_text
from proofs_check.theorem import Theorem, check_theorem
from proofs_check.theorem.instance import EARLIEST, Instance, L, c1, delta, eta
from proofs_check.theorem.report import CAVEAT
from proofs_check.theorem.steps import REPAIRED_STEP, stays_at_least
from proofs_check.verdicts import Verdict, Witness


def slow_convergence_claims() -> list[Claim]:
    entropy = check_theorem(
        "entropy", constants="paper", delta_prime="c1^2/(1200*L)", delta="1e-6", eta="1/10"
    )
    others = [
        check_theorem("euclidean", constants="paper", delta_prime="c1^2/(720*L)"),
        check_theorem("log", constants="paper"),
        check_theorem("tsallis:1/2", constants="paper"),
    ]
    return [claim_2(entropy), theorem_1([entropy, *others]), theorem_2()]


def duplication_claims() -> list[Claim]:
    corollary = Claim(
        "corollary-1",
        "the duplicated A_δ has a round t ≥ c1/(3ηLδ) with Gap ≥ c2·n^(−α)",
        Verdict.TESTED,
        "from Theorems 1 and 3, with round T3_proof of the 2×2 run spread over the 2n×2n game",
        caveat="for α < 0 the entries exceed 1",
    )
    return [
        _sampled(algebraic.lemma_3(), "in 2n×2n runs"),
        _sampled(algebraic.theorem_3(), "in 2n×2n runs"),
        _sampled(corollary, "in that game"),
    ]


def claim_2(entropy: Theorem) -> Claim:
    """Look for a round before T2 that breaks the bound, on a trajectory in the theorem's range."""
    claim = Claim(
        "claim-2",
        "T2 exists, because x ≥ 4/(4+δ) from T1 on",
        Verdict.UNDECIDED,
        f"on the proved trajectory of {_described(entropy)}",
    )
    constants, T1, Th = entropy.assumptions.constants, entropy.T1, entropy.Th
    if not (entropy.applies and constants and entropy.delta and entropy.eta and T1 and Th):
        return claim
    case = Instance(Entropy(), constants, entropy.delta, entropy.eta)
    failure = stays_at_least(case, "", case.orbit.round.x[0], 4 / (4 + delta), T1, Th).witness
    if not failure:
        return claim
    text = f"x < 4/(4+δ) in round {failure.values['t']:,}, where T1 = {T1:,}"
    is_repaired = any(c.name == REPAIRED_STEP and c.verdict == "proved" for c in entropy.steps)
    repair = "x ≥ (1+c3)/(1+c3+δ) from Th until T2 serves instead, so T2 does exist"
    return replace(
        claim,
        verdict=Verdict.REFUTED,
        witness=Witness(text, failure.values),
        repair=repair if is_repaired else None,
        caveat="only the bound is refuted, not that T2 exists" if is_repaired else None,
    )


def theorem_1(results: Sequence[Theorem]) -> Claim:
    algebra = Verdict.of_all(check.verdict for check in results[0].algebra)
    return Claim(
        "theorem-1",
        "both assumptions, δ < δ̂ and η ≤ 1/(4L) give a round t ≥ c1/(3ηLδ) with Gap ≥ c2",
        Verdict.of_all([Verdict.TESTED, *(result.verdict for result in results)]),
        f"the side conditions are {algebra} symbolically for every regularizer, δ and η; the "
        "steps, in every round of their stages and with the paper's constants (δ′ repaired), "
        "are " + "; ".join(f"{result.verdict} for {_described(result)}" for result in results),
        next((result.witness for result in results if result.witness), None),
        caveat=f"this is the proof with Claim 2 repaired; {CAVEAT}",
    )


def theorem_2(after: int = 10**12) -> Claim:
    """`after` is the T0 that is tried."""
    T0, one = 1 + nonnegative(), sympy.S.One
    positive = {symbol: sympy.Dummy(positive=True) for symbol in (c1, eta, L)}
    earliest = EARLIEST.subs(delta, up_to(one) * c1 / (3 * eta * L * T0)).xreplace(positive)
    algebra = verdict_of(is_nonnegative(sympy.cancel(earliest - T0)))
    # Here ηL = 1/4 and c1 = 1/20, so this δ is below c1/(3ηL·T0).
    result = check_theorem("euclidean", delta=Fraction(1, 25 * after))
    is_late = result.T3_proof is not None and result.T3_proof >= after
    return Claim(
        "theorem-2",
        "no f(d1, d2, T) → 0 bounds OFTRL's last-iterate gap on all games in [0,1]",
        Verdict.of_all([Verdict.TESTED, algebra, result.verdict, verdict_of(is_late)]),
        f"from Theorem 1: that δ ≤ c1/(3ηL·T0) puts its round after T0 is {algebra} symbolically; "
        f"for T0 = {after:,}, Gap ≥ c2 in round {result.T3_proof or 0:,} is {result.verdict} "
        f"for {_described(result)}",
    )


def _sampled(claim: Claim, where: str) -> Claim:
    """Hold a claim against its property, which can overturn it but not make it proved."""
    check = check_built_in(BY_NAME[claim.id])
    verdict = claim.verdict if check.verdict == Verdict.TESTED else check.verdict
    method = f"{claim.method}; {where}, {check.reason}"
    return replace(claim, verdict=verdict, method=method, witness=check.witness)


def _described(result: Theorem) -> str:
    values = (("δ", result.delta), ("η", result.eta))
    parameters = ", ".join(f"{name} = {exact_text(value)}" for name, value in values if value)
    return f"{result.assumptions.regularizer} ({parameters})"
