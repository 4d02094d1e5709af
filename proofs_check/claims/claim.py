"""A statement from a paper, with its verdict."""

from dataclasses import dataclass

from proofs_check.tables import Table, Tabular
from proofs_check.verdicts import Verdict, Witness


@dataclass(frozen=True, repr=False)
class Claim(Tabular):
    """`method` says how the verdict was reached. A `repair` is given only once it is proved."""

    id: str
    statement: str
    verdict: Verdict
    method: str
    witness: Witness | None = None
    repair: str | None = None
    caveat: str | None = None

    def to_json(self) -> dict[str, object]:
        return vars(self) | {"witness": self.witness and self.witness.to_json()}

    def tables(self) -> list[Table]:
        return [[(name, str(value)) for name, value in vars(self).items() if value]]
