"""The shadow encloses the true state at each leap's end, and keeps cycles from costing digits."""

from dataclasses import replace
from itertools import product
from unittest.mock import patch

import pytest
from flint import arb, arb_mat
from precise_dynamics.engine.leaps import LeapFitter, LeapSchedule, Shadow, shadow
from precise_dynamics.engine.leaps.curve import Curve
from precise_dynamics.engine.leaps.fine_ellipsoid import FineEllipsoid
from precise_dynamics.engine.leaps.transport import bound_within, column
from precise_dynamics.engine.precision import shadow_guard

from precise_dynamics import GDA, MWU, OFTRL, OGDA, OMWU, MatrixGame, a_delta
from precise_dynamics.checker.balls import RealBalls
from precise_dynamics.errors import Undecided
from precise_dynamics.numbers.balls import working_precision
from precise_dynamics.play.dynamics import Dynamics
from precise_dynamics.play.setup import Setup

FINE = RealBalls(500)
CIRCLING = MatrixGame.from_losses([[1, 0], [0, 2]])


@pytest.mark.parametrize(("accuracy", "blur"), [(64, 2.0**-64), (140, 2.0**-64)])
@pytest.mark.parametrize(
    ("game", "rule"),
    [
        (CIRCLING, OMWU("1e-4")),
        (CIRCLING, MWU("1e-4")),
        (CIRCLING, OFTRL("log", "1e-4")),
        (CIRCLING, OGDA("1e-4")),
        (a_delta("1e-4"), OFTRL("euclidean")),
    ],
    ids=range(5),
)
def test_the_shadow_holds_a_state_at_the_corner_of_its_box(game, rule, accuracy, blur):
    dynamics, balls = Dynamics(Setup.checked(game, rule)), RealBalls(accuracy + 20)
    fitter = LeapFitter(dynamics, balls, accuracy, accuracy)
    step = FINE.compile(dynamics.step(record=False, watch=None))

    def played(state, rounds):
        with FINE.active():
            for _ in range(rounds):
                state = [ball.mid() for ball in step(state)[0]]
        return state

    t, state = 100, played([arb(0)] * dynamics.dimension, 99)
    with balls.active(), patch.object(LeapFitter, "cost", return_value=8):
        schedule = LeapSchedule(fitter, 10**9, t)
        follower = Shadow(fitter, t, [s + arb(blur * (-1) ** i, blur) for i, s in enumerate(state)])
        for _ in range(3):
            schedule._radius = 0  # Keeps the leaps short enough to step through.
            while not (leap := schedule.leap_from(t, [s + arb(0, blur) for s in state], 10**9)):
                t, state = t + 1, played(state, 1)
            t, state = leap.end, played(state, leap.end - t)
            assert all(map(arb.contains, follower.follow(leap), state))


def first_leap(setup, accuracy):
    """Return a fitter whose rounding is negligible, the state in round 1, and a leap from it."""
    dynamics = Dynamics(setup)
    fitter = LeapFitter(dynamics, FINE, accuracy, accuracy)
    schedule = LeapSchedule(fitter, 10**9, 1)
    step = FINE.compile(dynamics.step(record=False, watch=None))
    t, (start,) = 1, FINE.compile(dynamics.start)([])
    state = start = [ball.mid() for ball in start]
    with patch.object(LeapFitter, "cost", return_value=8):
        while not (leap := schedule.leap_from(t, state, 1000)):
            t, state = t + 1, step(state)[0]
            assert t < 1000, "no leap was taken"
    return fitter, start, leap


@pytest.mark.parametrize(
    ("accuracy", "blur", "weights"),
    [
        pytest.param(200, 2.0**-40, ["1/3", "2/3"], id="the bend matters"),
        pytest.param(40, 0, ["1e-13", "0.9999999999999"], id="a pinned weight matters"),
        pytest.param(40, 0, ["1/3", "2/3"], id="the fit matters"),
    ],
)
def test_each_premise_of_the_shadow_holds_at_every_corner(accuracy, blur, weights):
    """In the final bound, the slack of one term would hide the lack of another."""
    setup = Setup.checked(CIRCLING, OMWU("1e-4"), start_x=weights)
    with FINE.active(), patch.object(shadow, "bound_within", wraps=bound_within) as bound:
        fitter, centre, leap = first_leap(setup, accuracy)
        fitter.tolerance = arb(2.0**-200)  # Without a blur, there is then no bend to speak of.
        with patch.object(fitter, "curve", wraps=fitter.curve) as fitted:
            Shadow(fitter, 1, [arb(value, blur) for value in centre]).follow(leap)
        (family, span, _, inherited, _), calls = bound.call_args.args, fitted.call_args_list
        curve, *moved = (fitter.curve(*call.args) for call in calls)
        moves = [call.args[0][j] - centre[j] for j, call in enumerate(calls[1:])]
        stand_in = FINE.compile(leap.fit.regime.step)
        step = FINE.compile(fitter.dynamics.step(record=False, watch=None))

        def blend(t, error):
            here = column(curve.over(t, t))
            rises = zip(moved, error, moves, strict=True)
            return sum(((column(c.over(t, t)) - here) * e / h for c, e, h in rises), here)

        for error in product({-blur, blur}, repeat=len(centre)):
            state = [value + e for value, e in zip(centre, error, strict=True)]
            for _ in range(leap.fit.lead):
                state = step(state)[0]
            assert all(map(arb.overlaps, inherited, (column(state) - blend(0, error)).entries()))
            for t in (0, family.length - 1):
                here = blend(t, error).entries()
                assert all(map(arb.contains, span, here))
                defects = (column(stand_in(here)[0]) - blend(t + 1, error)).entries()
                assert all(abs(d) <= most for d, most in zip(defects, family.defect, strict=True))


