"""What the solver was asked, and what came of it."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from fractions import Fraction
from pathlib import Path

from precise_dynamics.base.display import Table
from precise_dynamics.base.errors import InputError
from precise_dynamics.base.files import PathLike, output_folder, read_start, remove, replacing
from precise_dynamics.base.numbers.exact import exact_text
from precise_dynamics.base.text import printable
from proofs_check.verdicts import Judged, Verdict

_HEADING = "; An obligation from precise-dynamics. It holds if the answer is unsat.\n"


@dataclass(frozen=True)
class Obligation:
    """`script` is the SMT-LIB text that z3 was given: some facts, and the goal's negation."""

    name: str
    is_proved: bool
    script: str = field(repr=False)


@dataclass(frozen=True, repr=False)
class Proof(Judged):
    """`proved`, or `undecided` at the first obligation that failed.

    A failure refutes nothing: `breaking_state` meets what the obligation assumes and not its goal,
    but no run need reach it. An irrational value in it is rounded to 30 places.
    """

    verdict: Verdict
    reason: str
    obligations: tuple[Obligation, ...]
    trusts: tuple[str, ...]
    breaking_state: Mapping[str, Fraction] | None = None

    def save_smt(self, folder: PathLike, name: str = "proof") -> None:
        """Write each obligation to `folder/name-001.smt2` and so on, for another solver."""
        save_obligations(self.obligations, folder, name)

    def to_json(self) -> dict[str, object]:
        state = self.breaking_state
        return {
            "verdict": self.verdict,
            "reason": self.reason,
            "trusts": list(self.trusts),
            "obligations": [{"name": o.name, "proved": o.is_proved} for o in self.obligations],
            "breaking_state": state and {name: exact_text(value) for name, value in state.items()},
        }

    def tables(self) -> list[Table]:
        state = (self.breaking_state or {}).items()
        return [
            [(self.verdict, self.reason)],
            [(name, exact_text(value)) for name, value in state],
            [("trusts", each) for each in self.trusts if self.verdict == Verdict.PROVED],
        ]


def save_obligations(obligations: Iterable[Obligation], folder: PathLike, name: str) -> None:
    if not re.fullmatch(r"\w[\w.-]*", name):
        raise InputError(f"the name may hold only letters, digits, '.', '-' and '_', not {name!r}")
    target = output_folder(folder)
    stale = {path for path in target.glob(f"{name}-*.smt2") if _is_ours(path, name)}
    for number, obligation in enumerate(obligations, 1):
        path = target / f"{name}-{number:03}.smt2"
        stale.discard(path)
        with replacing(path) as scratch:
            text = f"{_HEADING}; {printable(obligation.name)}\n{obligation.script}"
            scratch.write_text(text, encoding="utf-8", newline="\n")
    # What is left of a longer proof of the same name would pass for a part of this one.
    for path in stale:
        remove(path)


def _is_ours(path: Path, name: str) -> bool:
    is_numbered = path.stem.removeprefix(f"{name}-").isdigit() and path.is_file()
    return is_numbered and read_start(path, len(_HEADING)) == _HEADING.encode()
