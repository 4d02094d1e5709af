"""A number shows only its proved digits, wherever it comes from and however it is printed."""

import copy
import operator
import pickle
import re
from decimal import Decimal
from fractions import Fraction

import mpmath
import pytest
from flint import arb
from hypothesis import given, settings
from hypothesis import strategies as st

from precise_dynamics import (
    OGDA,
    OMWU,
    MatrixGame,
    a_delta,
    load_run,
    save_run,
    simulate,
    stage_times,
    sweep,
)
from precise_dynamics.base.numbers.balls import to_ball, working_precision
from precise_dynamics.base.numbers.digits import Accuracy, from_text, to_digits, to_text

SPECS = ["", ".0f", ".3f", ".12f", "f", ".0e", ".2e", ".11e", ".1g", ".4g", ".14g", ".3", ".9%"]
_TEXT = re.compile(r"(?P<below>< )?(?P<value>[-+.e\d]+)(?P<percent>%?)(?: ± (?P<error>\S+))?")

truths = st.builds(
    lambda whole, nudge, power: (whole + nudge) * Fraction(10) ** power,
    st.integers(-(10**9), 10**9) | st.sampled_from([0, 5, 95, 999_995, 999_999, 10**6]),
    st.fractions(-1, 1, max_denominator=1000),
    st.integers(-24, 0),
)


def assert_right(text, truth):
    """Every digit is right to one unit in the last, and a bound holds."""
    if text == "0 ± inf":
        return
    parts = _TEXT.fullmatch(text)
    shown = Decimal(parts["value"] + "e-2" * len(parts["percent"]))
    unit = Fraction(parts["error"] or Fraction(10) ** shown.as_tuple().exponent)
    assert abs(truth) < shown if parts["below"] else abs(Fraction(shown) - truth) <= unit, text


def result(truth, digits, significant=False):
    with working_precision(300):
        return to_digits(to_ball(truth), Accuracy(digits, significant, truth >= 0))


def assert_all_right(number, truth):
    for text in (str(number), repr(number), *(format(number, spec) for spec in SPECS)):
        assert_right(text, truth)


@settings(max_examples=300)
@given(truths, st.integers(1, 14), st.booleans())
def test_every_format_is_right_and_print_agrees_with_the_files(truth, digits, significant):
    significant &= 0 < truth <= 1
    number = result(truth, digits, significant)
    text = to_text(number)
    for each in (number, from_text(text, Accuracy(digits))):
        assert_all_right(each, truth)
        assert each.text(40) == text or (text == "0" and f" 1e-{digits}" in str(each))


@given(truths, truths, st.integers(1, 20), st.sampled_from(["add", "sub", "mul", "truediv"]))
def test_arithmetic_carries_the_error_and_keeps_mpmaths_value(first, second, digits, name):
    function, a, b = getattr(operator, name), result(first, digits), result(second, 8)
    for left, right in ((a, b), (first, b), (a, second)):
        if name != "truediv" or (right and second):
            found = function(left, right)
            assert found == function(*map(mpmath.mp.convert, (left, right)))
            assert_all_right(found, function(first, second))
    assert_all_right(abs(-a) ** 2 - 1, first**2 - 1)


@pytest.mark.parametrize("thousandths", [9, 96, 449, 465, 499, 501, 949, 960, 996, 9960])
def test_a_number_near_its_last_place_is_rounded_only_once(thousandths):
    truth = Fraction(-thousandths, 10**4)
    number = result(truth, 1)
    assert_all_right(number, truth)
    expected = f"{float(truth):.1f}" if thousandths > 500 else "0 ± 1e-1"
    assert {number.text(most) for most in (2, 3, 15)} == {expected}
    assert (number.text(1) == "0 ± 1e-1") == (thousandths < 500)


@pytest.mark.parametrize("number", [0.5, 0.125, -0.375, 2.5, 1234567.0625, 2.0**-30, 0.99999])
def test_within_its_digits_a_number_is_formatted_as_a_float_is(number):
    specs = [".0f", ".2f", "+.1e", "E", "g", ".3g", "#.6g", ",.1f", "_.2f", "012.3f", "*^14.2e"]
    specs += ["=+10.2f", " .3f", ".1%", "<9.2G", "z.2f"]
    digits = result(Fraction(number), 80)
    assert [format(digits, spec) for spec in specs] == [format(number, spec) for spec in specs]


@pytest.fixture(scope="module")
def run():
    return simulate(a_delta("1/100"), OMWU(), 100, digits=5, measures=["best", "regret"])


