"""One instance of Theorem 1: OFTRL on A_δ at one δ and η, and the steps of the proof on it."""

import math
from collections.abc import Callable
from fractions import Fraction
from functools import partial
from typing import TypeAlias

import sympy

from precise_dynamics.base.budget import Progress
from precise_dynamics.base.errors import LimitError, Undecided
from precise_dynamics.base.immutable import cached_property
from precise_dynamics.base.numbers.balls import exact_ends, exact_value, working_precision
from precise_dynamics.base.numbers.exact import bound_text, exact_text
from precise_dynamics.engine.programs.values import Watch
from precise_dynamics.games import a_delta
from precise_dynamics.games import forgetfulness as paper
from precise_dynamics.learners import OFTRL
from precise_dynamics.play.setup import Setup
from precise_dynamics.regularizers import Regularizer
from precise_dynamics.regularizers.formula.enclosing import CONSTANT_BITS
from precise_dynamics.runs.first_cycle import SMALLEST_DELTA, StageTimes, find_stages, stage_orbit
from precise_dynamics.runs.game_orbit import GameOrbit
from precise_dynamics.tracing import Value, differences
from proofs_check.assumptions import Constants
from proofs_check.verdicts import Check, Verdict

L, c1, c2, c3, delta, eta = sympy.symbols("L c1 c2 c3 delta eta")
EARLIEST = paper.earliest_round(c1, eta, L, delta)
"""The theorem promises a large gap in some round from this one on."""

Amount: TypeAlias = sympy.Expr | Fraction | int
"""A number, or a formula in those symbols."""
Step: TypeAlias = Callable[[], Check]


class Instance:
    """Everything is computed on first use."""

    def __init__(
        self,
        regularizer: Regularizer,
        constants: Constants,
        delta: Fraction,
        eta: Fraction,
        digits: int = 20,
        progress: Progress | None = None,
    ) -> None:
        self.rule, self.constants = OFTRL(regularizer, eta), constants
        self.delta, self.eta = delta, eta
        self._digits, self._progress = digits, progress

    @cached_property
    def orbit(self) -> GameOrbit:
        if self.delta < SMALLEST_DELTA:
            raise LimitError(f"δ is out of reach: the limit is {exact_text(SMALLEST_DELTA)}")
        return stage_orbit(
            Setup.checked(a_delta(self.delta), self.rule), self._digits, progress=self._progress
        )

    @cached_property
    def stages(self) -> StageTimes:
        return find_stages(self.orbit)

    @cached_property
    def T(self) -> int:
        return int(paper.T(c1, eta, L, delta, self._floor))

    @property
    def Th(self) -> int:
        return self.stages.T1 + self.T

    @cached_property
    def overshoot(self) -> int:
        """The rounds from T2 to T3_proof."""
        return int(paper.overshoot(c1, self.T, self._floor))

    @property
    def T3_proof(self) -> int:
        return self.stages.T2 + self.overshoot

    def bounds(self, formula: Amount) -> tuple[Fraction, Fraction]:
        """Return rationals on either side of a formula, far closer together than δ²."""
        values = {delta: sympy.Rational(self.delta), eta: sympy.Rational(self.eta)}
        number = self.constants.constant(sympy.sympify(formula, strict=True).xreplace(values))
        if number.exact is not None:
            return number.exact, number.exact
        with working_precision(CONSTANT_BITS + 2 * int(1 / self.delta + 1 / self.eta).bit_length()):
            ball = number.ball()
            if not ball.is_finite():
                raise Undecided(f"{formula} could not be enclosed")
            return exact_ends(ball)

    def first_negative(self, quantity: Value, first: int, last: int) -> int | None:
        """Return the first such round from first to last. All before it are proved not to be."""
        return self.orbit.first_round(Watch(-quantity, strict=True), first, last)

    def refuted(self, name: str, text: str, **where: int) -> Check:
        return Check.refuted(name, text, {"delta": self.delta, "eta": self.eta, **where})

    def _floor(self, formula: sympy.Expr) -> int:
        low, high = map(math.floor, self.bounds(formula))
        if low != high:
            raise Undecided(f"{formula} cannot be told from a whole number; change δ slightly")
        return low


