"""Deciding both assumptions within a time limit, and reporting the result."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field

import sympy

from precise_dynamics.base.budget import DEFAULT_SECONDS, deadline, to_seconds
from precise_dynamics.base.display import Table
from precise_dynamics.base.errors import InputError, LimitError, Undecided
from precise_dynamics.base.numbers.balls import exact_value
from precise_dynamics.base.numbers.exact import Exact, exact_text, round_down
from precise_dynamics.base.text import abbreviate
from precise_dynamics.regularizers import Regularizer, to_regularizer
from precise_dynamics.regularizers.formula.algebra import X
from precise_dynamics.regularizers.formula.bisection import limit_at_zero
from precise_dynamics.regularizers.formula.parser import Parsed, parse_formula
from precise_dynamics.regularizers.formula.requirements import require_real
from proofs_check.assumptions.choice_map import ChoiceMap
from proofs_check.assumptions.constants import (
    FOUND_DIGITS,
    SYMBOLS,
    Constants,
    TheoremConstant,
    known,
)
from proofs_check.assumptions.given import (
    paper_constants,
    read_constants,
    require_defined,
    require_in_range,
)
from proofs_check.assumptions.items import (
    ITEM_1,
    ITEM_2,
    check_item_1,
    check_item_2,
    scaled_curvature,
)
from proofs_check.assumptions.lipschitz import find_sharp_lipschitz
from proofs_check.assumptions.search import propose
from proofs_check.verdicts import Check, Checks, Verdict, Witness, table_of, verdict_on

LABELS = {"L": "L", "c1": "c1", "c2": "c2", "c3": "c3", "delta_prime": "δ′", "delta_hat": "δ̂"}
_ASSUMPTION_1 = "Assumption 1"
# In the order in which they may use each other.
_ASSUMPTION_2_CONSTANTS = ("c3", "c2", "delta_prime")
_ITEMS = {
    ITEM_2: (check_item_2, _ASSUMPTION_2_CONSTANTS),
    ITEM_1: (check_item_1, ("c3", "delta_prime")),
}


@dataclass(frozen=True, repr=False)
class Assumptions(Checks):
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
        return verdict_on(self.checks[1:])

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
            table_of(self.checks),
            [(LABELS[name], abbreviate(text)) for name, text in values if text],
        ]

    def _constant_texts(self) -> dict[str, str | None]:
        values = {name: getattr(self.constants, name, None) for name in LABELS}
        if self.verdict != Verdict.PROVED:
            values["delta_hat"] = None  # It would read as a range in which the theorem holds.
        return {name: value and str(value) for name, value in values.items()}


def check_assumptions(
    regularizer: Regularizer | sympy.Expr | str,
    *,
    lipschitz: Exact = None,
    c2: Exact = None,
    c3: Exact = None,
    delta_prime: Exact = None,
    constants: str | None = None,
    time_limit: Exact = DEFAULT_SECONDS,
) -> Assumptions:
    """Decide Assumptions 1 and 2, and find whichever constants are not given.

    A constant is a number, or a formula in L, c1, K, c3, B and F(…). `constants="paper"` takes
    the rest from the paper's lemmas. After `time_limit` seconds, what is open is undecided.
    The assumptions are those of Theorem 1 in Cai et al. (arXiv 2406.10631).

    >>> str(check_assumptions("x*log(x) + x^2").constants.L)
    '1/8'
    """
    if constants not in (None, "paper"):
        raise InputError(f"constants must be 'paper' or left out, not {constants!r}")
    given = read_constants({"lipschitz": lipschitz, "c2": c2, "c3": c3, "delta_prime": delta_prime})
    findings = _Findings(regularizer if isinstance(regularizer, str) else "")
    reason = "it is stated for a valid L"
    try:
        with deadline(to_seconds(time_limit), "the check"):
            regularizer = to_regularizer(regularizer)
            findings.name = regularizer.name
            r = parse_formula(regularizer.formula)
            require_real(r)
            stated = paper_constants(regularizer) if constants else {}
            findings.decide(ChoiceMap(r), {n: Parsed(f) for n, f in stated.items()} | given)
    except (Undecided, LimitError) as error:
        reason = str(error)
    checks = (
        findings.checks.get(name, Check(name, Verdict.UNDECIDED, reason))
        for name in (_ASSUMPTION_1, ITEM_1, ITEM_2)
    )
    return Assumptions(findings.name, tuple(checks), findings.constants)


@dataclass
class _Findings:
    """What is settled so far, which stands if time runs out."""

    name: str
    checks: dict[str, Check] = field(default_factory=dict)
    constants: Constants | None = None

    def decide(self, choice: ChoiceMap, given: Mapping[str, Parsed]) -> None:
        for name, (formula, _) in given.items():
            if formula.is_number:
                require_in_range(name, TheoremConstant(formula, choice))
        L = given["lipschitz"].expression if "lipschitz" in given else None
        self.checks[_ASSUMPTION_1], self.constants = _assumption_1(choice, L)
        if self.constants:
            for check in self.assumption_2(self.constants, given):
                self.checks[check.name] = check

    def assumption_2(self, base: Constants, given: Mapping[str, Parsed]) -> Iterator[Check]:
        # Formulas in a c3 that is still to be found have to wait for it.
        waiting = {n: f for n, f in given.items() if "c3" not in given and _needs_c3(f)}
        self.constants = fixed = _define(base, {n: f for n, f in given.items() if n not in waiting})
        free = [name for name in _ASSUMPTION_2_CONSTANTS if name not in given]
        if (unbounded := _unbounded_growth(base.choice)) is not None:
            yield unbounded
            if free:
                yield Check(ITEM_2, Verdict.UNDECIDED, "no constants satisfy item 1")
                return
        if waiting:
            fixed = _define(fixed.define(c3=known(propose(fixed).constants.c3).formula), waiting)
        tried, decisive = propose(fixed)
        checks = []
        for name, (item, involved) in _ITEMS.items():
            checks.append(check := _attempt(name, item, tried))
            if chosen := [constant for constant in involved if constant in free]:
                yield _for_all(check, tried, chosen, name == decisive and not waiting)
            elif check.witness or unbounded is None or name != ITEM_1:
                yield check
        if all(check.verdict == Verdict.PROVED for check in checks):
            self.constants = tried
            yield from checks


def _assumption_1(choice: ChoiceMap, L: sympy.Expr | None) -> tuple[Check, Constants | None]:
    sharp = find_sharp_lipschitz(choice.curvature)
    if isinstance(sharp, Witness):
        return Check(_ASSUMPTION_1, Verdict.REFUTED, f"no L exists: {sharp}", sharp), None
    if L is None:
        L = sympy.Rational(sharp.rounded_up())
    elif witness := sharp.refute(L):
        return Check(_ASSUMPTION_1, Verdict.REFUTED, witness.text, witness), None
    reason = f"F(0) = 1/2, F falls from 1 to 0, and its sharp Lipschitz constant {sharp.in_words()}"
    return Check(_ASSUMPTION_1, Verdict.PROVED, reason), Constants.for_lipschitz(choice, L)


def _needs_c3(formula: Parsed) -> bool:
    parts = formula.expression, *formula.cancelled
    return any(part.has(SYMBOLS["c3"], SYMBOLS["B"]) for part in parts)


def _define(constants: Constants, formulas: Mapping[str, Parsed]) -> Constants:
    for name in _ASSUMPTION_2_CONSTANTS:
        if name in formulas:
            require_defined(name, formulas[name], constants)
            constants = constants.define(**{name: formulas[name].expression})
            require_in_range(name, getattr(constants, name))
    return constants


def _unbounded_growth(choice: ChoiceMap) -> Check | None:
    """Refute item 1 for all constants at once, if x²·R″(x) → ∞."""
    with suppress(Undecided):
        limit, germ, h = limit_at_zero(scaled_curvature(choice))
        if limit == sympy.oo:
            least = round_down(exact_value(germ.factor.low), FOUND_DIGITS)
            scale = X**germ.scale.power * sympy.log(1 / X) ** germ.scale.log_power
            text = (
                f"no constants exist: x²·R″(x) ≥ {exact_text(least)}·({scale}) on "
                f"(0, {exact_text(h)}] is unbounded, so the item fails at every small δ"
            )
            return Check.refuted(ITEM_1, text, {"h": h, "factor": least})
    return None


def _attempt(name: str, item: Callable[[Constants], Check], constants: Constants) -> Check:
    try:
        return item(constants)
    except Undecided as error:
        return Check(name, Verdict.UNDECIDED, str(error))


def _for_all(check: Check, tried: Constants, free: list[str], is_decisive: bool) -> Check:
    """Turn a verdict on constants that we chose into one on all that could have been chosen."""
    names = ", ".join(LABELS[name] for name in free)
    if check.verdict == Verdict.UNDECIDED:
        return check
    if not (check.witness and is_decisive):
        reason = f"it depends on {names}, and no choice was found that meets both items"
        return Check(check.name, Verdict.UNDECIDED, reason)
    chosen = {name: getattr(tried, name).exact for name in free}
    values = ", ".join(f"{LABELS[name]} = {exact_text(value)}" for name, value in chosen.items())
    text = f"no choice of {names} meets both items; even with {values}: {check.witness}"
    return Check.refuted(check.name, text, {**check.witness.values, **chosen})