def test_a_gap_shows_five_places_and_no_more(run):
    gap = run.last.gap  # The truth is 0.018636958726.
    assert (str(gap), repr([gap]), f"{gap:>8}") == ("0.01864", "[0.01864]", " 0.01864")
    assert (f"{gap:.3f}", f"{gap:.5f}", f"{gap:.12f}") == ("0.019", "0.01864", "0.01864 ± 1e-5")
    assert repr(run.last.x) == "(0.96115, 0.038849)"
    assert run.to_pandas(every=100).to_string().split()[-4] == "0.01864"


def test_a_result_is_compared_exactly_with_a_fraction_or_a_decimal(run):
    gap, third, tiny = run.last.gap, result(Fraction(1, 3), 50), Fraction(1, 10**40)
    assert Fraction(1, 2) > gap >= Decimal("0.01")
    assert Fraction(1, 3) - tiny < third <= Fraction(1, 3) + tiny
    assert third != Fraction(1, 3)
    assert {run.at(1).x[0], Fraction(1, 2), 0.5} == {Decimal("0.5")}
    assert sorted([1, gap, Fraction(1, 100)]) == [Fraction(1, 100), gap, 1]
    assert type(gap)("0.5") + 1 == 1.5


def test_copies_and_files_show_the_same(run, tmp_path):
    def shown(now):
        return repr(now), f"{now.gap:.9f} {now.x[1]:.9f} {now.measures['regret_y']:.9f}"

    save_run(run, tmp_path / "run.json")
    copies = load_run(tmp_path / "run.json"), pickle.loads(pickle.dumps(run))
    for now in (*(each.last for each in copies), copy.deepcopy(run.last)):
        assert shown(now) == shown(run.last)
    assert str(pickle.loads(pickle.dumps(100 * run.last.gap))) == "1.864"
    (row,) = sweep("run", delta="1/100", steps=100, digits=5, jobs=1)
    assert (repr(row["x"]), f"{row['gap']:.9f}") == ("[0.96115, 0.038849]", "0.01864 ± 1e-5")


def test_answers_and_stage_times_show_their_digits(run):
    assert re.fullmatch(r"0\.\d{5}", str(run.mean("gap")))
    assert str(run.least("gap").value) == str(run.last.measures["best"])
    assert f"{stage_times('0.01', OGDA(), digits=5).gap:.9f}" == "0.00967 ± 1e-5"


def test_a_number_below_its_digits_is_a_bound():
    game = MatrixGame.from_losses([["32e-44", 0], [0, 0]])
    run = simulate(game, OMWU(), 1, digits=5, measures=[{"minus": "-gap"}])
    (row,) = sweep("run", game=game, steps=1, digits=5, jobs=1)
    for gap in (run.last.gap, run.least("gap").value, run.mean("gap"), row["gap"]):
        assert {str(gap), repr(gap), f"{gap:.2e}", f"{gap:g}", f"{gap:.12f}"} == {"< 1e-5"}
        assert f"{gap:.5f}" == "0.00000"
    assert "gap=< 1e-5, minus=0 ± 1e-5" in repr(run.last)
    assert "&lt; 1e-5" in run._repr_html_()
    assert "gap & $< 10^{-5}$ \\\\\nminus & $0 \\pm 10^{-5}$" in run.to_latex()
    assert run.last.as_text()["gap"] == "0"
    assert str(sweep("stages", delta="1e-30", algorithm="ogda", jobs=1)[0]["gap"]) == "< 1e-20"


def test_mpmaths_precision_limits_print_and_arithmetic():
    third = result(Fraction(1, 3), 50)
    assert (str(third), f"{third:.50f}") == ("0." + "3" * 15, "0." + "3" * 50)
    assert f"{1 - third:.30f}" == "0.6666666666666666 ± 1e-16"
    with mpmath.workdps(60):
        assert (str(third), str(1 - third)) == ("0." + "3" * 50, "0." + "6" * 49 + "7")
    assert type(third * mpmath.sqrt(2)) is type(mpmath.mpf(1) - third) is mpmath.mpf
    assert str(1 / (result(Fraction(1, 10**6), 5))) == "0 ± inf"


def test_a_probability_keeps_its_digits_however_near_0_or_1():
    with working_precision(100):
        tiny = to_digits(arb(-(10**30)).exp(), Accuracy(3, True))
    assert re.fullmatch(r"\d\.\d\de-434294481903251827651128918917", str(tiny))
    assert (f"{tiny:.2e}", f"{tiny:.4f}") == (str(tiny), "0.0000")
    assert f"{tiny:.5e}" == f"{tiny} ± 1e-434294481903251827651128918919"
    assert str(tiny / tiny).startswith("1.0")
    assert f"{result(1 - Fraction(1, 10**30), 5, True):.5f}" == "1.00000"
