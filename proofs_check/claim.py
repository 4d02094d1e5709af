"""A statement from a paper, or an observation of ours about one, with its verdict."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, fields

from precise_dynamics.base.display import Table
from precise_dynamics.base.text import counted
from proofs_check.invariants.proofs import Obligation, Proof
from proofs_check.verdicts import Judged, Verdict, Witness

BALLS = "FLINT's ball arithmetic"
SYMPY = "sympy's algebra and derivatives"


@dataclass(frozen=True, repr=False)
class Claim(Judged):
    """One statement of a paper, with the audit's `verdict` on it.

    `method` says how the verdict was reached, and `trusts` what it takes for granted. A `repair` is
    given only once it is proved. A claim that is `ours` is not made by the paper. `obligations` are
    what the solver was asked.
    """

    id: str
    statement: str
    verdict: Verdict
    method: str
    witness: Witness | None = None
    repair: str | None = None
    caveat: str | None = None
    trusts: tuple[str, ...] = ()
    ours: bool = False
    obligations: tuple[Obligation, ...] = field(default=(), compare=False)

    def to_json(self) -> dict[str, object]:
        return {each.name: getattr(self, each.name) for each in fields(self)} | {
            "witness": self.witness and self.witness.to_json(),
            "trusts": list(self.trusts),
            "obligations": len(self.obligations),
        }

    @property
    def details(self) -> dict[str, str]:
        """What is printed below the statement."""
        details = {
            "source": "ours; the paper does not claim it" if self.ours else None,
            **{name: getattr(self, name) for name in ("method", "witness", "repair", "caveat")},
            "trusts": "; ".join(self.trusts),
        }
        return {name: str(value) for name, value in details.items() if value}

    def tables(self) -> list[Table]:
        heading = {"id": self.id, "statement": self.statement, "verdict": self.verdict}
        return [list((heading | self.details).items())]


def solved_claim(
    id: str,
    statement: str,
    method: str,
    *proofs: Proof,
    uses: Iterable[Claim] = (),
    identities: Mapping[str, bool] | None = None,
    caveat: str | None = None,
    ours: bool = False,
) -> Claim:
    """The claim is proved only if all that it rests on is, and it trusts what they trust."""
    uses, identities = list(uses), identities or {}
    gaps = [proof.reason for proof in proofs if proof.verdict != Verdict.PROVED]
    gaps += [f"{claim.id} is {claim.verdict}" for claim in uses if claim.verdict != Verdict.PROVED]
    gaps += [f"it was not shown that {name}" for name, holds in identities.items() if not holds]
    obligations = tuple(obligation for proof in proofs for obligation in proof.obligations)
    trusts = [each for proof in proofs for each in proof.trusts]
    trusts += [*(each for claim in uses for each in claim.trusts), *[SYMPY] * bool(identities)]
    count = counted(len(obligations), "obligation")
    return Claim(
        id,
        statement,
        Verdict.UNDECIDED if gaps or not obligations else Verdict.PROVED,
        f"{method}; but {gaps[0]}" if gaps else f"{method} ({count})",
        caveat=caveat,
        trusts=tuple(dict.fromkeys(trusts)),
        ours=ours,
        obligations=obligations,
    )
