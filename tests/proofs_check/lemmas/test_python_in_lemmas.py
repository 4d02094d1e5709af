"""A float, a caught exception or a used-up iterator cannot change what a lemma means."""

import functools
import math
from fractions import Fraction as Q

import pytest
from hypothesis import assume
from hypothesis import strategies as st

from precise_dynamics import OGDA, InputError, MatrixGame, a_delta, matching_pennies, simulate
from proofs_check import Ball, check_lemma, play, prove_lemma
from proofs_check.strategies import mixed_strategies, rationals

TENTHS = MatrixGame.from_losses([["3/10"]])


def both(lemma, low, high):
    sampled = check_lemma(lemma, x=rationals(low, high), examples=10)
    return sampled.verdict, prove_lemma(lemma, x=(low, high), time_limit=5).verdict


@pytest.mark.parametrize(
    ("lemma", "high", "verdicts"),
    [
        (lambda x: x <= 0.3, "0.3", ("tested", "undecided")),
        (lambda x: 0.5 * x <= x / 2, 1, ("tested", "undecided")),
        (lambda x: x * 0.1 + x * 0.2 == x * 0.3, 1, ("tested", "undecided")),
        (lambda x: x <= 0.3, 1, ("refuted", "refuted")),
        (lambda x: 0.5 * x < 0.6, 1, ("tested", "proved")),
        (lambda x: x >= 0.5 or x < Q(3, 5), 1, ("tested", "proved")),
        (lambda x: x < math.inf, 1, ("tested", "proved")),
        (
            lambda x: play(a_delta(0.25), OGDA(0.5 * x + 0.1), 2).last.gap < 1,
            1,
            ("tested", "proved"),
        ),
    ],
)
def test_a_float_is_its_decimal_and_may_be_rounded(lemma, high, verdicts):
    assert both(lemma, 0, high) == verdicts


def test_a_float_at_the_end_of_a_range_is_named():
    check = prove_lemma(lambda x: x < 0.1, x=(0, "0.1"))
    assert (check.verdict, "the float 0.1" in check.reason) == ("undecided", True)
    assert check_lemma(lambda x: x < 0.1, x=st.just(Q(1, 10))).verdict == "undecided"


@pytest.mark.parametrize(
    "true_lemma",
    [
        lambda x: math.sqrt(x) ** 2 == float(x),
        lambda x: TENTHS.losses[0][0] <= 0.3,
        lambda x: TENTHS.equilibrium().value * 3.0 == Q(9, 10),
        lambda x: simulate(a_delta(0.1), OGDA(x), 7, digits=5).last.gap / 10**40 + 1 > 1,
    ],
)
def test_rounding_never_refutes(true_lemma):
    check = check_lemma(true_lemma, x=st.just(Q(2)))
    assert (check.verdict, "in floating point" in check.reason) == ("undecided", True)


def test_floats_that_cannot_matter_leave_a_refutation():
    assert check_lemma(lambda x: TENTHS.equilibrium().value <= 0.25, x=st.none()).witness


def test_what_holds_in_floats_says_so():
    check = check_lemma(lambda x: math.sqrt(x) <= 2, x=rationals(), examples=5)
    assert (check.verdict, "floating point only" in check.reason) == ("tested", True)


def test_fractions_inside_an_argument_know_of_floats_too():
    check = check_lemma(lambda x: 0.1 * x[0] + 0.1 * x[1] == 0.1, x=mixed_strategies(), examples=9)
    assert check.verdict == "tested"


@pytest.mark.parametrize("caught", [(), ValueError])
def test_a_long_float_is_refused(caught):
    def lemma(x):
        try:
            return math.log(1 + x) <= x
        except caught:
            return True

    with pytest.raises(InputError, match="looks rounded"):
        prove_lemma(lemma, x=("1e-9", 1))


def test_a_caught_request_for_more_digits_still_counts():
    def guarded(x):
        run = play(matching_pennies(), OGDA("1/4"), 800, start_x=["3/4", "1/4"])
        try:
            return run.at(800).gap / run.at(799).gap <= x
        except ArithmeticError:
            return True

    assert both(guarded, "0.01", "0.1") == ("refuted", "refuted")


@pytest.mark.parametrize(
    "uses",
    [
        lambda x, bounds: all(x <= bound for bound in bounds),
        lambda x, bounds: x + sum(bounds) < Q(3, 2),
        lambda x, bounds: x < Q(1, 4) or all(Ball(x) <= 2 * bound for bound in bounds),
    ],
)
def test_an_iterator_that_a_call_uses_up_is_refused(uses):
    for check, x in ((prove_lemma, (0, 1)), (check_lemma, rationals(0, "1/2"))):
        with pytest.raises(InputError, match="use up an iterator"):
            check(lambda x, bounds=iter([Q(3, 4)]): uses(x, bounds), x=x)  # noqa: B008


def test_runs_may_be_cached():
    run = functools.cache(lambda x: play(a_delta(x), OGDA(), 3))
    assert check_lemma(lambda x: run(x).last.gap < 1, x=rationals("0.1", "0.2")).verdict == "tested"


def test_assumptions_must_be_met_somewhere():
    with pytest.raises(InputError, match="meets the assumptions"):
        prove_lemma(lambda x: assume(x > 5) and False, x=(0, 1))
    never = prove_lemma(lambda x: assume(x * x > x), x=(0, 1), time_limit=0.2)
    assert (never.verdict, "No point was found" in never.reason) == ("undecided", True)
    narrow = prove_lemma(lambda x: assume(Q(30, 100) < x < Q(31, 100)) and x < 1, x=(0, 1))
    assert narrow.verdict == "proved"


def test_the_printed_range_is_the_proved_one():
    assert "[1, 1.414213562373]" in prove_lemma(lambda x: x * x < 2, x=(1, "1.414213562373")).reason


def test_a_result_of_simulate_counts_with_its_own_error():
    rough = simulate(a_delta("1/100"), OGDA(), 100, digits=5).last.gap
    exact = play(a_delta("1/100"), OGDA(), 100).last.gap
    for lemma in (lambda x: exact <= rough, lambda x: exact >= rough):
        assert check_lemma(lemma, x=st.none()).verdict == "undecided"
