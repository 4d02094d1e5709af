"""The bound in the proof of Claim 2, held against a proved trajectory."""

from dataclasses import replace
from fractions import Fraction

from precise_dynamics import OMWU, a_delta, simulate, stage_times
from precise_dynamics.base.numbers.exact import exact_text, to_fraction
from precise_dynamics.games.forgetfulness import STATED_LIPSCHITZ, largest_step
from proofs_check.assumptions import check_assumptions
from proofs_check.claim import BALLS, Claim
from proofs_check.verdicts import Verdict, Witness

_DIGITS = 30


def claim_2_bound(
    claim_2: Claim, delta: Fraction = Fraction(1, 10**6), eta: Fraction = Fraction(1, 10)
) -> Claim:
    """Try the bound in round T1, for entropy at a δ and η that must be in the theorem's range."""
    claim = Claim(
        "claim-2-bound",
        "the proof of Claim 2 has a gap: it derives x ≥ 4/(4+δ) for all t ≥ T1 from the rounds in "
        "which y < 1/(2+2δ), and those do not give it",
        Verdict.UNDECIDED,
        f"on the proved trajectory of entropy, with δ = {exact_text(delta)} and "
        f"η = {exact_text(eta)}",
        trusts=(BALLS, "the simulator's error bounds, in docs/proofs.md"),
        ours=True,
    )
    assumptions = check_assumptions("entropy", lipschitz=STATED_LIPSCHITZ)
    delta_hat = assumptions.constants and assumptions.constants.delta_hat
    if not (assumptions.verdict == Verdict.PROVED and delta_hat and delta < delta_hat.bounds()[0]):
        return claim
    stages = stage_times(delta, OMWU(eta))
    x = simulate(a_delta(delta), OMWU(eta), stages.T1, digits=_DIGITS).last.x[0]
    is_below = to_fraction(x) + Fraction(10, 10**_DIGITS) < 4 / (4 + delta)
    if not is_below or eta > largest_step(STATED_LIPSCHITZ):
        return claim
    text = f"x < 4/(4+δ) in round T1 = {stages.T1:,}, long before T2 = {stages.T2:,}"
    repair = "x ≥ (1+c3)/(1+c3+δ) from Th until T2 serves instead, and claim-2 is proved with it"
    return replace(
        claim,
        verdict=Verdict.PROVED,
        witness=Witness(text, {"delta": delta, "eta": eta, "t": stages.T1}),
        repair=repair if claim_2.verdict == Verdict.PROVED else None,
        caveat="this refutes no statement of the paper, which has the bound only while it supposes "
        "that T2 never comes; the run here has a T2",
    )
