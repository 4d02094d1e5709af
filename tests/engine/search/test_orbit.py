"""Replays, searches, limits and bad input."""

import itertools
import re
import time

import pytest

from precise_dynamics import (
    OFTRL,
    OGDA,
    OMWU,
    Adaptive,
    Decaying,
    InputError,
    LimitError,
    Limits,
    Tsallis,
    simulate,
    stage_times,
)
from precise_dynamics.engine.programs.values import Watch
from precise_dynamics.engine.search.driver import Search
from precise_dynamics.learners import named_rule
from precise_dynamics.runs.game_orbit import GameOrbit
from precise_dynamics.tracing import sqrt, where
from tests.engine.search.cases import (
    CHAOTIC,
    PAIR,
    WIDE,
    assert_digits,
    numbers_of,
    run_on,
    setup_on,
)


def test_rounds_may_be_asked_for_in_any_order():
    run = run_on(WIDE, OMWU("1/2"), 1500, measures=["best", "regret"])
    truth = run_on(WIDE, OMWU("1/2"), 1500, 60, measures=["best", "regret"], arithmetic="mpmath")
    for t in (1499, 1, 700, 701, 699, 17, 1500):
        assert_digits(run.at(t), numbers_of(truth.at(t)))


@pytest.mark.parametrize("front", [1, 20, 100])
def test_a_search_tests_every_round_wherever_the_front_stands(front):
    xs = run_on(CHAOTIC, OMWU(1), 60).xs[:, 0]
    for start, stop in [(1, 60), (5, 5), (7, 20), (20, 21), (21, 60), (9, 8)]:
        orbit = GameOrbit(setup_on(CHAOTIC, OMWU(1)), 20, 60)
        orbit.iterate(front)
        for bound in (0.3, 0.45, 0.01):
            first = next((t for t in range(start, stop + 1) if xs[t - 1] <= bound), None)
            assert orbit.first_round(Watch(bound - orbit.round.x[0]), start, stop) == first


def test_an_exact_tie_meets_a_watch_unless_it_is_strict():
    orbit = GameOrbit(setup_on([[0], [1]], OGDA("1/5")), 20, 10)
    at_round_3 = orbit.round.x[0] - "4/5"
    assert orbit.first_round(Watch(at_round_3), 1, 10) == 3
    assert orbit.first_round(Watch(at_round_3, strict=True), 1, 10) == 4


def test_an_interrupted_orbit_goes_on_rightly():
    def interrupt(*_):
        raise KeyboardInterrupt

    orbit = GameOrbit(setup_on(PAIR, OMWU()), 20, 100)
    with pytest.raises(KeyboardInterrupt):
        orbit.evaluate(orbit.dynamics.shown, 50, interrupt)
    assert orbit.iterate(100) == run_on(PAIR, OMWU(), 100).last


def test_the_ceiling_says_how_far_the_proof_got():
    limits = Limits(extra_digits=100)
    with pytest.raises(LimitError, match="100 extra digits") as caught:
        run_on(CHAOTIC, OMWU(3), 30_000, limits=limits)
    reached = int(re.search(r"as far as round ([\d,]+)", str(caught.value))[1].replace(",", ""))
    assert 100 < reached < 1000
    assert run_on(CHAOTIC, OMWU(3), reached, limits=limits).certified


def test_a_tie_that_rationals_cannot_settle_ends_quickly():
    with pytest.raises(LimitError, match=r"round 2 .* exact tie"):
        run_on(PAIR, OMWU(lambda t: where(sqrt(t) * sqrt(t) - t, 1, 2)), 50)


def test_a_rule_that_is_undefined_names_the_round():
    with pytest.raises(LimitError, match=r"round 100 .* may be undefined"):
        run_on(PAIR, OMWU(lambda t: sqrt(99.5 - t) / 100), 200)
    with pytest.raises(InputError, match="undefined in round 3: division by zero"):
        run_on(PAIR, OMWU(lambda t: 1 / (3 - t)), 9, arithmetic="mpmath")


def test_a_run_that_cannot_finish_stops_early():
    with pytest.raises(LimitError, match=r"would take about .* steps would fit"):
        run_on(WIDE, OMWU(), 10**15, 30, arithmetic="mpmath", limits=Limits(seconds=9))


