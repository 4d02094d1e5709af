"""The Lyapunov exponent, on runs whose exponent is known."""

import math

import numpy as np
import pytest

from precise_dynamics import (
    GDA,
    MWU,
    OMWU,
    Decaying,
    Extragradient,
    InputError,
    MatrixGame,
    MirrorProx,
    congestion_game,
    jordan_game,
    matching_pennies,
    rock_paper_scissors,
    simulate,
)
from precise_dynamics.tracing import exp, stack

OFF_CENTRE = {"starts": [["2/5", "3/10", "3/10"], ["3/10", "1/5", "1/2"]], "digits": 10}


class Logistic:
    """Ignores the game, and iterates p ← 4p(1 − p), whose exponent is log 2."""

    def start(self, strategy):
        return (strategy[0],)

    def play(self, state):
        return stack([state[0], 1 - state[0]])

    def update(self, state, strategy, losses):
        return (4 * state[0] * (1 - state[0]),)


class Hedge:
    """MWU without the built-in softmax, so that the slopes go through `min`."""

    def start(self, strategy):
        return (0 * strategy,)

    def play(self, state):
        weights = exp(state[0].min() - state[0])
        return weights / weights.sum()

    def update(self, state, strategy, losses):
        return (state[0] + losses,)


@pytest.mark.parametrize("arithmetic", ["arb", "float64"])
def test_the_logistic_map(arithmetic):
    run = simulate(
        matching_pennies(), Logistic(), 2000, digits=5, arithmetic=arithmetic, start_x=[0.3, 0.7]
    )
    assert run.lyapunov_exponent() == pytest.approx(math.log(2), abs=0.005)


def test_it_follows_the_proved_path():
    """Both players have the weight x. A change that treats them alike is multiplied by
    1 − 3ηx(1 − x) in each round, and one that parts them by 1 + 3ηx(1 − x), which is more."""
    run = simulate(congestion_game(1, 2), MWU(12), 600, digits=5)
    x = run.xs[:-1, 0]
    expected = np.log(1 + 36 * x * (1 - x)).mean()
    assert run.lyapunov_exponent() == pytest.approx(expected, abs=0.005)


@pytest.mark.parametrize(
    ("rule", "multiplier"),
    [
        (MirrorProx("entropy", 1), lambda s: 1 + s + s * s),
        (OMWU("1/2"), lambda s: max(np.roots([1, -1 - s, s / 2]), key=abs)),
        (Extragradient("1/3"), lambda s: 1 + s + s * s),
    ],
)
def test_a_run_that_converges_has_the_rate_of_its_linearization(rule, multiplier):
    """At the centre, one step of size 1 on the scores has the eigenvalues s = ±i/√3."""
    run = simulate(rock_paper_scissors(), rule, 600, **OFF_CENTRE)
    expected = math.log(abs(multiplier(1j / math.sqrt(3))))
    assert expected < 0
    assert run.lyapunov_exponent(start=100) == pytest.approx(expected, abs=0.005)


def test_a_run_that_rests_on_an_unstable_equilibrium():
    run = simulate(rock_paper_scissors(), Hedge(), 500, digits=5)
    assert run.lyapunov_exponent() == pytest.approx(math.log(4 / 3) / 2, abs=0.005)
    # For Jordan's pennies the eigenvalues of a step are η/2 times the cube roots of −1.
    run = simulate(jordan_game(), MWU(1), 500, digits=5, arithmetic="mpmath")
    assert run.lyapunov_exponent() == pytest.approx(math.log(7 / 4) / 2, abs=0.005)


def test_a_counter_of_rounds_is_no_direction():
    run = simulate(
        rock_paper_scissors(), MirrorProx("entropy", Decaying(1, "1/100")), 300, **OFF_CENTRE
    )
    assert run.lyapunov_exponent() < -0.05


def test_a_run_that_forgets_everything():
    run = simulate(MatrixGame.from_losses([[1, 2], [3, 4]]), GDA(), 100, digits=5)
    assert run.lyapunov_exponent() == -math.inf


def test_scores_that_no_loss_moves_keep_a_change_as_it_is():
    run = simulate(MatrixGame.from_losses([[0, 0], [0, 0]]), OMWU(), 1000, digits=5)
    assert run.lyapunov_exponent() == pytest.approx(0, abs=0.005)


def test_the_command_marks_it_as_an_estimate_and_shows_the_run_even_without_it(dynamics):
    command = ["run", "--game", "jordan", "--algorithm", "mwu", "--eta", 1, "--lyapunov"]
    found = dynamics(*command, "--steps", 500, "--digits", 5, "--json").json
    assert float(found["lyapunov_estimate"]) == pytest.approx(math.log(7 / 4) / 2, abs=0.005)
    assert "an estimate, not proved" in dynamics(*command, "--steps", 9).out
    short = dynamics(*command, "--steps", 1, "--json")
    assert (short.status, short.json["t"]) == (2, 1)


def test_what_cannot_be_estimated_says_why():
    run = simulate(MatrixGame.from_losses([["1e400", 0], [0, 1]]), MWU(), 3, digits=5)
    with pytest.raises(InputError, match="beyond float64's range"):
        run.lyapunov_exponent()
    with pytest.raises(InputError, match="at least two rounds"):
        run.lyapunov_exponent(start=3)
