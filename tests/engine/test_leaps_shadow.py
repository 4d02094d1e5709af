"""The shadow encloses the true state at each leap's end, and keeps cycles from costing digits."""

from unittest.mock import patch

import pytest
from flint import arb, arb_mat

from precise_dynamics import MWU, OFTRL, OGDA, OMWU, MatrixGame, a_delta
from precise_dynamics.arithmetics.real_balls import RealBalls
from precise_dynamics.engine.dynamics import Dynamics
from precise_dynamics.engine.leaps import LeapFitter, LeapSchedule, Shadow
from precise_dynamics.engine.leaps.fine_ellipsoid import FineEllipsoid
from precise_dynamics.engine.orbit import Orbit
from precise_dynamics.engine.precision import shadow_guard
from precise_dynamics.engine.setup import Setup
from precise_dynamics.numbers.balls import working_precision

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
        shadow = Shadow(fitter, t, [s + arb(blur * (-1) ** i, blur) for i, s in enumerate(state)])
        for _ in range(3):
            schedule._radius = 0  # Keeps the leaps short enough to step through.
            while not (leap := schedule.leap_from(t, [s + arb(0, blur) for s in state], 10**9)):
                t, state = t + 1, played(state, 1)
            t, state = leap.end, played(state, leap.end - t)
            assert all(map(arb.contains, shadow.follow(leap), state))


def test_a_shear_and_its_inverse_cost_the_fine_ellipsoid_little():
    with working_precision(300):
        shear = arb_mat([[3, 4], [-4, 3]]) * arb_mat([[1, 10**20], [0, 1]]) / 5
        ellipsoid = FineEllipsoid([arb(0, 1)] * 2, 300)
        for slopes in [shear, shear.inv()] * 20:
            ellipsoid.advance(slopes, [arb(0)] * 2)
        assert all(1 <= ball.rad() < 100 for ball in ellipsoid.balls())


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
