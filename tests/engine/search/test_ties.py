"""Runs that rest on a kink or a vertex need no more precision than others."""

import pytest

from precise_dynamics import (
    GDA,
    MWU,
    OMWU,
    LimitError,
    Limits,
    RegretMatching,
    RegretMatchingPlus,
    random_game,
    save_certificate,
    simulate,
    verify,
)
from precise_dynamics.engine.checker.hints import Exact, Plain, Tied, Tracked
from precise_dynamics.learners import named_rule
from precise_dynamics.runs.game_orbit import GameOrbit
from precise_dynamics.tracing import maximum
from tests.engine.search.cases import (
    CHAOTIC,
    KINKED,
    assert_digits,
    numbers_of,
    run_on,
    setup_on,
    small_games,
)

ROCK_PAPER_SCISSORS = [[0, 1, -1], [-1, 0, 1], [1, -1, 0]]
SLIDING = [[-1, 0, 3, -2], [-1, -3, -1, 2], [1, -2, 1, 0]]


def stepped(losses, rule, rounds, **options):
    """Play with no leap, and require that the first precision was enough."""
    orbit = GameOrbit(setup_on(losses, rule, **options), 15, rounds, leaps=False)
    guard, last = orbit.guard, orbit.iterate(rounds)
    assert orbit.guard == guard, losses
    return orbit, last


def hints_of(orbit):
    return {type(hint) for hint in orbit.front.here.trail.hints()}


@pytest.mark.parametrize(
    ("losses", "name", "rounds"),
    [
        ([[1, 2, 3], [0, 5, 1], [-1, 2, 1]], "rm+", 1000),
        ([[1, 2, 3], [0, 5, 1], [-1, 2, 1]], "prm+", 1000),
        ([[1, 2, 3]], "rm+", 1000),
        ([[1, 2], [0, 1], [1, 1]], "rm", 1000),
        ([[-1, 2, 2], [1, -1, -1], [1, 1, 0]], "gda", 1500),
        ([[1, 3, 1], [-2, 0, 1], [-1, 3, 1]], "exrm+", 500),
        (SLIDING, "gda", 1000),
        (KINKED, "ogda", 1000),
    ],
    ids=str,
)
def test_a_tie_costs_no_digits(losses, name, rounds):
    last = stepped(losses, named_rule(name), rounds)[1]
    truth = run_on(losses, named_rule(name), rounds, 60, arithmetic="mpmath").last
    assert_digits(last, numbers_of(truth))


@pytest.mark.parametrize("name", ["rm", "rm+", "gda", "ogda"])
def test_small_games_cost_no_digits(name):
    for losses in small_games(32):
        stepped(losses, named_rule(name), 400)


def test_a_pure_equilibrium_is_played_in_rationals():
    assert hints_of(stepped([[1, 2, 3], [0, 5, 1], [-1, 2, 1]], RegretMatching(), 500)[0]) == {
        Exact
    }


def test_a_tie_with_an_irrational_rule_is_decided():
    last = stepped(ROCK_PAPER_SCISSORS, RegretMatching(), 500, rule_y=OMWU())[1].as_text()
    assert last["x"] == last["y"] == ["0.333333333333333"] * 3


def test_an_exact_but_unstable_equilibrium_is_kept():
    orbit = GameOrbit(setup_on(ROCK_PAPER_SCISSORS, MWU(30)), 15, 3000, leaps=False)
    assert orbit.iterate(3000).as_text()["x"] == ["0.333333333333333"] * 3
    assert orbit.guard < 1000


def test_an_own_rule_may_rest_on_a_kink():
    class Damped(RegretMatchingPlus):
        def update(self, state, strategy, losses):
            return state[0], maximum(state[1] + (strategy @ losses - losses) / 3, 0), 0

    stepped([[-2, 1], [-2, -3], [3, -2]], Damped(), 600)


def test_relations_are_given_up_where_there_is_no_tie():
    run = run_on(CHAOTIC, OMWU(3), 600)
    hints = run.orbit.front.here.trail.hints()
    assert sum(hint.rounds for hint in hints if isinstance(hint, Tied)) < 100


def test_a_run_on_a_kink_has_a_certificate_and_answers_questions(tmp_path):
    run = run_on(SLIDING, GDA(), 900, 15, measures=["average"])
    assert Tied in hints_of(run.orbit)
    save_certificate(run, tmp_path / "run.json")
    assert verify(tmp_path / "run.json").verdict == "proved"
    truth = run_on(SLIDING, GDA(), 900, 40, measures=["average"], arithmetic="mpmath")
    assert_digits(run.at(777), numbers_of(truth.at(777)))
    assert run.first("gap > 2.5", start=800) == truth.first("gap > 2.5", start=800)


def test_a_refusal_says_when_the_true_error_grows():
    with pytest.raises(LimitError, match="the true error outgrows"):
        run_on(CHAOTIC, OMWU(3), 30_000, limits=Limits(extra_digits=100))


def test_a_large_state_takes_more_bits_while_they_cost_less_than_jacobians():
    game = random_game(60, 3, seed=1)
    assert hints_of(simulate(game, OMWU(), 400, digits=15).orbit) == {Plain}
    limited = simulate(game, OMWU(), 400, digits=15, limits=Limits(extra_digits=40))
    assert Tracked in hints_of(limited.orbit)
