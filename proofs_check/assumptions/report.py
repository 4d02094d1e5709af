"""The result of deciding both assumptions."""

from dataclasses import dataclass

from precise_dynamics.base.display import Table, Tabular
from precise_dynamics.base.text import abbreviate
from proofs_check.assumptions.constants import Constants
from proofs_check.verdicts import Check, Verdict, Witness

LABELS = {"L": "L", "c1": "c1", "c2": "c2", "c3": "c3", "delta_prime": "δ′", "delta_hat": "δ̂"}


@dataclass(frozen=True, repr=False)
class Assumptions(Tabular):
    """What `check_assumptions` returns: a `verdict`, the `checks` and the `constants`.

    `checks` has Assumption 1, then each item of Assumption 2. `constants` is None unless Assumption
    1 is proved. Those that were to be found are in it only if Assumption 2 is proved with them.
    """

    regularizer: str
    checks: tuple[Check, ...]
    constants: Constants | None

    @property
    def assumption1(self) -> Verdict:
        return self.checks[0].verdict

    @property
    def assumption2(self) -> Verdict:
        return Verdict.of_all(check.verdict for check in self.checks[1:])

    @property
    def verdict(self) -> Verdict:
        return Verdict.of_all(check.verdict for check in self.checks)

    @property
    def witness(self) -> Witness | None:
        return next((check.witness for check in self.checks if check.witness), None)

    def to_json(self) -> dict[str, object]:
        return {
            "regularizer": self.regularizer,
            "assumption1": self.assumption1,
            "assumption2": self.assumption2,
            "constants": self._constant_texts(),
            "witness": self.witness and self.witness.to_json(),
            "checks": [check.to_json() for check in self.checks],
        }

    def tables(self) -> list[Table]:
        values = self._constant_texts().items()
        return [
            [("regularizer", self.regularizer)],
            [(check.name, check.verdict, check.reason) for check in self.checks],
            [(LABELS[name], abbreviate(text)) for name, text in values if text],
        ]

    def _constant_texts(self) -> dict[str, str | None]:
        values = {name: getattr(self.constants, name, None) for name in LABELS}
        if self.verdict != Verdict.PROVED:
            values["delta_hat"] = None  # It would read as a range in which the theorem holds.
        return {name: value and str(value) for name, value in values.items()}
