from decimal import Decimal
from fractions import Fraction as F

import flint
import mpmath
import numpy as np
import pytest
import sympy

from precise_dynamics.base.errors import InputError
from precise_dynamics.base.numbers import exact
from precise_dynamics.base.numbers.exact import (
    bound_text,
    fraction_text,
    to_count,
    to_fraction,
    to_positive,
)


@pytest.mark.parametrize(
    "value",
    [
        *("-0.1", " -1 / 10 ", "−.1", "-1E-1", "-0.5/5", -0.1, Decimal("-0.1"), F(-1, 10)),
        *(np.float32(-0.1), np.float64(-0.1), sympy.Rational(-1, 10), sympy.Float("-0.1")),
        *(flint.fmpq(-1, 10), F(np.int64(-1), np.int64(10))),
    ],
)
def test_spellings_of_one_number(value):
    number = to_fraction(value)
    assert number == F(-1, 10)
    assert type(number.numerator) is type(number.denominator) is int


def test_mpmath_numbers_keep_every_bit():
    with mpmath.workprec(300):
        value = -1 - mpmath.mpf(2) ** -200
    assert to_fraction(value) == -1 - F(1, 2**200)


@pytest.mark.parametrize(
    "value",
    [
        *("", "nan", "1/0", "1/2/3", "1,5", "1_0", "1e999999999", float("inf"), Decimal("NaN")),
        *(True, None, 1j, [1], sympy.pi, sympy.oo, mpmath.pi, mpmath.nan, mpmath.mpf("1e9999999")),
        pytest.param("1" * 200_001, id="long"),
    ],
)
def test_what_is_no_rational_is_refused_by_name(value):
    with pytest.raises(InputError, match=r"^eta .{10,140}$"):
        to_fraction(value, "eta")


def test_text_has_no_limit_of_4300_digits():
    number = F(-(7**6000), 10**5000)
    assert to_fraction(fraction_text(number)) == number


def test_ranges():
    assert to_count("1e6", "steps", 10**6) == 10**6
    for value in (0, "1.5", 10**6 + 1):
        with pytest.raises(InputError, match="from 1 to 1,000,000"):
            to_count(value, "steps", 10**6)
    with pytest.raises(InputError, match="positive"):
        to_positive(0, "eta")


def test_short_forms():
    assert exact.count_text(10**40) == "1e+40"
    assert exact.abbreviate("0123456789", 6) == "012…89"
    assert exact.short_fraction(F(10**50, 7)) == "10000000000000…0000000/7"


def test_a_bound_is_exact_or_rounded_to_its_side():
    texts = ["0", "1/3", "1/20", "-1e-9", "1665279.99", "123456789012.5", "1e200/3"]
    assert [bound_text(to_fraction(text), "down") for text in texts] == [
        *("0", "1/3", "0.05", "-1e-9", "1,665,279", "123,456,789,012", "3.333333e+199")
    ]
    assert bound_text(to_fraction("-1e9/3000000001"), "up") == "-0.3333333"
