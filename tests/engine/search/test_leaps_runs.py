"""Whole runs that leap, as users make them."""

import math
import pickle
from fractions import Fraction
from unittest.mock import patch

import mpmath
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from precise_dynamics import (
    GDA,
    MWU,
    OFTRL,
    OGDA,
    OMWU,
    OOMD,
    LimitError,
    Limits,
    MatrixGame,
    a_delta,
    duplicate,
    simulate,
)
from precise_dynamics.engine.checker import Enclosure
from precise_dynamics.engine.programs.values import Watch
from precise_dynamics.engine.search.leaps.scheduler import LeapScheduler, RestForecast
from precise_dynamics.engine.search.precision import Precision
from precise_dynamics.engine.search.restarts import CyclePlan
from precise_dynamics.play.setup import Setup
from precise_dynamics.runs.game_orbit import GameOrbit
from precise_dynamics.tracing import exp
from tests.engine.checker.leaps.cases import CLOSED_FORMS, SOLVED, games, slow_rules, starts
from tests.engine.search.cases import significant

MIXED = MatrixGame.from_losses([[1, 0], [0, 2]])
# A run that stalls stops at this limit, and so fails.
BRIEF = Limits(seconds=20)


def assert_same_digits(found, expected, digits):
    with mpmath.workdps(digits + 30):
        unit = mpmath.mpf(10) ** -digits
        assert abs(mpmath.mpf(found.gap) - expected.gap) <= unit
        players = zip((found.x, found.y), (expected.x, expected.y), significant(found), strict=True)
        for ours, theirs, is_relative in players:
            for p, q in zip(ours, theirs, strict=True):
                assert abs(mpmath.mpf(p) - q) <= (10 * unit * q if is_relative else unit)


@pytest.mark.parametrize(("regularizers", "examples"), [(CLOSED_FORMS, 20), (SOLVED, 2)])
def test_leaping_and_stepping_agree_on_every_digit(regularizers, examples):
    rules, steps = slow_rules(regularizers), 2500
    precisions = st.tuples(st.integers(1, 30), st.sampled_from([None, 4, 30]))

    @settings(max_examples=examples)
    @given(games(), rules, rules, starts(), starts(), precisions, st.integers(1, steps))
    def check(game, rule, rule_y, x, y, precision, earlier):
        (digits, guard), horizon = precision, 10**5
        setup = Setup.checked(game, rule, rule_y=rule_y, start_x=x, start_y=y)
        leaping = GameOrbit(setup, digits, horizon, guard=guard)
        stepping = GameOrbit(setup, digits + 5, steps, leaps=False)
        with patch.object(LeapScheduler, "cost", return_value=20):
            last = leaping.iterate(steps)
            assert leaping.front.stepped < steps - 1, "no leap was taken"
            assert_same_digits(leaping.iterate(earlier), stepping.iterate(earlier), digits)
        assert_same_digits(last, stepping.iterate(steps), digits)

    check()


def test_a_returning_weight_is_not_jumped_over():
    """x[0] starts at 1e-900 and is back near round 20,000. Nothing else hints at it."""
    tiny = Fraction(1, 10**900)
    game = MatrixGame.from_losses([["1e-8", 0], [1, "1.00000001"]])
    setup = Setup.checked(game, OMWU(), rule_y=OMWU(1), start_x=[tiny, 1 - tiny])

    def final(**options):
        orbit = GameOrbit(setup, 20, 10**6, **options)
        return orbit.iterate(30_000), orbit.front.stepped

    (expected, _), (found, stepped) = final(leaps=False), final()
    assert stepped < 15_000
    assert_same_digits(found, expected, 20)


@pytest.fixture(scope="module")
def long_run():
    return simulate(a_delta("1e-12"), OMWU(), "1e14", digits=20)


def test_two_cycles_show_the_peak_after_the_flat_stretch(long_run):
    t3 = 51924354391654
    assert abs(float(long_run.at(t3).gap) - 0.4306177614749797) < 1e-15
    assert (np.diff(long_run.rounds) > 0).all()
    for t in (t3 + offset for offset in (-(10**12), -(10**6), 0, 100, 200, 300, 10**6, 10**12)):
        # Between two samples the gap is monotone, or a peak would have been lost.
        after = np.searchsorted(long_run.rounds, t)
        low, high = sorted(long_run.gaps[after - 1 : after + 1])
        assert low - 1e-15 <= float(long_run.at(t).gap) <= high + 1e-15


def test_a_peak_inside_a_leap_is_sampled():
    run = simulate(MIXED, OMWU("1e-9"), "1e10", digits=20)
    peaks = np.flatnonzero((np.diff(run.gaps)[:-1] > 1e-9) & (np.diff(run.gaps)[1:] <= 1e-9))
    assert len(peaks) >= 3
    around = np.linspace(1, run.steps, 400).astype(int).tolist()
    assert max(float(iterate.gap) for iterate in run.through(around)) <= run.gaps.max()
    top = int(run.rounds[run.gaps.argmax()])
    assert run.at(top - 100).gap < run.at(top).gap > run.at(top + 100).gap


