"""An enclosure over a box holds the run at every point of the box, in both of its forms."""

import random
from contextlib import suppress
from fractions import Fraction as F
from itertools import product

import pytest
from flint import arb
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from precise_dynamics import MWU, OFTRL, OGDA, OMWU, OOMD, Extragradient, MatrixGame
from precise_dynamics.base.errors import Undecided
from precise_dynamics.base.numbers.balls import to_ball, working_precision
from precise_dynamics.engine.checker.affine import AffineForm, AffineRound, image
from precise_dynamics.engine.checker.enclosure import Checker
from precise_dynamics.engine.programs.derivatives import Differential
from precise_dynamics.play.setup import Setup
from proofs_check import play
from proofs_check.lemmas.ranges.attempts import Abandoned, BoxAttempt
from proofs_check.lemmas.ranges.boxes import ParameterBox
from proofs_check.lemmas.ranges.numbers import RangedFraction
from proofs_check.lemmas.ranges.ranged_runs import BoxRuns
from tests.engine.checker.test_hints import TRUE_BITS, true_states
from tests.engine.checker.test_ties import random_step, system_of

RULES = [
    OMWU,
    MWU,
    OGDA,
    Extragradient,
    lambda e: OFTRL("tsallis:1/3", e),
    lambda e: OOMD("log", e),
]
MEASURES = ["best", "random", "average", "regret"]
matrices = st.integers(2, 3).flatmap(
    lambda n: st.lists(st.lists(st.integers(-2, 2), min_size=n, max_size=n), min_size=2, max_size=3)
)
places = st.sampled_from([F(-1), F(1)]) | st.fractions(-1, 1, max_denominator=20)


def numbers_of(now):
    return [now.gap, *now.x, *now.y, *now.measures.values()]


@settings(max_examples=40)
@given(
    matrices,
    st.sampled_from(RULES),
    st.booleans(),
    st.integers(1, 7),
    st.integers(3, 30),
    st.lists(st.tuples(places, places, places), min_size=2, max_size=2),
)
def test_enclosures_contain_exact_runs(rows, rule, alternate, digits, steps, points):
    def inputs(a, eta, p):
        game = MatrixGame.from_losses([[rows[0][0] + a * eta, *rows[0][1:]], *rows[1:]])
        start = [p, *[(1 - p) / (len(rows) - 1)] * (len(rows) - 1)]
        options = {"start_x": start, "alternate": alternate and rule is not Extragradient}
        return game, rule(eta), steps, options | {"measures": MEASURES}

    centre, radius = (F(1, 3), F(1, 5), F(2, 5)), F(1, 10**digits)
    attempt = BoxAttempt(ParameterBox(tuple((c - radius, c + radius) for c in centre), (0, 0, 0)))
    parameters = [RangedFraction.parameter(attempt, j) for j in range(3)]
    runs, times = BoxRuns(attempt, [p.traced for p in parameters], {}), (steps - 1, steps, 1)
    try:
        game, given, _, options = inputs(*parameters)
        run = runs.play(Setup.checked(game, given, **options), steps)
        enclosed = [ball.number for t in times for ball in numbers_of(run.at(t))]
    except Abandoned:
        assume(False)
    for place in points:
        *given_, options = inputs(*(c + radius * u for c, u in zip(centre, place, strict=True)))
        exact = play(*given_, **options)
        truths = [ball.enclosure for t in times for ball in numbers_of(exact.at(t))]
        with working_precision(300):
            for number, truth in zip(enclosed, truths, strict=True):
                line = sum(s * to_ball(u) for s, u in zip(number.slopes, place, strict=True))
                assert truth.is_finite()
                assert truth.overlaps(number.ball)
                assert truth.overlaps(number.centre + line)


def test_what_the_slopes_leave_over_shrinks_with_the_square_of_the_box():
    def rest(radius):
        attempt = BoxAttempt(ParameterBox(((F(1, 5) - radius, F(1, 5) + radius),), (0,)))
        eta, game = RangedFraction.parameter(attempt, 0), MatrixGame.from_losses([[2, 0], [0, 1]])
        run = BoxRuns(attempt, [eta.traced], {}).play(Setup.checked(game, OMWU(eta)), 300)
        return float(run.last.x[0].number.centre.rad())

    assert 0 < rest(F(1, 10**9)) < rest(F(1, 10**7)) / 5000


def assert_holds(numbers, truths, u):
    with working_precision(TRUE_BITS):
        for number, truth in zip(numbers, truths, strict=True):
            assert truth.overlaps(number.ball)
            assert truth.overlaps(number.centre + number.slopes[0] * u[0] + number.slopes[1] * u[1])


def test_any_program_keeps_every_path_from_wide_centres_and_slopes():
    """The true numbers lie at the ends of their balls, which rounding errors never reach."""
    draw, checked = random.Random(3), 0
    for _ in range(120):
        system = system_of(lambda *state: random_step(draw, *state))
        checker, size = Checker(system, 60), draw.choice([2**-3, 2**-12])
        parts = [[draw.choice([-1, 0, 1]) * size for _ in range(6)] for _ in system.state]
        numbers, true_lines = [], []
        for shift, first, second, *misses in parts:
            middles = [draw.choice([0, 0.5, 1]) + shift, first, second]
            centre, *slopes = (arb(m, abs(miss)) for m, miss in zip(middles, misses, strict=True))
            true_lines.append(line := [m + miss for m, miss in zip(middles, misses, strict=True)])
            numbers.append(AffineForm(centre, slopes, arb(line[0], abs(line[1]) + abs(line[2]))))
        stops = [AffineRound(checker, 1, numbers)]
        with suppress(Undecided):
            step = Differential(system.state, system.step)
            stops.append(AffineRound(checker, 2, image(checker.balls, step, numbers)))
            stops.append(stops[0].plainly(1))
            for rounds in (1, 2, 1):
                stops.append((stops[-1] if stops[3:] else stops[0]).tracked(rounds)[0])
        checked += len(stops) == 6
        for u in product([-1, 0, 1], repeat=2):
            start = [arb(c + s * u[0] + r * u[1]) for c, s, r in true_lines]
            path = true_states(system, 1, start, 4)
            for stop in stops:
                assert_holds(stop.numbers, path[stop.t - 1], u)
    assert checked > 80


def test_a_number_needs_a_finite_bound_but_no_finite_slope():
    assert AffineForm.of(arb(1), [arb.nan()], arb(1, 1)).centre.contains(arb(1, 1))
    with pytest.raises(Undecided):
        AffineForm.of(arb(1), [arb(0)], arb.nan())
