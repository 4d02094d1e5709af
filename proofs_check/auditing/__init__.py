"""Every claim of both papers, decided afresh on each call."""

from collections.abc import Iterator

from proofs_check.auditing.report import Audit
from proofs_check.claim import Claim
from proofs_check.forgetful.claims import static_claims, theorems
from proofs_check.forgetful.claims.algebraic import lemma_3
from proofs_check.forgetful.claims.claim_2_bound import claim_2_bound
from proofs_check.forgetful.claims.duplication import theorem_3
from proofs_check.forgetful.claims.slow_convergence import constant_steps, varying_steps
from proofs_check.performative import opgd_claims
from proofs_check.verdicts import Progress

__all__ = ["Audit", "audit"]

_FORGETFULNESS = (
    "Cai et al., Fast Last-Iterate Convergence of Learning in Games Requires Forgetful Algorithms"
)
_OPGD = (
    "Zhu, Fang and Yang, Online Performative Gradient Descent for Learning Nash Equilibria in "
    "Decision-Dependent Games"
)


def audit(*, progress: Progress | None = None) -> Audit:
    """Decide every claim of Cai et al. (arXiv 2406.10631) and Zhu et al. (NeurIPS 2023) afresh.

    Print the result for a table, or take one claim, as in `audit()["lemma-5"].repair`.
    """
    parts = [
        (_FORGETFULNESS, static_claims),
        (_FORGETFULNESS, _claims_about_runs),
        (_OPGD, opgd_claims),
    ]
    papers: dict[str, tuple[Claim, ...]] = {}
    for done, (paper, decide) in enumerate(parts):
        if progress:
            progress(done, len(parts))
        papers[paper] = (*papers.get(paper, ()), *decide())
    return Audit(papers)


def _claims_about_runs() -> Iterator[Claim]:
    cycle = constant_steps()
    yield (T2_exists := theorems.claim_2(cycle))
    yield claim_2_bound(T2_exists)
    yield (slow := theorems.theorem_1(cycle))
    yield theorems.theorem_1_varying_steps(varying_steps())
    yield theorems.theorem_2(cycle, slow)
    yield (equal_weights := lemma_3())
    yield (duplication := theorem_3(equal_weights))
    yield theorems.corollary_1(cycle, slow, duplication)
