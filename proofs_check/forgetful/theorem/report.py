"""The result of checking Theorem 1's proof at one δ and η."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from fractions import Fraction

from precise_dynamics.base.display import Table, Tabular, result_cell
from precise_dynamics.base.numbers.exact import exact_text
from precise_dynamics.base.text import abbreviate
from proofs_check.assumptions import Assumptions
from proofs_check.verdicts import Check, Verdict, Witness

_ROUNDS = ("Ts", "T1", "T", "Th", "T2", "T3_proof", "T3")
CAVEAT = "the formulas for T and T3_proof were read in one third-party transcription only"


@dataclass(frozen=True, repr=False)
class Theorem(Tabular):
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
        premises = (self.assumptions.verdict, Verdict.of_all(c.verdict for c in self.scope))
        return Verdict.of_all(premises) == Verdict.PROVED

    @property
    def verdict(self) -> Verdict:
        """Where the theorem does not apply, a trajectory neither proves nor refutes it."""
        if not (self.applies and self.steps):
            return Verdict.UNDECIDED
        return Verdict.of_all(check.verdict for check in self.checks)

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
            [(check.name, check.verdict, check.reason) for check in checks],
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
