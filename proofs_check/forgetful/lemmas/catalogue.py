"""All the paper's properties at once, for the built-in regularizers or for one given."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cache, partial
from typing import Any

import sympy
from hypothesis import strategies as st

from precise_dynamics.base.budget import DEFAULT_SECONDS, to_seconds
from precise_dynamics.base.display import Table, Tabular
from precise_dynamics.base.errors import InputError, LimitError
from precise_dynamics.base.numbers.exact import Exact
from precise_dynamics.regularizers import Regularizer, to_regularizer
from precise_dynamics.regularizers.formula import parse_formula, require_convex
from proofs_check import strategies
from proofs_check.assumptions import Assumptions, Constants, check_assumptions
from proofs_check.forgetful.lemmas.properties import PROPERTIES, Property, has_quick_long_runs
from proofs_check.lemmas.sampling import EXAMPLES, read_effort
from proofs_check.verdicts import Check, Progress, Verdict

_ASSUMPTIONS = ("assumption-1", "assumption-2-item-1", "assumption-2-item-2")


@dataclass(frozen=True, repr=False)
class Lemmas(Tabular):
    """`skipped` says, for each statement that is not about this regularizer, why not."""

    regularizer: str
    seed: int
    checks: tuple[Check, ...]
    skipped: Mapping[str, str]

    @property
    def verdict(self) -> Verdict:
        return Verdict.of_all(check.verdict for check in self.checks)

    def to_json(self) -> dict[str, object]:
        checks = [check.to_json() for check in self.checks]
        return vars(self) | {"verdict": self.verdict, "checks": checks}

    def tables(self) -> list[Table]:
        return [
            [("regularizer", self.regularizer), ("seed", str(self.seed))],
            [(check.name, check.verdict, check.reason) for check in self.checks],
            [(name, "does not apply", reason) for name, reason in self.skipped.items()],
        ]


def check_lemmas(
    regularizer: Regularizer | sympy.Expr | str | None = None,
    *,
    examples: Exact = EXAMPLES,
    seed: Exact = 0,
    progress: Progress | None = None,
    **constants: Any,
) -> Lemmas:
    """Look for counterexamples to the lemmas of Cai et al. (arXiv 2406.10631), on drawn examples.

    Without a regularizer, built-in ones are drawn too. Other keywords are those of
    `check_assumptions`, which supplies the constants. For example,
    `print(check_lemmas("euclidean", examples=20))` gives a verdict for each lemma.
    """
    examples, seed = read_effort(examples, seed)
    run: Callable[[Property], Check | str]
    if regularizer is None:
        if any(value is not None for key, value in constants.items() if key != "time_limit"):
            raise InputError("constants belong to one regularizer; name it, as in entropy")
        seconds = to_seconds(constants.get("time_limit", DEFAULT_SECONDS))
        name = "built-in, drawn"
        run = partial(check_built_in, examples=examples, seed=seed, seconds=seconds)
    else:
        decided = check_assumptions(regularizer, **constants)
        name, run = decided.regularizer, partial(_check_one, decided, examples, seed)
    results = {}
    for entry in PROPERTIES:
        results[entry.name] = run(entry)
        if progress:
            progress(len(results), len(PROPERTIES))
    checks = tuple(result for result in results.values() if isinstance(result, Check))
    skipped = {key: result for key, result in results.items() if isinstance(result, str)}
    return Lemmas(name, seed, checks, skipped)


def check_built_in(
    entry: Property, examples: int = EXAMPLES, seed: int = 0, seconds: float = DEFAULT_SECONDS
) -> Check:
    drawn = strategies.regularizers()
    if entry.name == "corollary-1":
        drawn = drawn.filter(has_quick_long_runs)
    return entry.check(drawn, partial(_built_in_constants, seconds=seconds), examples, seed)


@cache
def _built_in_constants(regularizer: Regularizer, seconds: float = DEFAULT_SECONDS) -> Constants:
    result = check_assumptions(regularizer, time_limit=seconds)
    if result.verdict != Verdict.PROVED or not result.constants:
        raise LimitError(f"no constants were found in time for {regularizer.name}")
    return result.constants


def _check_one(decided: Assumptions, examples: int, seed: int, entry: Property) -> Check | str:
    """Return the check, or the reason why the statement does not apply."""
    constants = decided.constants
    if not entry.needs("regularizer"):
        return entry.check(st.nothing(), _built_in_constants, examples, seed)
    rigorous = dict(zip(_ASSUMPTIONS, decided.checks, strict=True)).get(entry.name)
    rigorous = rigorous and replace(rigorous, name=entry.name)
    if constants is None:
        return rigorous or f"Assumption 1 is {decided.assumption1}"
    is_complete = constants.c2 and constants.c3 and constants.delta_prime
    if rigorous and entry.name != "assumption-1" and not is_complete:
        if rigorous.verdict == Verdict.PROVED:
            return "there are no constants that meet both items"
        return rigorous
    regularizer = to_regularizer(decided.regularizer)
    if reason := _obstacle(entry, regularizer, decided):
        return reason
    sampled = entry.check(st.just(regularizer), lambda _: constants, examples, seed)
    # `check_assumptions` may have refuted a statement whose failure the examples missed.
    return rigorous if rigorous and rigorous.witness and not sampled.witness else sampled


def _obstacle(entry: Property, regularizer: Regularizer, decided: Assumptions) -> str | None:
    if entry.needs("alpha") and regularizer.alpha() is None:
        return "only the built-in regularizers have an α"
    if entry.name == "corollary-1" and decided.verdict != Verdict.PROVED:
        return f"Assumption 2 is {decided.assumption2}"
    if entry.name == "lemma-3" and regularizer.alpha() is None:
        try:
            require_convex(parse_formula(regularizer.formula), 4)
        except (InputError, LimitError) as error:
            return str(error)
    return None
