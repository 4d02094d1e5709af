"""A user's rule, written once, runs proved and in mpmath."""

import math

import pytest
from mpmath import mp

from precise_dynamics import MWU, Entropy, InputError
from precise_dynamics.tracing import differences, exp, maximum, stack
from tests import reference
from tests.engine.search.cases import CHAOTIC, PAIR, TALL, WIDE, assert_digits, numbers_of, run_on


class Hedge:
    """Multiplicative weights on losses that fade."""

    regularizer = "a note of the user's"

    def start(self, strategy):
        return (0,)

    def play(self, state):
        weights = exp(state[0].min() - state[0])
        return weights / weights.sum()

    def update(self, state, strategy, losses):
        return (0.99 * state[0] + maximum(losses, -1) / 2,)


class Sized(Hedge):
    def start(self, strategy):
        return (0 * strategy,)


def plain_hedge(x):
    total = [0] * len(x)
    while True:
        losses = yield x
        total = [99 * old / 100 + max(new, -1) / 2 for old, new in zip(total, losses, strict=True)]
        x = reference.normalised([mp.exp(-entry) for entry in total])


@pytest.mark.parametrize("arithmetic", ["arb", "mpmath"])
@pytest.mark.parametrize("alternate", [False, True])
@pytest.mark.parametrize("losses", [PAIR, TALL], ids=str)
def test_it_runs_as_written(losses, alternate, arithmetic):
    run = run_on(losses, Hedge(), 20, 40, arithmetic=arithmetic, alternate=alternate)
    assert run.label == "Hedge"
    with mp.workdps(70):
        assert_digits(run.last, reference.play(losses, plain_hedge, 20, alternate=alternate)[-1])


@pytest.mark.parametrize("start", [None, ["3/10", "7/10"]])
@pytest.mark.parametrize(
    "methods",
    [
        {"update": lambda _, state, x, losses: (state[0] + differences(losses), 0)},
        {"update": lambda _, state, x, losses: (state[0] + losses, 0)},
        {"update": lambda _, state, x, losses: (state[0], state[1] + losses)},
        {"update": lambda _, state, x, losses: (Entropy().scores_of(x) + losses, 0)},
    ],
)
def test_the_scores_of_two_actions_may_be_added_to_losses_or_to_their_difference(methods, start):
    shared = {
        "start": lambda _, strategy: (Entropy().scores_of(strategy), 0),
        "play": lambda _, state: Entropy().choose(state[0] + state[1]),
    }
    mine, built_in = (
        run_on(WIDE, rule, 5, start_x=start)
        for rule in (type("Mine", (), shared | methods)(), MWU(1))
    )
    assert mine.last.x == pytest.approx(built_in.last.x, abs=1e-19)


def test_its_derivative_keeps_a_long_run_cheap():
    run = run_on(CHAOTIC, Sized(), 1000)
    assert run.orbit.front.here.error is not None
    truth = run_on(CHAOTIC, Sized(), 1000, 80, arithmetic="mpmath")
    assert_digits(run.last, numbers_of(truth.last))


@pytest.mark.parametrize(
    ("methods", "message"),
    [
        ({"start": lambda _, strategy: strategy}, "Broken, start must return a tuple"),
        ({"update": lambda _, state, x, losses: losses}, "update must return a tuple"),
        ({"update": lambda _, state, x, losses: (losses, x)}, "update must return 1 values"),
        ({"update": lambda _, state, x, losses: (stack([1] * 5),)}, "vector of 2 into one of 5"),
        ({"update": lambda _, state, x, losses: (x + stack([1] * 5),)}, "different sizes"),
        ({"update": lambda _, state, x, losses: (losses / 0,)}, "divides by zero"),
        ({"update": lambda _, state, x, losses: (max(losses),)}, "cannot compare or convert"),
        ({"update": lambda _, state, x, losses: (math.exp(x[0]),)}, "cannot compare or convert"),
        ({"update": lambda _, state, x, losses: (None,)}, "must be a rational number"),
        ({"play": lambda _, state: [0.5, 0.5]}, "play must return a vector of 2"),
        ({"play": lambda _, state: exp(state[0])}, "not probabilities"),
    ],
)
def test_a_mistake_is_named(methods, message):
    with pytest.raises(InputError, match=message):
        run_on(WIDE, type("Broken", (Sized,), methods)(), 3)
