"""Running one statement on Hypothesis's examples, to a verdict."""

import inspect
import threading
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from fractions import Fraction
from functools import partial
from random import Random
from tempfile import TemporaryDirectory
from typing import Any

import hypothesis
from hypothesis import configuration, errors
from hypothesis import strategies as st

from precise_dynamics.errors import InputError, LimitError
from precise_dynamics.numbers.exact import Exact, to_count, to_seed
from precise_dynamics.text import abbreviate, counted
from proofs_check.lemmas.balls import DIGITS, Outcome, judge
from proofs_check.numerals import exact_text
from proofs_check.verdicts import Check, Verdict, Witness

Case = Mapping[str, Any]

EXAMPLES, MAX_EXAMPLES = 100, 10**6
_STORAGE_LOCK = threading.RLock()


def check_lemma(
    lemma: Callable[..., bool],
    cases: st.SearchStrategy[Case] | None = None,
    /,
    *,
    examples: Exact = EXAMPLES,
    seed: Exact = 0,
    **arguments: st.SearchStrategy[Any],
) -> Check:
    """Call `lemma` on drawn arguments, and shrink any on which it is rigorously false.

    Give each argument's strategy by name. Arguments that depend on each other come from `cases`,
    a strategy of dictionaries. The verdict is tested, refuted or undecided, and never proved.
    """
    examples, seed = read_effort(examples, seed)
    name = getattr(lemma, "__name__", "lemma")
    for argument, strategy in arguments.items():
        if not isinstance(strategy, st.SearchStrategy):
            shown = abbreviate(repr(strategy))
            raise InputError(f"{argument} must be a strategy, not {shown}; try just(value)")
    drawn = st.tuples(st.just({}) if cases is None else cases, st.fixed_dictionaries(arguments))
    counts: Counter[Outcome] = Counter()
    latest: dict[Outcome, Case] = {}

    def fails(parts: tuple[Case, Case]) -> bool:
        case = {**parts[0], **parts[1]}
        try:
            inspect.signature(lemma).bind(**case)
        except TypeError as error:
            raise InputError(f"the strategies do not fit {name}: {error}") from None
        try:
            outcome = judge(partial(lemma, **case))
        except LimitError:
            outcome = Outcome.UNKNOWN
        counts[outcome] += 1
        latest[outcome] = case
        return outcome is Outcome.FAILS

    # A failure is rigorous even if a second run, with other balls, does not show it again.
    with _scratch_storage(), suppress(errors.NoSuchExample, errors.Unsatisfiable, errors.Flaky):
        hypothesis.find(drawn, fails, settings=_settings(examples), random=Random(seed))
    return _verdict(name, counts, latest)


def read_effort(examples: Exact, seed: Exact) -> tuple[int, int]:
    return to_count(examples, "examples", MAX_EXAMPLES), to_seed(seed)


def _verdict(name: str, counts: Counter[Outcome], latest: Mapping[Outcome, Case]) -> Check:
    if Outcome.FAILS in latest:
        text = f"it fails at {_shown(latest[Outcome.FAILS])}"
        return Check(name, Verdict.REFUTED, text, Witness(text, latest[Outcome.FAILS]))
    if not (total := counts.total()):
        return Check(name, Verdict.UNDECIDED, "no example met the lemma's conditions")
    if unknown := counts[Outcome.UNKNOWN]:
        example = _shown(latest[Outcome.UNKNOWN])
        reason = f"{unknown:,} of {total:,} examples could not be decided, such as {example}"
        return Check(name, Verdict.UNDECIDED, reason)
    reason = f"it holds on {counted(total, 'example')}"
    if close := counts[Outcome.HOLDS_TO_DIGITS]:
        reason += f", on {close:,} of them to {DIGITS} digits only"
    return Check(name, Verdict.TESTED, reason)


def _shown(case: Case) -> str:
    def text(value: Any) -> str:
        if isinstance(value, tuple):
            return f"({', '.join(map(text, value))})"
        return exact_text(value) if isinstance(value, Fraction) else repr(value)

    return ", ".join(f"{name} = {text(value)}" for name, value in case.items()) or "its one case"


def _settings(examples: int) -> hypothesis.settings:
    """Leave nothing to the caller's profile."""
    return hypothesis.settings(
        hypothesis.settings.get_profile("default"),
        max_examples=examples,
        database=None,
        deadline=None,
        derandomize=False,
        phases=(hypothesis.Phase.generate, hypothesis.Phase.shrink),
        verbosity=hypothesis.Verbosity.quiet,
    )


@contextmanager
def _scratch_storage() -> Iterator[None]:
    """Even with no database, Hypothesis keeps caches in the current folder."""
    with _STORAGE_LOCK, TemporaryDirectory() as folder:
        before = configuration.storage_directory(intent_to_write=False).home_directory
        configuration.set_hypothesis_home_dir(folder)
        try:
            yield
        finally:
            configuration.set_hypothesis_home_dir(before)
