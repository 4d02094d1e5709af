"""One instance of Theorem 1: OFTRL on A_δ at one δ and η, with the rounds that its proof names."""

import math
from fractions import Fraction

import sympy

from precise_dynamics.base.budget import Progress
from precise_dynamics.base.errors import LimitError, Undecided
from precise_dynamics.base.immutable import cached_property
from precise_dynamics.base.numbers.balls import exact_ends, working_precision
from precise_dynamics.base.numbers.exact import exact_text
from precise_dynamics.engine.programs.values import Watch
from precise_dynamics.games import a_delta
from precise_dynamics.games import forgetfulness as paper
from precise_dynamics.learners import OFTRL
from precise_dynamics.play.setup import Setup
from precise_dynamics.regularizers import Regularizer
from precise_dynamics.runs.game_orbit import GameOrbit
from precise_dynamics.runs.stages import SMALLEST_DELTA, StageTimes, find_stages, stage_orbit
from precise_dynamics.tracing import Value
from proofs_check.assumptions import Constants

L, c1, c2, c3, delta, eta = sympy.symbols("L c1 c2 c3 delta eta")
EARLIEST = paper.earliest_round(c1, eta, L, delta)
"""The theorem promises a large gap in some round from this one on."""


class Instance:
    """Everything is computed on first use. Formulas are in this module's symbols."""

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

    def bounds(self, formula: sympy.Expr | Fraction | int) -> tuple[Fraction, Fraction]:
        """Return rationals on either side of a formula, far closer together than δ²."""
        values = {delta: sympy.Rational(self.delta), eta: sympy.Rational(self.eta)}
        number = self.constants.constant(sympy.sympify(formula, strict=True).xreplace(values))
        if number.exact is not None:
            return number.exact, number.exact
        with working_precision(200 + 2 * int(1 / self.delta + 1 / self.eta).bit_length()):
            ball = number.ball()
            if not ball.is_finite():
                raise Undecided(f"{formula} could not be enclosed")
            return exact_ends(ball)

    def first_negative(self, quantity: Value, first: int, last: int) -> int | None:
        """Return the first such round from first to last. All before it are proved not to be."""
        return self.orbit.first_round(Watch(-quantity, strict=True), first, last)

    def _floor(self, formula: sympy.Expr) -> int:
        low, high = map(math.floor, self.bounds(formula))
        if low != high:
            raise Undecided(f"{formula} cannot be told from a whole number; change δ slightly")
        return low
