"""Every claim of both papers, decided afresh: as a table, as JSON and as Markdown."""

import re
import textwrap
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from precise_dynamics.base.display import Table, Tabular
from precise_dynamics.base.files import PathLike, replacing
from proofs_check.claim import Claim
from proofs_check.forgetful.claims import static_claims, theorems
from proofs_check.forgetful.claims.algebraic import lemma_3
from proofs_check.forgetful.claims.copied_actions import theorem_3
from proofs_check.forgetful.claims.slow_convergence import constant_steps, varying_steps
from proofs_check.invariants.proofs import save_obligations
from proofs_check.performative import opgd_claims
from proofs_check.verdicts import Progress, Verdict

_WIDTH = 70
_MEANINGS = (
    "`proved` and `refuted` rest on exact or ball arithmetic or on the solver, and on what each "
    "claim lists as trusted. `tested` holds on every case tried, which is not a proof. "
    "`undecided` was shown neither way."
)


@dataclass(frozen=True, repr=False)
class Audit(Tabular):
    """Each paper's claims. `audit["lemma-5"]` is one of them."""

    papers: Mapping[str, Sequence[Claim]]

    @property
    def claims(self) -> list[Claim]:
        return [claim for claims in self.papers.values() for claim in claims]

    @property
    def is_decided(self) -> bool:
        return all(claim.verdict != Verdict.UNDECIDED for claim in self.claims)

    def __getitem__(self, name: str) -> Claim:
        return {claim.id: claim for claim in self.claims}[name]

    def __iter__(self) -> Iterator[Claim]:
        return iter(self.claims)

    def to_json(self) -> dict[str, object]:
        return {"claims": [claim.to_json() for claim in self.claims]}

    def tables(self) -> list[Table]:
        tables: list[Table] = []
        for paper, claims in self.papers.items():
            tables += [[(paper,)], [row for claim in claims for row in _rows(claim)]]
        return [*tables, [(self._totals(),)]]

    def to_markdown(self) -> str:
        lines = ["# Audit", "", f"{self._totals()}. {_MEANINGS}"]
        for paper, claims in self.papers.items():
            lines += ["", f"## {paper}", "", "| claim | verdict | statement |", "|---|---|---|"]
            lines += [f"| `{c.id}` | {c.verdict} | {_escaped(_stated(c))} |" for c in claims]
            for claim in claims:
                lines += ["", f"### `{claim.id}`: {claim.verdict}", ""]
                details = {"statement": claim.statement} | claim.details
                lines += [f"- **{k.capitalize()}:** {_escaped(v)}" for k, v in details.items()]
        return "\n".join(lines) + "\n"

    def save(self, path: PathLike) -> None:
        """Write the Markdown report."""
        with replacing(path) as scratch:
            scratch.write_text(self.to_markdown(), encoding="utf-8")

    def save_smt(self, folder: PathLike) -> None:
        """Write the solver's obligations, as `folder/theorem-1-001.smt2` and so on."""
        for claim in self.claims:
            save_obligations(claim.obligations, folder, claim.id)

    def _totals(self) -> str:
        counts = Counter(claim.verdict for claim in self.claims)
        parts = (f"{counts[verdict]} {verdict}" for verdict in reversed(Verdict) if counts[verdict])
        return f"{counts.total()} claims: {', '.join(parts)}"


def _stated(claim: Claim) -> str:
    return f"(ours) {claim.statement}" if claim.ours else claim.statement


def _rows(claim: Claim) -> Iterator[tuple[str, str, str]]:
    texts = [claim.statement, *(f"{name}: {text}" for name, text in claim.details.items())]
    lines = (line for text in texts for line in textwrap.wrap(text, _WIDTH, subsequent_indent="  "))
    yield claim.id, claim.verdict, next(lines)
    yield from (("", "", line) for line in lines)


def _escaped(text: str) -> str:
    return re.sub(r"[\\`*_<\[|$]", r"\\\g<0>", text)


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
    yield theorems.claim_2_bound(T2_exists)
    yield (slow := theorems.theorem_1(cycle))
    yield theorems.theorem_1_varying_steps(varying_steps())
    yield theorems.theorem_2(cycle, slow)
    yield (equal_weights := lemma_3())
    yield (duplication := theorem_3(equal_weights))
    yield theorems.corollary_1(cycle, slow, duplication)
