"""Verdicts where numbers are equal, or nearly so."""

import math
import operator
from fractions import Fraction
from functools import cache, partial

import mpmath
import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from precise_dynamics import OGDA, OMWU, InputError, LimitError, MatrixGame, a_delta
from precise_dynamics.base.numbers.balls import to_ball, working_precision
from precise_dynamics.games import named_game
from proofs_check import Ball, check_lemma, play, weight
from proofs_check.lemmas.judging import Truth, judge

TRUE = (Truth.HOLDS, Truth.HOLDS_IF_EQUAL)
OPPOSITES = [(operator.le, operator.gt), (operator.ge, operator.lt), (operator.eq, operator.ne)]


def two():
    return Ball(2).sqrt() ** 2


@pytest.mark.parametrize(
    ("lemma", "verdict"),
    [
        (lambda run, t: run.at(t + 1).x[0] <= run.at(t).x[0], "refuted"),
        (lambda run, t: run.at(t + 1).x[0] > run.at(t).x[0], "tested"),
        (lambda run, t: run.at(t).x[0] == 1, "refuted"),
        (lambda run, t: run.at(t).x[0] < 1, "tested"),
        (lambda run, t: sum(run.at(t).x) == 1, "tested"),
    ],
)
@pytest.mark.parametrize("delta", ["1/1000", "1e-9"])
@pytest.mark.usefixtures("without_shrinking")
def test_a_probability_near_1_is_told_from_1(lemma, verdict, delta):
    last = 1000 if delta == "1/1000" else 4000  # There 1 − x is 1e-87, and here about 1e-360.
    run = play(a_delta(delta), OMWU(0.5), last + 1)
    check = check_lemma(partial(lemma, run), t=st.integers(last - 100, last), examples=3)
    assert check.verdict == verdict, check.reason


def test_a_gap_that_changes_too_little_to_see_is_not_called_constant():
    run = play(a_delta("1e-9"), OMWU(8), 2001)
    assert check_lemma(lambda: run.at(2001).gap == run.at(2000).gap).verdict != "tested"


def test_a_converged_run_is_not_taken_to_have_arrived():
    run = play(MatrixGame.from_losses([[1, -1], [-1, 2]]), OGDA("1/5"), 15_000)
    assert check_lemma(lambda: run.at(8000).gap == 0).verdict == "refuted"
    assert check_lemma(lambda: run.at(8000).gap > 0).verdict == "tested"
    assert check_lemma(lambda: run.last.gap == 0).verdict == "undecided"


def test_a_run_that_starts_at_an_equilibrium_stays_there():
    run = play(named_game("rps"), OMWU("1/3"), 1500)
    assert check_lemma(lambda: run.last.gap == 0).verdict == "tested"


def test_games_that_differ_far_behind_the_point_are_told_apart():
    one, other = (play(a_delta(delta), OMWU(1), 9) for delta in ("1e-700", "2e-700"))
    assert check_lemma(lambda: one.last.gap == other.last.gap).verdict == "refuted"


@pytest.mark.parametrize("relation", [operator.gt, operator.le])
def test_a_cached_guess_is_not_taken_as_proved(relation):
    lemma = cache(lambda: relation(two() + Fraction(1, 10**100), 2))
    with pytest.raises(InputError, match="remove the cache"):
        check_lemma(lemma)


def test_numpy_may_give_the_answer():
    assert check_lemma(lambda: np.all(np.array([two(), two()]) > 1)).verdict == "tested"


# Each builds a number from a type of ball, so that Arb itself can check it with far more digits.
small = st.sampled_from([1, 50, 200, 900, 1500, 6000])
LEAVES = st.one_of(
    st.integers(0, 2).map(lambda n: lambda real: real(n)),
    st.just(lambda real: real(2).sqrt() * real(2).sqrt()),
    st.just(lambda real: real(2).log().exp()),
    small.map(lambda n: lambda real: real(-n).exp()),
    small.map(lambda n: lambda real: 1 / (1 + real(-n).exp())),
    small.map(lambda n: lambda real: real(1 + Fraction(1, 2**n))),
)


def combined(parts):
    operations = st.sampled_from([operator.add, operator.sub, operator.mul])
    return st.builds(lambda f, a, b: lambda real: f(a(real), b(real)), operations, parts, parts)


NUMBERS = st.recursive(LEAVES, combined, max_leaves=3)


