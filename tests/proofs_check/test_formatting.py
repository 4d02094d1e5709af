from fractions import Fraction

import pytest
from flint import arb

from precise_dynamics.base.numbers.exact import bound_text, exact_text
from proofs_check import Ball, check_assumptions

SPECS = [".3e", ".0e", "E", ".4f", ".0f", "f", ".3g", "g", ".1%", "+.2e", ">14.2e", "*<12,.1f"]


@pytest.mark.parametrize("text", ["0", "1", "-1/3", "12345678/7", "2e-7", "0.99999", "1/7e3"])
def test_a_ball_is_formatted_as_a_float_is(text):
    number = float(Ball(text).enclosure)
    assert [format(Ball(text), s) for s in SPECS] == [format(number, s) for s in SPECS]


def test_only_proved_digits_are_printed():
    wide = Ball(arb("0.25 +/- 0.003"))
    assert (f"{wide:.2f}", f"{wide:.3f}") == ("0.25", "0.25 ± 1e-2")
    assert " ± 1e-" in f"{Ball(2).sqrt():.100f}"
    assert f"{Ball(2).sqrt() ** 2 - 2:.3e}".startswith("0 ± 1e-")
    assert f"{Ball(2).sqrt() ** 2 - 2:.3f}" == "0.000"
    assert f"{Ball('1/3'):.100f}" == "0." + "3" * 100
    assert f"{Ball(-(10**12)).exp():.3e}" == "5.600e-434294481904"
    assert f"{wide}" == repr(wide)
    with pytest.raises(ValueError, match="invalid format"):
        format(wide, "d")


def test_a_constant_has_as_many_digits_as_are_asked_for():
    constants = check_assumptions("entropy").constants
    assert f"{constants.c1:.3e} {constants.L:.2f} {constants.L:>5}" == "4.983e-02 0.25   1/4"
    digits = Fraction(f"{constants.c1:.200f}")
    assert Fraction(f"{constants.c1:.400f}") != digits
    assert abs(Fraction(f"{constants.c1:.400f}") - digits) < Fraction(1, 10**200)


def test_the_size_of_a_huge_number_shows():
    assert exact_text(Fraction(25 * 10**99)) == "2.5e+100"
    assert exact_text(Fraction(10**20 + 1)) == str(10**20 + 1)
    assert bound_text(Fraction(10**200, 3), "down") == "3.333333e+199"
