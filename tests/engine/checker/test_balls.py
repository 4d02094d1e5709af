"""Choice maps on wide balls, where a bound that is too small would show."""

from fractions import Fraction
from functools import cache

import pytest
from flint import arb
from hypothesis import given, settings
from hypothesis import strategies as st
from mpmath import mp

from precise_dynamics.base.numbers.balls import to_fmpq, working_precision
from precise_dynamics.engine.checker.balls import RealBalls
from precise_dynamics.engine.checker.rationals import Rationals
from precise_dynamics.engine.programs.operations import either
from precise_dynamics.engine.programs.primitives import heights, invert
from precise_dynamics.engine.programs.program import Program
from precise_dynamics.engine.programs.values import constant, maximum, variable
from precise_dynamics.regularizers import to_regularizer
from tests import reference

# Centres on a grid, so that ties and kinks are common.
centres = st.integers(-24, 24).map(lambda k: Fraction(k, 8))
radii = st.sampled_from([0, *(Fraction(1, 2**k) for k in (1, 3, 6, 20, 60))])
entries = st.tuples(centres, radii, st.sampled_from([-1, 1, 0]))


def on_box(program, box, bits=100):
    """Return the program's balls on a box, and a point of the box."""
    balls = RealBalls(bits)
    with balls.active():
        found = balls.compile(program)([arb(float(mid), float(rad)) for mid, rad, _ in box])[0]
    return found, [mid + side * rad for mid, rad, side in box]


@settings(max_examples=300)
@given(st.lists(entries, min_size=2, max_size=5), st.sampled_from([3, 8, 100]))
def test_heights_enclose_every_point(box, bits):
    vector = variable(len(box))
    program = Program([vector], [[heights(vector)]])
    found, point = on_box(program, box, bits)
    truth = Rationals().compile(program)(list(map(to_fmpq, point)))[0]
    assert sum(max(height, 0) for height in truth) == 1
    with working_precision(300):
        assert all(ball.overlaps(arb(height)) for ball, height in zip(found, truth, strict=True))


@cache
def choice_map(name, actions):
    scores = variable(actions)
    return Program([scores], [[to_regularizer(name).choose(scores)]])


@pytest.mark.parametrize(
    "name", ["log", "tsallis:1/2", "tsallis:2/3", "x*log(x) + x**2", "x**4", "x**(3/2)", "cosh(x)"]
)
@settings(max_examples=12)
@given(box=st.lists(entries, min_size=2, max_size=3))
def test_a_choice_map_encloses_every_point(name, box):
    found, point = on_box(choice_map(name, len(box)), box, 70)
    with mp.workdps(90), working_precision(300):
        truth = reference.argmin(name, list(map(reference.real, point)))
        for ball, weight in zip(found, truth, strict=True):
            assert ball.overlaps(arb(weight) + arb(0, 1e-28))
    if max(rad for _, rad, _ in box) < 1e-17:
        assert all(ball.is_finite() and ball.rad() < 1e-4 for ball in found)


@given(entries, entries.map(lambda entry: (abs(entry[0]) + 1, *entry[1:])))
def test_a_root_encloses_every_target_and_parameter(target, factor):
    """The root of factor·u² = target in [0, 1], which is an end if the target is out of reach."""
    inputs = variable(), variable()
    root = invert(
        lambda u, c: (c * u * u, 2 * c * u),
        inputs[0],
        (inputs[1],),
        low=0.0,
        high=1.0,
        guess=0.5,
        limits=(constant(0), inputs[1]),
    )
    (found,), (aim, c) = on_box(Program(inputs, [[root]]), [target, factor])
    with working_precision(300):
        assert found.is_finite()
        assert found.overlaps(arb(to_fmpq(min(max(aim / c, 0), 1))).sqrt())
    if max(target[1], factor[1]) < 1e-17:
        assert found.rad() < 1e-8


def test_a_root_is_enclosed_where_the_function_flattens_out_of_sight():
    def convex(u):
        slope = either(u + "1/2", 1, either(u + "21/10", "1/4", "1/100"))
        return maximum(u, maximum(u / 4 - "3/8", u / 100 - "879/1000")), slope

    target = variable()
    (found,), _ = on_box(Program([target], [[invert(convex, target, guess=0.0)]]), [(0, 1, 0)])
    assert found.is_finite()
    assert found.contains(-12)


def test_the_slopes_of_a_minimum_cover_every_entry_that_may_be_least():
    balls, third = RealBalls(60), arb(5)
    assert balls.leaders([arb(0, 1), arb(3), third]) == [1, 0, 0]
    *tied, beaten = balls.leaders([arb(0, 1), arb(0.5), third])
    assert all(slope.contains(0) and slope.contains(1) for slope in tied)
    assert beaten == 0