@settings(max_examples=200)
@given(NUMBERS, NUMBERS, NUMBERS, st.sampled_from(OPPOSITES))
def test_a_statement_and_its_negation_never_both_hold(a, b, shared, relations):
    def sides(real):
        return a(real) + shared(real), shared(real) + b(real)

    relation, opposite = relations
    truth = judge(lambda: relation(*sides(Ball))).truth
    for negation in (
        lambda: not relation(*sides(Ball)),
        lambda: opposite(*sides(Ball)),
        lambda: opposite(a(Ball) - b(Ball), 0),
    ):
        assert not (truth in TRUE and judge(negation).truth in TRUE)
    with working_precision(30_000):
        left, right = sides(lambda n: to_ball(Fraction(n)))
    assert not (truth in TRUE and opposite(left, right))
    assert not (truth is Truth.FAILS and relation(left, right))


@pytest.mark.parametrize("relation", [operator.lt, operator.gt, operator.ne])
def test_a_strict_comparison_of_numbers_that_seem_equal_is_undecided(relation):
    check = check_lemma(lambda: relation(two(), 2))
    assert check.verdict == "undecided"
    assert "agree to 300 digits" in check.reason
    assert "300 digits only" in check_lemma(lambda: not relation(two(), 2)).reason


@pytest.mark.parametrize(
    ("lemma", "named"),
    [
        (lambda: weight("entropy", -50) >= 1 - math.exp(-50), "1.0"),
        (lambda: weight("entropy", -50) < 1 - math.exp(-50), "1.0"),
        (lambda: weight("euclidean", -50) > 1 - math.exp(-50), "1.0"),
        (lambda: weight("entropy", -50) >= 1 - mpmath.exp(-50), "1.0"),
        (lambda: weight("entropy", -20) >= 1 - np.exp(np.float32(-20)), "1.0"),
        (lambda: weight("entropy", 800) <= math.exp(-800), "0.0"),
        (lambda: 3 * (weight("entropy", -50) - (1 - math.exp(-50))) >= 0, "1.0"),
        (
            lambda: weight("log", 1 + math.exp(-50)) < weight("log", 1 + Ball(-51).exp()),
            "1.0",
        ),
    ],
)
def test_a_floats_rounding_decides_nothing(lemma, named):
    check = check_lemma(lemma)
    assert check.verdict == "undecided"
    assert f"the float {named}" in check.reason


def test_floats_serve_where_their_rounding_does_not_matter():
    assert check_lemma(lambda: weight("entropy", -50) >= 1 - Ball(-50).exp()).verdict == "tested"
    assert check_lemma(lambda: weight("entropy", 50.0) < 1e-20).verdict == "tested"
    assert check_lemma(lambda: weight("entropy", 0.1) * 0.5 > 0.25).verdict == "refuted"
    assert "the float 0.5" in check_lemma(lambda: weight("entropy", 0) == 0.5).reason


@pytest.mark.parametrize("rest", [lambda n: True, lambda n: n < 12345, lambda n: two() == 2])
@pytest.mark.parametrize("before", [lambda: True, lambda: two() == 2])
def test_an_exception_that_comes_only_once_is_raised(before, rest):
    calls = []

    def lemma(n):
        before()
        calls.append(n)
        assert len(calls) != 14, "only once"
        return rest(n)

    with pytest.raises(AssertionError, match="only once") as raised:
        check_lemma(lemma, n=st.integers(0, 10**6), examples=1000)
    assert f"n = {calls[13]}" in raised.value.__notes__[0]


def test_an_exception_comes_with_its_simplest_example():
    with pytest.raises(ZeroDivisionError) as raised:
        check_lemma(lambda n: 1 // (n < 100) == 1, n=st.integers(0, 10**6))
    assert raised.value.__notes__ == ["The lemma raised this at n = 100."]


def test_a_wrong_guess_at_a_tie_raises_nothing():
    def lemma():
        assert two() < 2 + Fraction(1, 10**100)
        return assume(two() > 2 - Fraction(1, 10**200))

    assert check_lemma(lemma).reason == "it holds on 1 example"


def test_a_limit_is_named():
    def lemma():
        raise LimitError("too many rounds")

    check = check_lemma(lemma)
    assert (check.verdict, check.reason.endswith("too many rounds")) == ("undecided", True)
