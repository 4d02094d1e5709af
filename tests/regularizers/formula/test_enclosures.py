"""Every kind of enclosure is held against mpmath, which shares no code with it."""

from contextlib import suppress
from fractions import Fraction
from functools import partial

import mpmath
import pytest
import sympy
from flint import arb
from hypothesis import given, reject, settings
from hypothesis import strategies as st

from precise_dynamics.base.errors import Undecided
from precise_dynamics.base.numbers.balls import to_ball, working_precision
from precise_dynamics.regularizers.formula.algebra import X
from precise_dynamics.regularizers.formula.bisection import limit_at_zero
from precise_dynamics.regularizers.formula.enclosing import enclose, lower_bound, sign_of
from precise_dynamics.regularizers.formula.open_end import OpenEnd
from precise_dynamics.regularizers.formula.parser import parse_formula
from tests.regularizers.formula.strategies import formulas


def within_reach(function):
    def guarded(argument):
        if abs(argument) > 1e60:  # mpmath would work out π or log 2 to that many digits.
            raise OverflowError
        return function(argument)

    return guarded


GUARDED = {
    name: within_reach(getattr(mpmath, name))
    for name in ("exp", "sin", "cos", "tan", "cot", "sinh", "cosh", "tanh")
}


def values_at(formula, points):
    """Return narrow balls around mpmath's values, at the points where two precisions agree."""
    function, values = sympy.lambdify(X, formula, [GUARDED, "mpmath"]), {}
    for point in points:
        with suppress(OverflowError, ZeroDivisionError):
            with mpmath.workdps(200):
                rough = function(mpmath.mpmathify(point))
            with mpmath.workdps(400):
                value = mpmath.mpmathify(function(mpmath.mpmathify(point)))
                if abs(value - rough) < abs(value) * 1e-120:
                    assert isinstance(value, mpmath.mpf), "what has an enclosure is real"
                    values[point] = arb(value) * arb(1, 1e-120)
    return values


@settings(max_examples=150)
@given(formulas, st.integers(1, 90), st.sampled_from([10, 100, 10_000]))
def test_balls_and_taylor_bounds_contain_the_values(formula, start, fineness):
    low = Fraction(start, 101)
    points = [low + Fraction(k, 6 * fineness) for k in range(7)]
    with working_precision(128):
        try:
            ball = enclose(formula, to_ball(low).union(to_ball(points[-1])))
            bound = lower_bound(partial(enclose, formula), low, points[-1])
        except Undecided:
            reject()
    with working_precision(600):
        for value in values_at(formula, points).values():
            assert ball.overlaps(value)
            assert not value < bound


def assert_germ_contains_values(formula, h, germ, interval):
    points = [h, h * 9 / 10, h / 3, h / 20, h / 1000, h / 10**9, h / 10**30]
    scale = X**germ.scale.power * (-sympy.log(X)) ** germ.scale.log_power
    with working_precision(600):
        for point, value in values_at(formula, points).items():
            factor = (value - enclose(germ.constant)) / enclose(scale, to_ball(point))
            for inner, outer in ((factor, germ.factor), (value, interval)):
                assert not inner < outer.low
                assert not inner > outer.high


@settings(max_examples=300)
@given(formulas, st.sampled_from([4, 16, 200]))
def test_germs_contain_the_values_at_the_open_end(formula, inverse_h):
    with working_precision(128):
        try:
            end = OpenEnd(Fraction(1, inverse_h))
            germ = end.germ(formula)
            interval = end.values(germ)
        except Undecided:
            reject()
    assert_germ_contains_values(formula, Fraction(1, inverse_h), germ, interval)


@pytest.mark.parametrize(
    ("text", "limit"),
    [
        ("x^(1/10)*log(x)^4", "0"),  # Peaks at e^−40, far inside (0, 1/4].
        ("x^x", "1"),
        ("(2 + x)^(3 - x)", "8"),
        ("1/log(x) + 2", "2"),
        ("log(x*log(x)^2)", "-oo"),
        ("log(1 - (1 - x)^2)", "-oo"),
        ("x^5*exp(1/x)", "oo"),
        ("exp(-1/x)/x^3", "0"),
        ("x*sin(1/x)", "0"),
        ("atan(-1/x)", "-pi/2"),
        ("asin(1 - x)", "pi/2"),
        ("tanh(1/x)", "1"),
        ("x*cosh(2*log(x))", "oo"),
        ("exp(1/x)/x - 3*exp(1/x)", "oo"),
        ("x^3/x^pi", "oo"),
    ],
)
def test_limits(text, limit):
    formula = parse_formula(text)
    found, germ, h = limit_at_zero(formula)
    assert found == sympy.sympify(limit)
    with working_precision(128):
        interval = OpenEnd(h).values(germ)
    assert_germ_contains_values(formula, h, germ, interval)


@pytest.mark.parametrize("text", ["sin(1/x)", "sin(log(x))/x", "log(x - 2)"])
def test_no_limit_is_claimed_where_there_is_none(text):
    with pytest.raises(Undecided):
        limit_at_zero(parse_formula(text))


def test_a_disguised_zero_has_no_sign():
    with pytest.raises(Undecided):
        sign_of(parse_formula("sin(1)^2 + cos(1)^2 - 1"))


def test_the_oracle_catches_a_wrong_germ():
    h = Fraction(1, 4)
    with working_precision(128):
        end = OpenEnd(h)
        germ = end.germ(X**2)
        interval = end.values(germ)
    with pytest.raises(AssertionError):
        assert_germ_contains_values(X**2 * sympy.log(1 / X), h, germ, interval)
