"""The four ways in which a check can end. One never passes for another."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from fractions import Fraction

from proofs_check.numerals import exact_text


class Verdict(StrEnum):
    """Listed from the one that decides a conjunction to the one that needs all its parts."""

    REFUTED = "refuted"
    UNDECIDED = "undecided"
    TESTED = "tested"
    PROVED = "proved"

    @property
    def exit_status(self) -> int:
        return {Verdict.REFUTED: 1, Verdict.UNDECIDED: 3}.get(self, 0)

    @staticmethod
    def of_all(parts: Iterable["Verdict"]) -> "Verdict":
        """Return the verdict on all parts together. No parts prove nothing."""
        return min(parts, key=list(Verdict).index, default=Verdict.UNDECIDED)


@dataclass(frozen=True)
class Witness:
    """Exact values at which a statement fails, and a sentence that says how."""

    text: str
    values: Mapping[str, Fraction] = field(default_factory=dict)

    def __str__(self) -> str:
        return self.text

    def to_json(self) -> dict[str, str]:
        return {name: exact_text(value) for name, value in self.values.items()} | {
            "text": self.text
        }


@dataclass(frozen=True)
class Check:
    """One named statement, its verdict, and how that was reached or why it was not."""

    name: str
    verdict: Verdict
    reason: str
    witness: Witness | None = None

    def to_json(self) -> dict[str, object]:
        return {
            "name": self.name,
            "verdict": self.verdict,
            "reason": self.reason,
            "witness": self.witness and self.witness.to_json(),
        }
