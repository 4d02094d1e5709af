from fractions import Fraction

import pytest
from flint import acb, arb
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from precise_dynamics.arithmetics.complex_balls import ComplexBalls, is_analytic, square_around
from precise_dynamics.errors import Undecided
from precise_dynamics.programs.operations import ELEMENTARY
from precise_dynamics.programs.primitives import invert
from precise_dynamics.programs.program import Program
from precise_dynamics.programs.values import entrywise, variable
from precise_dynamics.regularizers import to_regularizer

BALLS = ComplexBalls(100)
Z = variable()
DIRECTIONS = [acb(real, imag) for real in (-1, 0, 1) for imag in (-1, 0, 1)]


def on_box(value, centre, radius):
    """Return the enclosure, or None if the value is not proved analytic."""
    with BALLS.active():
        box = square_around(arb(centre), arb(radius))
        try:
            ((image,),) = BALLS.compile(Program([Z], [[value]]))([box])
        except Undecided:
            return None
    return image if image.is_finite() else None


def choice(regularizer):
    return to_regularizer(regularizer).choose(Z)[0]


def assert_encloses(image, function, centre, radius):
    with BALLS.precision(300):
        for direction in DIRECTIONS:
            value = function(centre + radius * direction)
            assert value.is_finite()
            assert image.overlaps(value)


@settings(max_examples=150)
@given(st.sampled_from(ELEMENTARY), st.floats(-1, 4), st.floats(0, 1.5))
def test_a_finite_box_holds_the_function_s_values(name, centre, radius):
    image = on_box(entrywise(name, Z), centre, radius)
    assume(image is not None)
    assert_encloses(image, getattr(acb, name), centre, radius)


@pytest.mark.parametrize(
    ("name", "centre", "distance"),
    [
        *((name, 1, 1) for name in ("log", "sqrt")),
        *((name, 0.5, 0.5) for name in ("asin", "acos", "atanh")),
        *((name, 0, 1) for name in ("atan", "asinh")),
        *((name, 0, 1.5708) for name in ("tan", "tanh")),
    ],
)
def test_a_box_that_reaches_a_singularity_is_refused(name, centre, distance):
    assert on_box(entrywise(name, Z), centre, distance / 8) is not None
    for factor in (1, 1.5, 100, 1e30):
        assert on_box(entrywise(name, Z), centre, distance * factor) is None


def test_a_cut_is_refused_though_the_function_is_bounded_across_it():
    for value in (entrywise("log", Z), Z ** Fraction(1, 2), Z ** Fraction(1, 3)):
        assert on_box(value, -5, 0.001) is None


def test_a_pole_is_not_hidden_by_a_function_that_is_bounded_on_the_real_line():
    for name in ("tanh", "atan", "sin", "exp"):
        assert on_box(entrywise(name, 1 / Z), 0.5, 1) is None


def test_the_square_root_of_a_wide_box_is_tight():
    assert on_box(Z ** Fraction(1, 2), 1.5, 0.01).imag.rad() < 0.005


def _log_barrier(z):
    return 2 / (2 + z + (z * z + 4).sqrt())


@pytest.mark.parametrize(
    ("formula", "closed_form", "singularity"),
    [("x*log(x)", lambda z: 1 / (1 + z.exp()), 3.1416), ("-log(x)", _log_barrier, 2)],
)
@pytest.mark.parametrize("centre", [0, 1.25, -3, 40])
def test_a_solved_choice_map_continues_to_its_closed_form(
    formula, closed_form, singularity, centre
):
    distance = max(abs(centre), singularity)
    radii = [distance * 0.8**power for power in range(-3, 18)]
    proved = {r: image for r in radii if (image := on_box(choice(formula), centre, r)) is not None}
    assert distance / 20 < max(proved) < distance
    for radius, image in proved.items():
        assert_encloses(image, closed_form, centre, radius)


def test_a_root_that_may_be_clipped_is_refused():
    assert on_box(choice("x^4"), 3, 0.1) is not None
    assert on_box(choice("x^4"), 3.95, 0.1) is None
    assert on_box(choice("x^4"), 5, 0.1) is None


def test_an_equation_with_a_kink_is_not_analytic():
    assert is_analytic(invert(lambda u: (u**3 + u, 3 * u**2 + 1), Z, guess=0.0))
    assert not is_analytic(invert(lambda u: (u * abs(u) + u, 2 * abs(u) + 1), Z, guess=0.0))
