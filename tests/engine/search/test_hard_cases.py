"""Trajectories that other implementations get wrong, and extreme inputs."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from flint import ctx
from mpmath import mp

from precise_dynamics import (
    OFTRL,
    OGDA,
    OMWU,
    PredictiveRegretMatchingPlus,
    RegretMatching,
    RegretMatchingPlus,
    a_delta,
    simulate,
)
from tests import reference
from tests.engine.search.cases import CHAOTIC, KINKED, PAIR, WIDE, assert_digits, numbers_of, run_on

ROCK_PAPER_SCISSORS = [[0, 1, -1], [-1, 0, 1], [1, -1, 0]]


def plain_omwu(eta):
    return reference.learner("oftrl", "entropy", reference.constant(eta))


def test_omwu_is_still_far_from_equilibrium_in_round_20000():
    run = run_on(PAIR, OMWU(), 20_000, 40)
    assert run.certified
    assert run.last.as_text()["gap"].startswith("0.43082746316923118225791510788")
    assert 1e-30 < run.at(2633).x[1] < 3e-30


def test_floats_mean_their_decimals():
    text = simulate(a_delta(0.01), OMWU(eta=0.1), 2).last.as_text()["x"][0]
    assert text.startswith("0.49975000002083333125000021")
    assert len(text) == 1002


def test_a_tiny_probability_has_all_its_digits():
    last = run_on([[20000, 0], [0, 0]], OMWU(), 2, 1000).last
    text = last.as_text()["x"][0]
    assert text.startswith("2.57653587296")
    assert text.endswith("e-869")
    with mp.workdps(1030):
        assert_digits(last, reference.play([[20000, 0], [0, 0]], plain_omwu("1/10"), 2)[-1])


def test_the_precision_rises_in_chaos():
    run = run_on(CHAOTIC, OMWU(3), 3000, 30)
    assert run.orbit.guard > 320 * 3.32
    truth = run_on(CHAOTIC, OMWU(3), 3000, 450, arithmetic="mpmath")
    for t in (3000, 1234):
        assert_digits(run.at(t), numbers_of(truth.at(t)))
    unproved = run_on(CHAOTIC, OMWU(3), 3000, 200, arithmetic="mpmath")
    assert abs(unproved.last.gap - run.last.gap) > 1e-10


def test_a_run_that_stays_on_a_kink_is_certified():
    run = run_on(KINKED, OGDA(), 20_000, 310)
    assert run.certified
    assert run.last.as_text()["gap"].startswith("3.448756")
    assert run.last.as_text()["gap"].endswith("e-302")
    with mp.workdps(340):
        plain = reference.learner("oomd", "euclidean", reference.constant("1/10"))
        assert_digits(run.at(60), reference.play(KINKED, plain, 60)[-1])


@pytest.mark.parametrize("arithmetic", ["arb", "mpmath"])
def test_the_callers_precision_plays_no_part(arithmetic):
    def result():
        run = run_on(WIDE, OFTRL("log"), 20, 60, arithmetic=arithmetic)
        return run.last, run.at(7).as_text()

    usual, bits = result(), ctx.prec
    with mp.workdps(5):
        assert result() == usual
        assert (mp.dps, ctx.prec) == (5, bits)


@pytest.mark.parametrize(
    ("losses", "rule", "steps"),
    [
        (PAIR, OMWU(), 300),
        (WIDE, OGDA(), 50),
        (WIDE, OFTRL("log"), 10),
        (PAIR, OFTRL("tsallis:1/2"), 50),
        (WIDE, OFTRL("tsallis:1/3"), 5),
        (WIDE, PredictiveRegretMatchingPlus(), 50),
    ],
    ids=repr,
)
def test_mpmath_agrees_with_arb_to_1000_digits(losses, rule, steps):
    proved = run_on(losses, rule, steps, 1010).last
    assert_digits(run_on(losses, rule, steps, 1000, arithmetic="mpmath").last, numbers_of(proved))


@pytest.mark.parametrize("digits", [1, 2, 4000])
def test_few_and_many_digits(digits):
    with mp.workdps(digits + 30):
        expected = reference.play(WIDE, plain_omwu(2), 5)[-1]
    assert_digits(run_on(WIDE, OMWU(2), 5, digits).last, expected)


@pytest.mark.parametrize("eta", ["1e300", lambda t: "1e1000"], ids=["constant", "schedule"])
def test_a_huge_step_is_not_taken_for_a_tie(eta):
    with mp.workdps(1100):
        expected = reference.play(PAIR, plain_omwu(eta(1) if callable(eta) else eta), 2)[-1]
        found = run_on(PAIR, OMWU(eta), 2).last
        assert abs(found.x[0] / expected["x"][0] - 1) < 1e-20


@pytest.mark.parametrize("power", [-400, 400])
def test_losses_beyond_float64_scale_against_the_step(power):
    scaled = [[f"1e{power}", 0], [0, f"2e{power}"]]
    found = run_on(scaled, OMWU(f"1e{-power}"), 400).last.as_text()
    assert found["x"] == run_on(CHAOTIC, OMWU(1), 400).last.as_text()["x"]


@pytest.mark.parametrize("rule", [RegretMatching(), RegretMatchingPlus()], ids=repr)
def test_regrets_that_are_exactly_zero_are_decided(rule):
    """No ball can show that thirds cancel."""
    last = run_on(ROCK_PAPER_SCISSORS, rule, 200, 5).last.as_text()
    assert (last["x"], last["gap"]) == (["0.33333"] * 3, "0")


def test_exact_rounds_may_hold_numbers_beyond_float64():
    huge = [[entry * 10**400 for entry in line] for line in ROCK_PAPER_SCISSORS]
    found, small = (
        run_on(losses, RegretMatching(), 5, start_x=[1, 0, 0], measures=["regret"]).last.as_text()
        for losses in (huge, ROCK_PAPER_SCISSORS)
    )
    assert (found["x"], found["y"]) == (small["x"], small["y"])


def test_a_game_with_nothing_to_choose():
    last = run_on([[0]], OMWU(), 10, 1, measures=["average"]).last
    assert last.as_text() == {"t": 10, "x": ["1"], "y": ["1"], "gap": "0", "average": "0"}


def test_threads_at_different_precisions_do_not_disturb_each_other():
    jobs = [(digits, name) for digits in (5, 300) for name in ("arb", "mpmath")]
    barrier = threading.Barrier(len(jobs))

    def result(job, wait=True):
        if wait:
            barrier.wait(30)
        run = run_on(WIDE, OMWU(1), 300, job[0], arithmetic=job[1])
        return run.last, run.at(150)

    with ThreadPoolExecutor(len(jobs)) as pool:
        assert list(pool.map(result, jobs)) == [result(job, wait=False) for job in jobs]