def proof_steps(case: Instance) -> list[Step]:
    """Return the steps in the proof's order. A bound on a stage is proved for every round in it."""
    now, T, Th, end = case.orbit.round, case.T, case.Th, case.T3_proof
    x, y, (e_x, e_y), x_high = (
        now.x[0],
        now.y[0],
        map(differences, now.losses),
        paper.x_high(delta, c3),
    )
    _, total, latest, _ = now.states[0]  # Their sum is the argument of F_η for x.
    Ts, T1, T2, T3 = case.stages.Ts, case.stages.T1, case.stages.T2, case.stages.T3

    def count(name: str, rounds: int, bound: Amount) -> Step:
        return partial(count_at_least, case, name, rounds, bound)

    def stays(name: str, quantity: Value, bound: Amount, first: int, last: int) -> Step:
        return partial(stays_at_least, case, name, quantity, bound, first, last)

    return [
        count("Ts ≥ 1/(2ηL)", Ts, 1 / (2 * eta * L)),
        stays("e_y ≥ 1/5 before Ts", e_y, Fraction(1, 5), 1, Ts - 1),
        stays("y ≤ 1/2 − c1 on [Ts, T1]", -y, c1 - sympy.S.Half, Ts, T1),
        count("T ≥ c1/(3ηLδ)", T, EARLIEST),
        stays("y ≤ 1/2 − c1/2 on [T1, Th)", -y, c1 / 2 - sympy.S.Half, T1, Th - 1),
        stays("e_x ≤ −c1/4 on [T1, Th)", -e_x, c1 / 4, T1, Th - 1),
        count("T2 ≥ Th", T2, Th),
        partial(_argument_falls, case, total + latest),
        stays("x ≥ (1+c3)/(1+c3+δ) on [Th, T2]", x, x_high, Th, T2),
        stays("x ≥ (1+c3)/(1+c3+δ) on [T2, T3_proof]", x, x_high, T2, end),
        stays("e_y ≤ −c3·δ/2 on [T2, T3_proof]", -e_y, c3 * delta / 2, T2, end),
        count("T3_proof − T2 ≥ c1·T/20", end - T2, c1 * T / 20),
        count("T3 ≥ T3_proof", T3, end),
        stays("y ≥ 1/2 + c2 at T3_proof", y, sympy.S.Half + c2, end, end),
        count("T3_proof ≥ c1/(3ηLδ)", end, EARLIEST),
        stays("Gap ≥ c2 at T3_proof", now.gap, c2, end, end),
    ]


def count_at_least(case: Instance, name: str, count: int, bound: Amount) -> Check:
    low, high = case.bounds(bound)
    if count >= high:
        return Check(name, Verdict.PROVED, f"{count:,} ≥ {bound_text(low, 'down')}")
    if count >= low:
        return Check(name, Verdict.UNDECIDED, f"{count:,} cannot be told from its bound")
    return case.refuted(name, f"{count:,} < {bound_text(high, 'up')}")


def stays_at_least(
    case: Instance, name: str, quantity: Value, bound: Amount, first: int, last: int
) -> Check:
    return _stays_above(case, name, quantity, case.bounds(bound), first, last)


def _argument_falls(case: Instance, argument: Value) -> Check:
    at_T1 = case.orbit.enclose(argument, case.stages.T1)
    centre, radius = exact_value(at_T1), exact_value(at_T1.rad())
    low, high = case.bounds(c1 * case.T / 5)
    name = "x's argument is c1·T/5 below that of T1 on [Th, T2]"
    bounds = low - centre - radius, high - centre + radius
    return _stays_above(case, name, -argument, bounds, case.Th, case.stages.T2)


def _stays_above(
    case: Instance,
    name: str,
    quantity: Value,
    bounds: tuple[Fraction, Fraction],
    first: int,
    last: int,
) -> Check:
    """A proof clears the upper end of the bound's enclosure; a refutation falls below the lower."""
    if first > last:
        return Check(name, Verdict.UNDECIDED, "the stage has no rounds")
    doubtful = case.first_negative(quantity - bounds[1], first, last)
    if doubtful is None:
        rounds = f"round {first:,}" if first == last else f"all {last - first + 1:,} rounds"
        return Check(name, Verdict.PROVED, f"in {rounds}")
    t = case.first_negative(quantity - bounds[0], doubtful, last)
    if t is None:
        return Check(name, Verdict.UNDECIDED, f"round {doubtful:,} is too close to the bound")
    return case.refuted(name, f"it fails in round {t:,}", t=t)
