from decimal import Decimal
from fractions import Fraction

import pytest
from flint import arb, fmpq
from hypothesis import given
from hypothesis import strategies as st
from mpmath import libmp, mp

from precise_dynamics.base.errors import Undecided
from precise_dynamics.base.numbers.balls import binary_exponent, is_at_least, working_precision
from precise_dynamics.base.numbers.digits import Accuracy, Digits, target_bits, to_digits, to_text
from tests.engine.search.cases import to_fraction

mantissas = st.integers(-(2**90), 2**90).filter(bool)
exponents = st.integers(-300, 30)


def exact(mpf):
    return Fraction(*map(int, libmp.to_rational(mpf._mpf_)))


def decimal_text(number, digits, significant):
    return to_text(Digits.of(number._mpf_, Accuracy(digits, significant)))


def mpf_of(mantissa, exponent):
    return mp.make_mpf(libmp.from_man_exp(mantissa, exponent))


@given(mantissas, st.integers(-45, 5), st.integers(1, 10), st.integers(-60, 60), st.booleans())
def test_a_rounded_ball_is_near_its_points_or_refused(mantissa, size, digits, step, significant):
    exponent, bits = size - mantissa.bit_length(), target_bits(digits)
    radius = 2.0 ** (step / 20 - bits + size * significant)
    ball = arb(arb((mantissa, exponent)), radius)
    ends = [to_fraction(ball.mid()) + side * to_fraction(ball.rad()) for side in (-1, 1)]
    allowed = Fraction(2) ** -bits * (min(map(abs, ends)) if significant else 1)
    try:
        rounded = exact(to_digits(ball, Accuracy(digits, significant)))
    except Undecided:
        assert radius > allowed / 8
    else:
        assert radius <= allowed
        assert all(abs(rounded - end) <= 2 * allowed for end in ends)


def test_a_number_just_above_the_tolerance_is_not_rounded_to_zero():
    tolerance = 2.0 ** -target_bits(4)
    assert to_digits(arb(1.9 * tolerance, 0.9 * tolerance), Accuracy(4)) > 0


@pytest.mark.parametrize("significant", [False, True])
def test_what_is_not_finite_has_no_digits(significant):
    assert to_digits(arb.pos_inf(), Accuracy(1, significant)) == mp.inf
    for ball in (arb.nan(), arb(0, arb.pos_inf())):
        with pytest.raises(Undecided):
            to_digits(ball, Accuracy(1, significant))


def test_a_rational_keeps_its_places_after_the_point():
    found = to_digits(fmpq(10**50, 3), Accuracy(30))
    assert abs(exact(found) - Fraction(10**50, 3)) <= Fraction(2) ** (1 - target_bits(30))


@given(mantissas, exponents | st.integers(-9000, -4000), st.integers(1, 40), st.booleans())
def test_text_is_rounded_to_its_last_digit(mantissa, exponent, digits, significant):
    number = mpf_of(mantissa, exponent)
    text = Decimal(decimal_text(number, digits, significant=significant))
    last = text.as_tuple().exponent if text else -digits
    assert len(text.as_tuple().digits) == digits if significant else last == -digits
    assert abs(Fraction(text) - exact(number)) <= Fraction(51, 100) * Fraction(10) ** last


def test_one_digit_has_no_bare_point():
    texts = [decimal_text(mp.mpf(v), 1, significant=True) for v in (1, 0.96, 4e-44, 0.5)]
    assert texts == ["1", "1", "4e-44", "0.5"]


def test_a_very_long_exponent_is_written():
    mantissa, _, power = decimal_text(mpf_of(3, -(10**60)), 15, significant=True).partition("e")
    with mp.workdps(100):
        assert abs(mpf_of(3, -(10**60)) / mp.mpf(10) ** int(power) - mp.mpf(mantissa)) < 1e-14
    assert len(decimal_text(mpf_of(3, -(10**50_000)), 15, significant=True)) == 50_018


def test_a_comparison_never_guesses():
    assert is_at_least(arb(1), 1)
    assert not is_at_least(arb(0, 0.5), 1)
    for ball in (arb(1, 1e-30), arb.nan()):
        with pytest.raises(Undecided):
            is_at_least(ball, 1)


@given(mantissas, exponents)
def test_the_binary_exponent_is_an_upper_bound(mantissa, exponent):
    ball = arb((mantissa, exponent))
    with working_precision(30):
        bound = Fraction(2) ** binary_exponent(ball)
    assert bound / 4 <= abs(to_fraction(ball)) < bound