def test_fewer_digits_are_advised_only_where_they_help():
    limits = Limits(seconds=600)
    with pytest.raises(LimitError, match="--digits 20 would fit"):
        run_on(WIDE, OMWU(), 10**5, 100_000, limits=limits)
    with pytest.raises(LimitError) as chaos:
        run_on(CHAOTIC, OMWU(3), 10**5, 100_000, limits=limits)
    assert "--digits" not in str(chaos.value)


def test_one_time_limit_covers_all_the_searches_of_a_request(monkeypatch):
    clock = itertools.count()
    monkeypatch.setattr(time, "thread_time", lambda: next(clock) / 10)
    with pytest.raises(LimitError, match="limit of 3 seconds"):
        stage_times("0.01", OMWU(Decaying("0.1", 2)), limits=Limits(seconds=3))
    assert next(clock) < 50


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"steps": 0}, "steps must be a whole number"),
        ({"steps": 2.5}, "steps must be a whole number"),
        ({"steps": "1e101"}, "steps must be a whole number"),
        ({"digits": 0}, "digits must be a whole number"),
        ({"digits": 10**7}, "digits must be a whole number"),
        ({"arithmetic": "decimal"}, "unknown arithmetic 'decimal'"),
        ({"measures": ["worst"]}, "unknown measure 'worst'"),
        ({"rule": OMWU}, "is not a rule"),
        ({"rule_y": "ogda"}, "'ogda' is not a rule"),
        ({"start_x": [1, 0]}, "no zero"),
        ({"start_x": [1, 1]}, "start_x"),
        ({"start_y": ["1/2", "1/2"]}, "start_y"),
        ({"rule": OFTRL("x**2/2 + (x-1/2)**3")}, "three or more actions"),
    ],
)
def test_bad_options(options, message):
    with pytest.raises(InputError, match=message):
        run_on(WIDE, **{"rule": OMWU(), "steps": 3, **options})


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: OMWU(0), "eta must be positive"),
        (lambda: OMWU(float("nan")), "not a finite number"),
        (lambda: OMWU("1e999999999"), "exponent beyond"),
        (lambda: Limits(seconds=-1), "seconds must be positive"),
        (lambda: OMWU("1 - sqrt(2)"), "eta must be positive"),
        (lambda: Adaptive(-1), "epsilon must be positive"),
        (lambda: Decaying(1, 101), "at most 100"),
        (lambda: Tsallis(1), "between 0 and 1"),
        (lambda: OFTRL("tsallis"), "needs its β"),
        (lambda: OFTRL("entropie"), "unknown regularizer"),
        (lambda: named_rule("hedge"), "unknown algorithm"),
        (lambda: named_rule("omwu", "log"), "use the algorithm oftrl"),
        (lambda: named_rule("rm", eta=1), "no step size"),
        (lambda: named_rule(eta=1, adaptive=1), "one kind only"),
        (lambda: simulate(PAIR, OMWU(), 3), "must be a MatrixGame"),
        (lambda: run_on(PAIR, OMWU(), 3).at(4), "from 1 to 3"),
    ],
)
def test_bad_arguments(build, message):
    with pytest.raises(InputError, match=message):
        build()


def test_a_run_that_has_used_up_its_time_promises_no_further_steps(monkeypatch):
    clock = itertools.count()
    monkeypatch.setattr(time, "thread_time", lambda: next(clock) / 10)
    with pytest.raises(LimitError, match=r"at round ([\d,]+): .* about \1 steps would fit"):
        run_on(WIDE, OMWU(), 10**6, 30, arithmetic="mpmath", limits=Limits(seconds=1))


@pytest.mark.parametrize(
    "ask", [lambda run: run.at(7), lambda run: run.mean("gap")], ids=["at", "mean"]
)
def test_a_search_that_stops_in_the_wrong_round_certifies_nothing(monkeypatch, ask):
    run, walk_to = run_on(PAIR, OMWU(), 20), Search.walk_to
    monkeypatch.setattr(Search, "walk_to", lambda search, t: walk_to(search, t - 1))
    with pytest.raises(AssertionError, match="were asked for"):
        ask(run)
