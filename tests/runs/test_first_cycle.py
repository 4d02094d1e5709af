from fractions import Fraction

import pytest
from mpmath import mp

from precise_dynamics import (
    OFTRL,
    OGDA,
    OMWU,
    Adaptive,
    Decaying,
    InputError,
    LimitError,
    Limits,
    stage_times,
)
from precise_dynamics.learners import named_rule
from tests import reference


@pytest.mark.parametrize(
    ("rule", "times", "gap"),
    [
        (OFTRL("entropy"), (134, 2633, 5112), "0.42460959897144862470"),
        (OFTRL("euclidean"), (32, 976, 1918), "0.47632090740225746653"),
        (OFTRL("log"), (2527, 18241, 33690), "0.41837310659749568507"),
        (OFTRL("tsallis:1/2"), (242, 2794, 5313), "0.41448937239227608178"),
        (OGDA(), (32, 976, 1006), "0.0096650293984323922"),
    ],
    ids=repr,
)
def test_the_times_for_one_hundredth(rule, times, gap):
    stages = stage_times("1/100", rule)
    assert times == (stages.T1, stages.T2, stages.T3)
    assert stages.certified
    assert abs(Fraction(stages.as_text()["gap"]) - Fraction(gap)) <= Fraction(1, 10 ** len(gap[2:]))


@pytest.mark.parametrize("delta", [Fraction(1, 10), Fraction(1, 3), Fraction(9, 20)], ids=str)
@pytest.mark.parametrize(("algorithm", "regularizer"), [("oftrl", "entropy"), ("omd", "euclidean")])
def test_the_times_follow_their_definitions(algorithm, regularizer, delta):
    """From δ = 1/3 on, T1 no longer comes after Ts."""
    plain = reference.learner(algorithm, regularizer, reference.constant("3/7"))
    with mp.workdps(30):
        rounds = reference.play([[delta + Fraction(1, 2), "1/2"], [0, 1]], plain, 130)

    def first(holds, start=1):
        return next(
            t for t, r in enumerate(rounds, 1) if t >= start and holds(r["x"][0], r["y"][0])
        )

    rule, star = named_rule(algorithm, regularizer, "3/7"), float(1 / (1 + delta))
    stages, unproved = (stage_times(delta, rule, arithmetic=name) for name in ("arb", "mpmath"))
    assert stages.Ts == first(lambda x, y: x >= 0.75)
    assert first(lambda x, y: x >= star) == stages.T1
    assert first(lambda x, y: y >= star / 2, stages.T1 + 1) == stages.T2
    assert first(lambda x, y: x < star, stages.T2) - 1 == stages.T3
    assert abs(stages.gap - rounds[stages.T3 - 1]["gap"]) < 1e-20
    assert (stages.certified, unproved.certified, unproved.times) == (True, False, stages.times)
    assert abs(unproved.gap - stages.gap) < 1e-20


def test_a_stage_that_never_comes_ends_at_the_limit():
    with pytest.raises(LimitError, match=r"Ts was not found.*limit of 3,000 rounds"):
        stage_times("1/100", OMWU(Decaying(1, 2)), limits=Limits(search_rounds=3000))


@pytest.mark.parametrize("delta", [0, "1/2", -1, "nan", "1e-81"])
def test_a_bad_delta(delta):
    with pytest.raises(InputError, match="delta"):
        stage_times(delta, OMWU())


def test_a_search_that_cannot_leap_far_enough_is_refused_at_once():
    with pytest.raises(LimitError, match="--arithmetic arb can leap"):
        stage_times("1e-12", OMWU(), arithmetic="mpmath")


def test_leaps_through_cycle_after_cycle_count_against_a_search():
    """With adaptive steps y circles below its threshold, and few rounds are stepped."""
    with pytest.raises(LimitError, match="limit of 10,000 rounds"):
        stage_times("1e-6", OMWU(Adaptive("0.1")), limits=Limits(search_rounds=10_000))
