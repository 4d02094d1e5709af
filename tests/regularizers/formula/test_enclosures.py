"""Every kind of enclosure is held against mpmath, which shares no code with it."""

from fractions import Fraction
from functools import partial

import mpmath
import pytest
import sympy
from flint import arb
from hypothesis import given, reject, settings
from hypothesis import strategies as st

from precise_dynamics.errors import Undecided
from precise_dynamics.numbers.balls import to_ball, working_precision
from precise_dynamics.regularizers.formula import X, enclose, parse_formula
from precise_dynamics.regularizers.formula.bisection import limit_at_zero
from precise_dynamics.regularizers.formula.enclosure import lower_bound, sign_of
from precise_dynamics.regularizers.formula.open_end import OpenEnd
from tests.regularizers.formula.strategies import formulas


def values_at(formula, points):
    """Balls of relative radius 1e-120 around mpmath's values."""
    function = sympy.lambdify(X, formula, "mpmath")
    with mpmath.workdps(300):
        for point in points:
            value = mpmath.mpmathify(function(mpmath.mpf(point.numerator) / point.denominator))
            assert isinstance(value, mpmath.mpf), "what has an enclosure is real"
            yield arb(value) * arb(1, 1e-120) + arb(0, 1e-250)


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
        for value in values_at(formula, points):
            assert ball.overlaps(value)
            assert not value < bound


def assert_germ_contains_values(formula, h, germ, interval):
    points = [h, h * 9 / 10, h / 3, h / 20]
    # Towers of exponentials are beyond mpmath at tiny points.
    if sum(formula.count(f) for f in (sympy.exp, sympy.sinh, sympy.cosh)) <= 1:
        points += [h / 1000]
    if not formula.has(sympy.exp, sympy.sinh, sympy.cosh):
        points += [h / 10**9, h / 10**30]
    scale = X**germ.scale.power * (-sympy.log(X)) ** germ.scale.log_power
    with working_precision(600):
        for point, value in zip(points, values_at(formula, points), strict=True):
            factor = (value - enclose(germ.constant)) / enclose(scale, to_ball(point))
            assert not (factor < germ.factor.low or factor > germ.factor.high)
            assert not (value < interval.low or value > interval.high)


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
