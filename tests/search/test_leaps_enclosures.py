"""A leap's error bound holds in every round, even with so few bits that nothing is negligible."""

from fractions import Fraction
from unittest.mock import patch

import pytest
from flint import arb, arb_mat
from hypothesis import given, settings
from hypothesis import strategies as st
from precise_dynamics.engine.leaps import LeapFitter, LeapSchedule
from precise_dynamics.engine.leaps.transport import _accumulate

from precise_dynamics import FTRL, GDA, MWU, OFTRL, OGDA, OMD, OMWU, OOMD, MatrixGame
from precise_dynamics.checker.balls import RealBalls
from precise_dynamics.play.dynamics import Dynamics
from precise_dynamics.play.setup import Setup
from precise_dynamics.regularizers import Entropy
from precise_dynamics.tracing import differences

CLOSED_FORMS = ["entropy", "euclidean", "log", "tsallis:1/2"]
SOLVED = ["tsallis:1/3", "tsallis:9/10", "x^4", "x*log(x) + x^2"]
FINE = RealBalls(400)


def games():
    row = st.tuples(*[st.fractions(-1, 1, max_denominator=7)] * 2)
    return st.tuples(row, row).map(MatrixGame.from_losses)


def slow_rules(regularizers):
    etas = st.integers(10**4, 10**5).map(lambda n: Fraction(1, n))
    kinds = st.sampled_from([OFTRL, FTRL, OOMD, OMD])
    return st.builds(lambda kind, *rest: kind(*rest), kinds, st.sampled_from(regularizers), etas)


def starts():
    weights = st.sampled_from(["1/2", "1/3", "9/10", "1e-3", "1e-7", "0.99999"]).map(Fraction)
    return weights.map(lambda weight: (weight, 1 - weight))


def checked_leap(setup, accuracy, bits, rounds, blur=0):
    """Take the first leap from a blurred state, and compare each round with a far finer run."""
    dynamics, balls = Dynamics(setup), RealBalls(bits)
    schedule = LeapSchedule(LeapFitter(dynamics, balls, accuracy, accuracy), 10**9, 3)
    step = FINE.compile(dynamics.step(record=False, watch=None))

    def following(state):
        with FINE.active():
            return [ball.mid() for ball in step(state)[0]]

    with FINE.active():
        t, (state,) = 1, FINE.compile(dynamics.start)([])
    with balls.active(), patch.object(LeapFitter, "cost", return_value=8):
        # The true state lies at the very edge of the balls that the leap is given.
        while not (leap := schedule.leap_from(t, [s + arb(blur, blur) for s in state], 10**9)):
            t, state = t + 1, following(state)
            assert t < 3000, "no leap was taken"
        last = min(leap.end, t + rounds)
        whole = leap.enclose(t, last)
        for now in range(t, last + 1):
            for balls_now in (leap.enclose(now, now), whole):
                assert all(map(arb.is_finite, balls_now))
                assert all(map(arb.contains, balls_now, state)), now
            state = following(state)
    return leap


@pytest.mark.parametrize(("regularizers", "examples"), [(CLOSED_FORMS, 200), (SOLVED, 30)])
def test_a_starved_leap_holds_the_true_state(regularizers, examples):
    rules = slow_rules(regularizers)
    starved = st.tuples(st.integers(26, 48), st.sampled_from([4, 60]), st.sampled_from([0, 1e-10]))

    @settings(max_examples=examples)
    @given(games(), rules, rules, starts(), starts(), st.booleans(), starved)
    def check(game, rule, rule_y, x, y, alternate, precision):
        accuracy, spare, blur = precision
        setup = Setup.checked(game, rule, rule_y=rule_y, start_x=x, start_y=y, alternate=alternate)
        checked_leap(setup, accuracy, accuracy + spare + 30, 400, blur)

    check()


def test_the_defect_is_counted():
    setup = Setup.checked(MatrixGame.from_losses([[3, 0], [0, 1]]), OMWU("1e-4"))
    leap = checked_leap(setup, 12, 200, 10**4)
    assert 50 < leap.end - leap.origin < 10**4


def test_a_pinned_weight_is_counted():
    game, start = MatrixGame.from_losses([[1, 1], [0, 0]]), ["1e-7", "0.9999999"]
    setup = Setup.checked(game, MWU("1e-4"), start_x=start)
    checked_leap(setup, 20, 200, 500)
    game = MatrixGame.from_losses([[2, 1], [0, 0]])
    checked_leap(Setup.checked(game, MWU("1e-4"), start_x=start, start_y=start), 20, 200, 500)


class SumsItsWeights:
    """MWU, and a sum that is wrong if one weight is pinned and the other is not."""

    def start(self, strategy):
        return Entropy().scores_of(strategy), 0

    def play(self, state):
        return Entropy().choose(state[0])

    def update(self, state, strategy, losses):
        excess = strategy[0] + strategy[1] - 1
        return state[0] + differences(losses) / 10**4, state[1] + excess * 10**6


def test_a_rule_may_use_both_weights():
    game, start = MatrixGame.from_losses([[1, 1], [0, 0]]), ["1e-7", "0.9999999"]
    checked_leap(Setup.checked(game, SumsItsWeights(), start_x=start, start_y=start), 20, 200, 500)


@pytest.mark.parametrize("rule", [OGDA("1/3"), GDA("1/3")], ids=repr)
@pytest.mark.parametrize("blur", [1e-30, -1e-30])
def test_a_weight_may_rest_on_a_kink(rule, blur):
    game = MatrixGame.from_losses([["1/7", "3/7"], ["10/7", "3/7"]])
    setup = Setup.checked(game, rule, start_x=[1, 0], start_y=[0, 1])
    leap = checked_leap(setup, 80, 200, 200, blur)
    assert leap.end - leap.origin > 10**8


def test_an_error_passes_through_a_kink():
    """x stays just off the edge to which the curve pins it, and y's total feels that."""
    game, off = MatrixGame.from_losses([[1, 3], [10**9, 3]]), Fraction(1, 10**26)
    starts = {"start_x": [1 - off, off], "start_y": [0, 1]}
    checked_leap(Setup.checked(game, GDA(), rule_y=FTRL("euclidean"), **starts), 80, 200, 500)


def test_the_curve_itself_may_stray_from_a_kink():
    """As above, but x's distance from the edge is larger than its error."""
    game, off = MatrixGame.from_losses([[1, 3], [10**9, 3]]), Fraction(1, 10**26)
    starts = {"start_x": [1 - off, off], "start_y": [0, 1]}
    checked_leap(Setup.checked(game, FTRL("euclidean"), **starts), 80, 200, 500, 1e-27)


@pytest.mark.parametrize(("bits", "dimension"), [(100, 2), (1200, 4)])
def test_the_jacobians_of_different_rounds_are_independent(bits, dimension):
    """Each of these matrices is its own inverse, yet their products grow."""
    jacobian = arb_mat(dimension, dimension)
    jacobian[0, 0], jacobian[0, 1], jacobian[1, 1] = 1, arb(0, 1), -1
    with FINE.precision(bits):
        length, error = _accumulate(jacobian, arb_mat(dimension, 1), [arb(0, 1)] * dimension, 64)
    assert length == 64
    assert error[0].contains(65)
