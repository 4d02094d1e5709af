"""The balls that the engine claims must contain the truth, however few bits it is given."""

from fractions import Fraction
from itertools import product

import pytest
from flint import arb
from hypothesis import event, given, settings
from hypothesis import strategies as st
from precise_dynamics.engine.dynamics import Dynamics, Watch
from precise_dynamics.engine.precision import Precision
from precise_dynamics.engine.proved_walker import ProvedWalker
from precise_dynamics.engine.walker import Checkpoint

from precise_dynamics import OGDA, OMWU, OOMD, Adaptive, Decaying
from precise_dynamics.checker.balls import RealBalls
from precise_dynamics.errors import Undecided
from precise_dynamics.learners import ALGORITHMS
from precise_dynamics.numbers.balls import working_precision
from tests.search.cases import (
    CHAOTIC,
    KINKED,
    MEASURES,
    PAIR,
    TALL,
    WIDE,
    assert_digits,
    numbers_of,
    run_on,
    setup_on,
)

TRUE_BITS = 1200

etas = st.fractions("1/20", 2, max_denominator=20)
step_sizes = etas | etas.map(Adaptive) | etas.map(Decaying)
regularized = st.builds(
    lambda name, *arguments: ALGORITHMS[name](*arguments),
    st.sampled_from(["oftrl", "oomd", "ftrl", "omd"]),
    st.sampled_from(["entropy", "euclidean", "log", "tsallis:1/2", "tsallis:1/3"]),
    step_sizes,
)
rules = regularized | st.sampled_from([ALGORITHMS[name]() for name in ("rm", "rm+", "prm+")])


@st.composite
def setups(draw, rules=rules):
    rows, columns = draw(st.integers(2, 3)), draw(st.integers(2, 3))
    shifts = st.integers(-3, 3).map(lambda k: Fraction(k, 3))
    # The diagonal keeps most games from having a pure equilibrium, where nothing moves.
    losses = [[(i == j) + draw(shifts) for j in range(columns)] for i in range(rows)]
    return setup_on(
        losses,
        draw(rules),
        rule_y=draw(st.none() | rules),
        alternate=draw(st.booleans()),
        measures=draw(st.sampled_from([(), (), MEASURES])),
    )


def true_states(dynamics, state, rounds):
    """Plain balls with bits to spare, so no Jacobian takes part."""
    balls = RealBalls(TRUE_BITS)
    step = balls.compile(dynamics.step(record=False, watch=None))
    with balls.active():
        states = [state or balls.compile(dynamics.start)([])[0]]
        for _ in range(rounds):
            states.append(step(states[-1])[0])
    return states


def walk_against(walker, truths, watch=None):
    """Check every stop on the way. Return how many were reached by Jacobians, and the tightest."""
    first, tracked, tightest = walker.t, 0, 0.0
    stop = first + len(truths[0]) - 1
    while walker.t < stop:
        before = walker.t
        walker.advance(min(stop, walker.t + 12), watch)
        tracked += walker.error is not None and walker.t > before
        for states in truths:
            for ball, truth in zip(walker.state, states[walker.t - first], strict=True):
                with working_precision(TRUE_BITS):
                    assert truth.is_finite()
                    assert ball.overlaps(truth), f"round {walker.t}"
                    if walker.error is not None and ball.rad() > 0:
                        tightest = max(tightest, float(abs(truth - ball.mid()) / ball.rad()))
    return tracked, tightest


def starved(dynamics, guard):
    """Plain balls may waste nothing, so Jacobians take over at once."""
    precision = Precision(dynamics, 4, guard, 100, exact=False, leaps=False)
    precision.plain_allowance = -float("inf")
    return precision


