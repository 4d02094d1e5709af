import random

import pytest
import sympy
from hypothesis import given, settings

from precise_dynamics.base.errors import InputError, LimitError, Undecided
from precise_dynamics.regularizers.formula.algebra import X, at
from precise_dynamics.regularizers.formula.parser import (
    formula_text,
    parse_expression,
    parse_formula,
)
from tests.regularizers.formula.strategies import formulas

HALF = sympy.S.Half


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("x*log(x) + x^2", X * sympy.log(X) + X**2),
        ("-x**2", -(X**2)),
        ("0.1*x + 1e-3 + .5", X / 10 + sympy.Rational(501, 1000)),
        ("x^-0.5", X**-HALF),
        ("2^3^2*x", 512 * X),
        ("1/2/x - -x", 1 / (2 * X) + X),
        ("x**x", X**X),
        ("e^x + E*pi*ln(x)", sympy.exp(X) + sympy.E * sympy.pi * sympy.log(X)),
        ("\t−x² · π\n", -sympy.pi * X**2),
        ("x²³ + x⁻¹", X**23 + 1 / X),
        ("x/x + sqrt(x)^2 + 1/exp(-1/x)", 1 + X + sympy.exp(1 / X)),
        ("x*sqrt((3 - pi)^2)", X * (sympy.pi - 3)),
        ("-x^0.123456789", -(X ** sympy.Rational(123456789, 10**9))),
    ],
)
def test_reads_formulas(text, expected):
    assert parse_formula(text) == expected


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (" ", "is empty"),
        ("x +", "ends too early"),
        ("(x", "closing bracket"),
        ("x)", "unexpected"),
        ("2x", "products with"),
        ("x*y", "unknown variable 'y'"),
        ("abs(x)", "unknown function 'abs'"),
        ("log x", "needs brackets"),
        ("log(x, 2)", "unexpected ','"),
        ("x.real", "unexpected '.'"),
        ("x/0", "divides by zero"),
        ("x*log(0)", "not finite"),
        ("x*sqrt(-1)", "not real"),
        ("x + asin(2)", "not real"),
        ("x*(-8)^(1/3)", "not real"),
        ("x^2 + sqrt(x - 2)^2", "x - 2 is not positive"),
        ("x^2 + log(x - 1/2) - log(x - 1/2)", "is not positive"),
        ("x^2 + 0*log(x - 1e-30)", "is not positive"),
        ("x^2 + sin(asin(x + 5))", "outside"),
        ("x^2 + (x - 1/2)/(x - 1/2)", "pole at x = 1/2"),
        ("x^2*sqrt((acos(1 - 1e-200) - 1e-101)^2)", "misjudges"),
        ("x*sqrt((log(1 + 1e-200) - 1e-201)^2*x^2)", "misjudges"),
        ("x^2*asin(sin(2e100*acos(1 - 1e-200)))", "misjudges"),
        ("9**9**9", "exponent that is too large"),
        ("(x^1000)^1000", "exponent that is too large"),
        ("exp(10^100*log(9))", "exponent that is too large"),
        ("(9^999)^999", "too large"),
        ("12^0.9876543211*x", "too large"),
        ("exp(exp(exp(10)))", "too large"),
        ("1e99999*x", "too large"),
        ("1e9999999999", "exponent beyond the limit"),
        pytest.param("(" * 2000 + "x" + ")" * 2000, "nested too deeply", id="brackets"),
        pytest.param("sin(" * 50 + "x" + ")" * 50, "nested too deeply", id="functions"),
        pytest.param("x^" * 2000 + "x", "nested too deeply", id="tower"),
        pytest.param("x+" * 6000 + "x", "characters", id="long"),
    ],
)
def test_errors_name_the_cause(text, cause):
    with pytest.raises(InputError, match=cause):
        parse_formula(text)


def test_a_substitution_does_not_take_a_sign_from_floats():
    positive = parse_formula("sqrt((acos(1 - 1e-200*x) - 1e-101)^2)")
    with pytest.raises(Undecided, match="misjudges"):
        at(positive, HALF)


def test_runs_no_code(tmp_path):
    target = tmp_path / "written"
    with pytest.raises(InputError):
        parse_formula(f"open({str(target)!r}, 'w')")
    assert not target.exists()


def test_sympy_expressions_become_exact_and_use_our_symbol():
    x = sympy.Symbol("x", positive=True)
    assert parse_formula(0.1 * x**1.5) == X ** (3 * HALF) / 10


@pytest.mark.parametrize(
    ("expression", "cause"),
    [
        (X * sympy.Symbol("y"), "unknown variable 'y'"),
        (X * sympy.Symbol("E"), "unknown variable 'E'"),
        (sympy.Abs(X), "unknown function 'Abs'"),
        (sympy.I * X, "not real"),
        (X**10**6, "too large"),
        (len, "text or a sympy expression"),
    ],
)
def test_sympy_expressions_are_validated(expression, cause):
    with pytest.raises(InputError, match=cause):
        parse_formula(expression)


def test_other_variables_and_functions():
    L, F = sympy.Symbol("L"), sympy.Function("F")
    assert parse_expression("F(1/(20*L))", {"L": L}, {"F": F}).expression == F(1 / (20 * L))
    with pytest.raises(InputError, match="c2 'x' has the unknown variable"):
        parse_expression("x", {"L": L}, label="c2")


@settings(max_examples=100)
@given(formulas)
def test_printed_text_parses_back(formula):
    assert parse_formula(formula_text(formula)) == formula


def test_printer_keeps_a_product_that_sympy_would_multiply_out():
    formula = parse_formula("x/2/(x + 1)")
    assert parse_formula(str(formula)) != formula
    assert parse_formula(formula_text(formula)) == formula


def test_fuzz_gives_a_formula_or_an_input_error():
    generator = random.Random(0)
    values = ["x", "x", "0", "2", "0.5", "999", "1e300", "pi", "e", "(x-1)", "log(x)", "tan(2)"]
    joints = ["+", "-", "*", "/", "^", "**", "^-", "*exp(", "+sqrt(", "/asin(", "*("]
    noise = [*"().,'_\\\0é٣½ ", "y", "lambda", "1e", ""]
    accepted = 0
    for _ in range(1000):
        parts = [generator.choice(kind) for kind in (values, joints) * generator.randint(1, 5)][:-1]
        if generator.random() < 0.4:
            parts[generator.randrange(len(parts))] = generator.choice(noise)
        text = "".join(parts)
        try:
            formula = parse_formula(text + ")" * (text.count("(") - text.count(")")))
        except (InputError, LimitError):
            continue
        accepted += 1
        assert formula.free_symbols <= {X}
        assert parse_formula(formula_text(formula)) == formula
    assert 200 < accepted < 870
