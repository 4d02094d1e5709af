import pytest
import sympy

from precise_dynamics.base.errors import InputError, LimitError
from precise_dynamics.regularizers.formula.parser import parse_formula
from precise_dynamics.regularizers.formula.requirements import (
    end_slopes,
    require_convex,
    require_real,
)


@pytest.mark.parametrize(
    ("text", "slopes"),
    [
        ("x*log(x)", "-oo, 1"),
        ("x^2/2", "0, 1"),
        ("x^4", "0, 4"),
        ("cosh(x)", "0, sinh(1)"),
        ("x^x", "-oo, 1"),
        ("exp(1/x)", "-oo, -E"),
        ("-sqrt(1 - x^2)", "0, oo"),
        ("-log(sin(pi*x))", "-oo, oo"),
        ("tan(pi*x/2)", "pi/2, oo"),
        ("x*atanh(x)", "0, oo"),
        ("x^1.001", "0, 1001/1000"),
    ],
)
def test_convex_formulas_and_their_end_slopes(text, slopes):
    r = parse_formula(text)
    require_convex(r, 2)
    require_convex(r, 3)
    assert end_slopes(r) == sympy.sympify(slopes)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("x^2 + log(x - 2)", "x - 2 is not positive"),
        ("sqrt(x - 1e-30)", "is not positive"),
        ("log(1 - 1e-30 - x)", "is not positive"),
        ("sqrt((x - 1/3)^2)", "not positive at x = 1/3"),
        ("1/(x - 1/2)", "pole at x = 1/2"),
        ("1/(x^2 - 1/2)^2", "pole between"),
        ("tan(2*x)", "pole between"),
        ("asin(2*x)", "outside"),
    ],
)
def test_formulas_that_are_not_real_and_smooth(text, cause):
    with pytest.raises(InputError, match=cause):
        require_real(parse_formula(text))


@pytest.mark.parametrize(
    "text",
    ["-x^2", "x", "(x - 1/2)^4", "x^2 - 1e-20*x*log(x)", "x^2 + exp(-(1000*x - 300)^2)/1000"],
)
def test_formulas_that_are_not_convex(text):
    with pytest.raises(InputError, match="strictly convex"):
        require_convex(parse_formula(text), 2)


@pytest.mark.parametrize("text", ["x^2/2 + (x - 1/2)^3", "(x - 2/3)^4"])
def test_three_actions_ask_for_more_than_two(text):
    require_convex(parse_formula(text), 2)
    with pytest.raises(InputError, match="three or more"):
        require_convex(parse_formula(text), 3)


def test_a_double_root_at_an_irrational_point_is_undecided():
    with pytest.raises(LimitError, match=r"equality about .* from an end"):
        require_convex(parse_formula("(x - sqrt(2)/2)^4"), 3)


@pytest.mark.parametrize("text", ["1/(((x + 9)^999 + 1)^999 + 1)^999", "(x + 11)^1.9876543211"])
def test_exact_values_that_would_be_enormous_are_not_worked_out(text):
    with pytest.raises(LimitError):
        end_slopes(parse_formula(text))
