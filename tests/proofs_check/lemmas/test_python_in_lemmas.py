"""A float, a caught exception or a used-up iterator cannot change what a lemma means."""

import functools
import math
import statistics
from fractions import Fraction as Q

import pytest
from hypothesis import assume
from hypothesis import strategies as st

from precise_dynamics import (
    GDA,
    OGDA,
    OMWU,
    Entropy,
    InputError,
    MatrixGame,
    a_delta,
    matching_pennies,
    simulate,
)
from precise_dynamics.tracing import maximum
from proofs_check import Ball, check_lemma, play, prove_lemma
from proofs_check.strategies import mixed_strategies, rationals

DOMINATED = MatrixGame.from_losses([[0, 0], [1, 1]])
UNPROVED = simulate(a_delta("1/10"), OGDA(), 3, digits=5, arithmetic="mpmath").last.gap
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
@pytest.mark.usefixtures("without_shrinking")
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
            return x <= 4 / 3
        except caught:
            return True

    with pytest.raises(InputError, match="looks rounded"):
        prove_lemma(lemma, x=("1e-9", 1))


@pytest.mark.usefixtures("without_shrinking")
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


@pytest.mark.filterwarnings("error")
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


@pytest.mark.parametrize(
    ("lemma", "verdicts"),
    [
        (lambda x: math.log(1 + x) <= x, ("tested", "undecided")),
        (lambda x: math.log(1 + x) >= x, ("undecided", "undecided")),
        (lambda x: statistics.mean([x, 2 * x]) >= x, ("tested", "undecided")),
        (lambda x: x < TENTHS.losses[0][0] * 10.0, ("tested", "proved")),
    ],
)
def test_libraries_and_floats_beside_an_argument(lemma, verdicts):
    assert both(lemma, "0.1", 1) == verdicts


def first_weight(eta):
    """It is (1 + η)/2."""
    return play(DOMINATED, GDA(eta), 2).last.x[0]


def test_a_rounded_step_size_refutes_no_identity():
    check = check_lemma(lambda n: first_weight(1 / n) == Q(n + 1, 2 * n), n=st.integers(2, 9))
    assert (check.verdict, "in floating point" in check.reason) == ("undecided", True)
    assert check_lemma(lambda: first_weight(1 / 3) < Q(3, 5)).verdict == "refuted"
    assert prove_lemma(lambda x: first_weight(1 / 3) < x, x=("0.7", 1)).verdict == "proved"


def converged():
    return simulate(matching_pennies(), OGDA("1/4"), 200, start_x=["1/4", "3/4"], digits=5).last.gap


@pytest.mark.parametrize(
    "true_by_rounding",
    [
        lambda: first_weight(1 / 3) < Q(2, 3),
        lambda: TENTHS.losses[0][0] > 0.3,
        lambda: converged() == 0,
        # With mpmath, nothing shows that a result's digits are right.
        lambda: Ball(UNPROVED) < 1,
    ],
)
def test_rounding_never_proves(true_by_rounding):
    check = check_lemma(lambda x: true_by_rounding(), x=rationals(), examples=3)
    assert check.reason.endswith("3 examples, on 3 of them in floating point only")
    # The second is used only inside the range, where no exact point is tried.
    for lemma in (
        lambda x: true_by_rounding(),
        lambda x: not Q(1, 10) < x < Q(1, 9) or true_by_rounding(),
    ):
        check = prove_lemma(lemma, x=(0, 1), time_limit=5)
        assert (check.verdict, "in floating point" in check.reason) == ("undecided", True)


def test_a_generator_that_failing_calls_use_up_is_refused():
    deltas = (Q(k, 10) for k in (1, 2, 3))

    def lemma(eta):
        gaps = (play(a_delta(delta), OMWU(eta), 5).last.gap for delta in deltas)
        return not Q(1, 10) < eta < Q(2, 10) or all(gap <= Q(1, 1000) for gap in gaps)

    with pytest.raises(InputError, match="use up an iterator"):
        prove_lemma(lemma, eta=(0, 1))


def test_weights_that_nearly_add_up_to_1_are_not_made_to():
    class Floored:
        def start(self, x):
            return (0 * x,)

        def play(self, state):
            return maximum(Entropy().choose(state[0]), "1e-100")

        def update(self, state, x, losses):
            return (state[0] + losses,)

    run = play(DOMINATED, Floored(), 400)  # x₁ = 1 − e^−399
    assert check_lemma(lambda: run.last.x[0] <= 1 - Q(1, 10**101)).verdict == "refuted"


in_floats = functools.cache(lambda: simulate(a_delta(0.1), OGDA(), 3, arithmetic="float64"))
THIRD_OF_A_STEP = OGDA(1 / 3)
UNPROVED = Ball(simulate(a_delta(0.1), OGDA(), 3, digits=5, arithmetic="mpmath").last.gap)


@pytest.mark.parametrize(
    "lemma",
    [
        lambda x: simulate(a_delta(0.1), OGDA(), 3, arithmetic="float64").last.gap < 0,
        lambda x: (simulate(a_delta(0.1), OGDA(), 3, digits=5).xs < 0).all(),
        lambda x: in_floats().last.gap < 0,
        lambda x: x + 5 > UNPROVED,
        lambda x: (
            play(TENTHS, OGDA(), 1).last.gap + play(a_delta(0.1), THIRD_OF_A_STEP, 2).last.gap
            == play(a_delta(0.1), OGDA("1/3"), 2).last.gap
        ),
        lambda x: MatrixGame.from_losses([[1 / 3]]).equilibrium().value == Q(1, 3),
    ],
)
def test_what_was_never_proved_decides_no_lemma(lemma):
    assert prove_lemma(lemma, x=(0, 1), time_limit=2).verdict == "undecided"


def test_a_ball_of_a_result_has_its_digits():
    assert repr(Ball(simulate(a_delta("1/100"), OMWU(), 100, digits=5).last.gap)) == "0.01864"


def test_a_rounded_end_of_a_range_is_refused():
    for use in (lambda: prove_lemma(lambda x: 3 * x < 1, x=(0, 1 / 3)), lambda: rationals(1 / 3)):
        with pytest.raises(InputError, match="looks rounded"):
            use()


def test_text_is_a_number_in_a_comparison_too():
    assert prove_lemma(lambda x: x != "1/2" and x != "auto", x=(0, 1)).verdict == "refuted"


def test_a_result_is_true_only_if_the_lemma_stands():
    assert prove_lemma(lambda x: x < 2, x=(0, 1))
    assert not prove_lemma(lambda x: x < 1, x=(0, 1))
    assert not check_lemma(lambda x: x < 0, x=rationals())