def test_an_earlier_round_reuses_its_leap(long_run):
    with patch.object(Enclosure, "begin_leap", side_effect=AssertionError("fitted again")):
        assert 0 < long_run.at(10**13).x[1] < mpmath.mpf(10) ** -(10**10)


def test_a_state_saved_inside_a_leap_gives_the_same_rounds(long_run):
    loaded = pickle.loads(pickle.dumps(long_run))
    for t in (10**14 - 1, 10**13 + 1, 51924354391654):
        assert_same_digits(loaded.at(t), long_run.at(t), 19)


@pytest.mark.parametrize(
    ("losses", "rule", "rule_y", "gap"),
    [
        ([[1, 0], [0, 2]], OMWU("1/2"), OGDA("1/4"), 0),
        ([[1, 0], [0, 2]], OFTRL("tsallis:1/3", "1/2"), None, 0),
        ([[1, 0], [0, 2]], OFTRL("x^4", "1/2"), None, 0),
        ([[1, 2], [3, 5]], OFTRL("x*log(x) + x^2"), MWU(), 0),
        ([[1, 2], [3, 5]], OFTRL("tsallis:999/1000", 1), None, 0),
        ([[20000, 0], [0, 0]], OMWU(), None, 0),
        ([[0, 0], [0, 0]], OMWU(), None, 0),
        ([["2e-40", 0], [0, "1e-40"]], OMWU(), None, 5e-41),
        ([["7002/7", "7002/7"], ["7002/7", "2/7"]], OGDA(), OOMD("entropy"), 0),
        ([[0, 0], ["-7/10", "7/10"]], OFTRL("euclidean"), GDA(), 0),
    ],
)
def test_a_run_that_settles_is_leapt_without_a_restart(losses, rule, rule_y, gap):
    game = MatrixGame.from_losses(losses)
    run = simulate(game, rule, "1e14", digits=20, rule_y=rule_y, limits=BRIEF)
    assert abs(run.last.gap - gap) <= 1e-20
    assert run.orbit.guard == GameOrbit(run.setup, 20, run.steps).guard


@pytest.mark.parametrize("digits", [1, 150])
def test_few_digits_and_many(digits):
    """Against a column that does not matter, x[1] = 1/(1 + e^(ηt))."""
    game = MatrixGame.from_losses([[0, 0], [1, 1]])
    last = simulate(game, OMWU("1e-14"), "1e14", digits=digits, limits=BRIEF).last
    with mpmath.workdps(200):
        assert abs(1 / (1 + mpmath.e) - last.x[1]) <= mpmath.mpf(10) ** -digits


def test_a_run_goes_on_to_leap_after_an_exact_tie():
    setup = Setup.checked(MatrixGame.from_losses([[0, 0], [1, 1]]), OFTRL("euclidean"))
    orbit = GameOrbit(setup, 20, 10**14, limits=BRIEF)
    assert orbit.first_round(Watch(orbit.round.x[0] - Fraction(7, 10)), 1, 10) == 4
    assert orbit.iterate(10**14).x[0] == 1


class ShiftedHedge:
    def start(self, strategy):
        return 0 * strategy, 0 * strategy

    def play(self, state):
        scores = (state[0] + state[1]) / 10
        weights = exp(scores.min() - scores)
        return weights / weights.sum()

    def update(self, state, strategy, losses):
        return state[0] + losses, losses


def test_a_tie_that_keeps_a_run_from_leaping_is_named():
    setup = Setup.checked(duplicate(a_delta("1e-12"), 2, 0), ShiftedHedge())
    orbit = GameOrbit(setup, 10, 10**13)
    orbit.iterate(700)
    assert "rests on a tie" in orbit.front.why_no_leap()


def test_more_cycles_than_there_are_digits_for_are_refused():
    with pytest.raises(LimitError, match=r"each cycle costs digits.*steps would fit"):
        simulate(a_delta("1e-12"), OFTRL("euclidean"), "1e18", digits=5)


def test_two_losses_are_enough_to_refuse_early():
    firsts = (Precision.first(100, 25, horizon, 50, leaps=True) for horizon in (10**17, 3 * 10**14))
    hopeless, near = (CyclePlan(first, Limits()) for first in firsts)
    for forecast in (hopeless, near):
        assert forecast.after_loss(385, 119 * 10**12, 0.5) == 770
    assert 1326 < near.after_loss(770, 193 * 10**12, 1) < 1600
    with pytest.raises(LimitError, match="each cycle costs digits"):
        hopeless.after_loss(770, 193 * 10**12, 1)


@pytest.mark.parametrize(("bits_per_round", "expected"), [(1e-5, 10**7), (0, None), (-1e-5, None)])
def test_convergence_is_foreseen(bits_per_round, expected):
    forecast = RestForecast()
    for t in range(1, 10**6, 1000):
        forecast.add(t, 100 - bits_per_round * t + math.log2((2 + math.sin(t)) / 3))
    assert forecast.round == (expected and pytest.approx(expected, rel=0.1))