def test_the_reach_of_a_curve_is_measured_on_the_whole_disc():
    with FINE.active():
        flat, square = (Curve([[arb(k * t * t)] for t in (-2, -1, 0)], 99, 99) for k in (0, 1))
        assert 100 <= flat.distance(square, 10) < 101


def test_a_shadow_refuses_what_it_cannot_prove():
    with FINE.active():
        fitter, centre, leap = first_leap(Setup.checked(CIRCLING, GDA("1e-4")), 60)
        with pytest.raises(Undecided, match="singular"):
            Shadow(fitter, 1, [arb(value, 2.0**-20) for value in centre]).follow(leap)
        fit, span = leap.fit, leap.enclose(leap.origin, leap.end)
        assert all(error < 1e-9 for error in bound_within(fit, span, span, leap.error, FINE))
        clipped = [value + 4 for value in span]
        for refused, states in ((fit, clipped), (replace(fit, length=10**12), span)):
            with pytest.raises(Undecided, match="whole leap"):
                bound_within(refused, span, states, leap.error, FINE)


@pytest.mark.parametrize(
    ("slopes", "rounding", "growth"),
    [
        pytest.param([[1]], 1, 1, id="errors add up"),
        pytest.param([[arb(1, 1)]], 0, 2, id="slopes are blurred"),
        pytest.param([[1] * 8] * 8, 0, 8, id="a box has corners"),
    ],
)
@pytest.mark.parametrize("bits", [2, 100])
def test_the_fine_ellipsoid_holds_the_worst_error(slopes, rounding, growth, bits):
    with FINE.active():
        ellipsoid = FineEllipsoid([arb(0, 1)] * len(slopes), bits)
        for count in range(1, 21):
            ellipsoid.advance(arb_mat(slopes), [arb(0, rounding)] * len(slopes))
            assert ellipsoid.balls()[0].contains(growth**count + rounding * count)


def test_a_shear_and_its_inverse_cost_the_fine_ellipsoid_little():
    with working_precision(300):
        shear = arb_mat([[3, 4], [-4, 3]]) * arb_mat([[1, 10**20], [0, 1]]) / 5
        ellipsoid = FineEllipsoid([arb(0, 1)] * 2, 300)
        for slopes in [shear, shear.inv()] * 20:
            ellipsoid.advance(slopes, [arb(0)] * 2)
        assert all(1 <= ball.rad() < 100 for ball in ellipsoid.balls())


def test_a_shadow_outlasts_the_fast_turn_of_a_run_with_many_digits():
    """At 100 digits, the log barrier on A_δ steps through 453,000 rounds between two leaps."""
    with FINE.active():
        fitter, centre, leap = first_leap(Setup.checked(CIRCLING, OFTRL("log", "1e-4")), 60)
        fitter = LeapFitter(fitter.dynamics, RealBalls(562), 509, 509)
        with patch.object(Shadow, "_block", side_effect=StopIteration):
            for behind, outcome in ((453_000, StopIteration), (10**8, Undecided)):
                with pytest.raises(outcome):
                    Shadow(fitter, -behind, centre).follow(leap)


def test_cycles_cost_a_shadowed_run_no_digits():
    setup, cycle = Setup.checked(a_delta("1e-9"), OMWU()), 52 * 10**9
    plain = Orbit(setup, 5, 5 * cycle)
    guard = shadow_guard(plain.dynamics, plain.target, plain.horizon)
    ends, growth = [], []
    for orbit in (Orbit(setup, 5, 5 * cycle, guard=guard + extra) for extra in (0, 1)):
        early, late = (orbit.enclose(orbit.round.y[0], t) for t in (cycle * 5 // 2, cycle * 9 // 2))
        ends.append(late)
        growth.append(late.rad() / early.rad())
    assert ends[0].overlaps(ends[1])
    assert growth[0] < 4 < 100 < growth[1]
