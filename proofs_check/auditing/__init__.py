"""Every claim of both papers, decided afresh on each call."""

from proofs_check.auditing.report import Audit
from proofs_check.auditing.theorems import duplication_claims, slow_convergence_claims
from proofs_check.claims import Claim, static_claims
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
    """Decide every claim. No verdict is looked up or kept from an earlier run."""
    parts = [
        (_FORGETFULNESS, static_claims),
        (_FORGETFULNESS, slow_convergence_claims),
        (_FORGETFULNESS, duplication_claims),
        (_OPGD, opgd_claims),
    ]
    papers: dict[str, tuple[Claim, ...]] = {}
    for done, (paper, decide) in enumerate(parts):
        if progress:
            progress(done, len(parts))
        papers[paper] = (*papers.get(paper, ()), *decide())
    return Audit(papers)