def blurred(dynamics, t, signs, radius):
    """Return a walker that starts from a box around round t, and the paths from its corners."""
    centre = [ball.mid() for ball in true_states(dynamics, None, t - 1)[-1]]
    radii = [radius] * dynamics.dimension + [0] * (len(centre) - dynamics.dimension)
    with working_precision(TRUE_BITS):
        box = [arb(mid, side) for mid, side in zip(centre, radii, strict=True)]
        corners = [
            [mid + side * sign for mid, side, sign in zip(centre, radii, corner, strict=False)]
            for corner in signs
        ]
    walker = ProvedWalker(starved(dynamics, 200), Checkpoint(t, box))
    return walker, [true_states(dynamics, corner, 36) for corner in corners]


def test_a_starved_walker_encloses_the_true_state():
    tracked_blocks = []

    @settings(max_examples=40)
    @given(setups(), st.integers(40, 90))
    def check(setup, guard):
        dynamics = Dynamics(setup)
        try:
            truth = true_states(dynamics, None, 48)
            tracked_blocks.append(walk_against(ProvedWalker(starved(dynamics, guard)), [truth])[0])
        except Undecided:
            event("undecided")

    check()
    assert sum(map(bool, tracked_blocks)) >= 15


def test_every_path_from_a_box_stays_in_its_enclosure():
    """Unlike rounding errors, the corners of a box come near to the bound."""
    tightness = []
    corner = st.lists(st.sampled_from([-1, 1]), min_size=40, max_size=40)

    @settings(max_examples=40)
    @given(setups(), st.integers(2, 9), st.tuples(corner, corner), st.integers(30, 60))
    def check(setup, t, signs, bits):
        try:
            tightness.append(walk_against(*blurred(Dynamics(setup), t, signs, 2.0**-bits))[1])
        except Undecided:
            event("undecided")

    check()
    assert sum(ratio > 0.3 for ratio in tightness) >= 10


@pytest.mark.parametrize(
    ("losses", "rule"),
    [
        (PAIR, OMWU("1/2")),
        (CHAOTIC, OMWU(3)),
        (PAIR, OGDA("1/2")),
        (TALL, OGDA()),
        (WIDE, OOMD("x*log(x) + x**2", "1/4")),
        (PAIR, OOMD("cosh(x)", "1/2")),
        (WIDE, OOMD("x**(3/2)", "1/10")),
    ],
    ids=repr,
)
def test_jacobians_carry_a_box_through_watched_rounds(losses, rule):
    dynamics = Dynamics(setup_on(losses, rule))
    corners = [signs * 8 for signs in product([-1, 1], repeat=4)][:: 3 if losses == PAIR else 8]
    walker, truths = blurred(dynamics, 3, corners, 2.0**-70)
    tracked, tightest = walk_against(walker, truths, Watch(dynamics.round.gap - 100))
    assert tracked >= 3
    assert tightest > 0.05


def test_a_box_that_straddles_a_kink_is_still_enclosed():
    corners = [signs * 3 for signs in product([-1, 1], repeat=4)]
    walker, truths = blurred(Dynamics(setup_on(KINKED, OGDA())), 2, corners, 2.0**-70)
    walk_against(walker, truths)
    assert walker.needs_all_bits, "no kink was met"


@settings(max_examples=25)
@given(setups(regularized), st.integers(1, 30), st.integers(0, 12), st.integers(1, 80))
def test_an_orbit_with_no_guard_bits_still_gives_only_right_digits(setup, digits, guard, t):
    truth = iterate_at(Orbit(setup, 120, t, arithmetic="mpmath"), t)
    assert_digits(iterate_at(Orbit(setup, digits, t, guard=guard), t), numbers_of(truth))


@pytest.mark.parametrize("losses", [[["3/5", "1/2"], [0, 1]], WIDE], ids=str)
def test_the_bound_of_a_long_run_needs_no_more_precision(losses):
    orbit = Orbit(setup_on(losses, OMWU("1/4")), 20, 3000, leaps=False)
    guard, found = orbit.guard, orbit.iterate(3000)
    assert orbit.guard == guard
    assert orbit.front.error is not None, "plain balls were enough"
    truth = run_on(losses, OMWU("1/4"), 3000, 40, arithmetic="mpmath").last
    assert_digits(found, numbers_of(truth))
