import itertools
from dataclasses import replace

import numpy as np
import pytest
import sympy

from precise_dynamics.base.errors import InputError
from precise_dynamics.performative import (
    OPGD,
    Adaptive,
    Ball,
    Box,
    Decay,
    DerivativeFree,
    Game,
    Linear,
    Loss,
    Normal,
    Oracle,
    Player,
    Repeated,
    Schedule,
    Simplex,
    Simulator,
    simulate,
)

x, y, z = sympy.symbols("x y z")
FIRST = Player(Box(0, 1), x**2 - z, Normal(x, 0.1), action=x, data=z)
SECOND = Player(Box(0, 1), y**2 - z, Normal(y, 0.1), action=y, data=z, name="shop")
SCHEDULE = Schedule(Decay(1), Decay(1), t0=5)
METHOD = OPGD(Linear(), SCHEDULE)


def second(**changes):
    return Game([FIRST, replace(SECOND, **changes)])


def after(calls, bad):
    """Return a function that gives 0 at first, and `bad` after some calls."""
    counter = itertools.count()
    return lambda *_: 0.0 if next(counter) < calls else bad


def zero(*_):
    return 0.0


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"action_set": Box(1, 0)}, "the action set is empty"),
        ({"action_set": Box([], [])}, "the action set is empty"),
        ({"action_set": Ball(0, -1)}, "the action set is empty"),
        ({"action_set": Simplex(0)}, "the action set is empty"),
        ({"action_set": Box([0, 0], [1])}, "2 lower bounds but 1 upper"),
        ({"action_set": Box(0, np.inf)}, "not a finite number"),
        ({"action_set": (0, 1)}, "must be a Box, Ball or Simplex"),
        ({"action_set": Simplex(2)}, "1 symbols, but its set has 2"),
        ({"loss": y * sympy.Symbol("w")}, "the loss uses w"),
        ({"loss": "y**2"}, "not a sympy expression"),
        ({"loss": sympy.I * y}, "not real"),
        ({"loss": zero}, "give a function as Loss"),
        ({"data": 1}, "needs the symbols of the data"),
        ({"data": y}, "the symbol y names 2 coordinates"),
        ({"response": Normal([x, y], 1)}, "has 2 entries, but must have 1"),
        ({"response": Normal(z, 1)}, "the mean response uses z"),
        ({"response": Normal(y, [1, 2])}, "2 deviations"),
        ({"response": Normal(y, -1)}, "deviation must be zero or more"),
        ({"response": y}, "must be a function, a Simulator or Normal"),
    ],
)
def test_a_bad_player_is_named(changes, message):
    with pytest.raises(InputError, match=rf"^player 2 \(shop\): .*{message}"):
        second(**changes)


@pytest.mark.parametrize(
    ("changes", "t", "message"),
    [
        ({"response": after(9, np.nan)}, 3, "the simulator's result is NaN"),
        ({"response": after(4, [1, 2])}, 2, r"has shape \(2,\), but must have shape \(1,\)"),
        ({"response": after(4, None)}, 2, "must be real numbers"),
        ({"response": after(4, 1j)}, 2, "must be real numbers"),
        ({"response": lambda x, rng: x[7]}, 1, "IndexError"),
        ({"response": Simulator(zero, vectorized=True)}, 1, r"must have shape \(1, 2\)"),
        ({"response": None}, 1, "there is no response"),
        ({"response": Normal(sympy.sqrt(y - 2), 1)}, 1, "the mean response at .* is NaN"),
        ({"loss": sympy.log(y - 2)}, 1, "the loss at .* is NaN"),
        ({"loss": sympy.Function("f")(y)}, 1, "NumPy cannot evaluate the loss"),
        ({"loss": Loss(after(6, np.nan), zero, zero)}, 4, "the loss's value is NaN"),
        ({"loss": Loss(None, zero, after(2, np.inf))}, 2, "data_gradient is infinite"),
        ({"loss": Loss(None, lambda x, z: x, zero)}, 1, r"action_gradient has shape \(2,\)"),
        ({"loss": Loss(zero)}, 1, "needs the loss's action_gradient"),
    ],
)
def test_a_bad_result_names_the_round_and_the_player(changes, t, message):
    with pytest.raises(InputError, match=rf"^round {t}: player 2 \(shop\): .*{message}"):
        simulate(second(**changes), METHOD, 10, seeds=2)


@pytest.mark.parametrize(
    ("method", "message"),
    [
        (OPGD(Linear(), Schedule(0.1, 1e6)), r"round \d+: player \d.*diverged, so lower nu"),
        (Adaptive(Schedule(0.1), 1), "needs a schedule with nu"),
        (Repeated(Schedule(lambda t: 3 - t)), "round 4: eta must be finite and zero or more"),
        (Repeated(0.1), "needs a Schedule"),
        (Oracle(SCHEDULE), "player 2 .*the oracle needs"),
        (DerivativeFree(Schedule(0.1, radius=1)), "player 1: the radius 1 .* up to 0.5"),
    ],
)
def test_a_method_that_cannot_run_says_why(method, message):
    with pytest.raises(InputError, match=message):
        simulate(second(response=zero), method, 200, seeds=2)


def test_points_must_be_joint_actions():
    with pytest.raises(InputError, match=r"player 2 \(shop\): the start \(2\) is outside"):
        simulate(second(), METHOD, 1, start=[0, 2])
    with pytest.raises(InputError, match=r"the equilibrium has shape \(3,\)"):
        Game([FIRST, SECOND], [0, 0, 0])
    assert second().point([["1/4"], sympy.sqrt(2) / 2], "x") == pytest.approx([0.25, 0.5**0.5])


def test_a_function_may_change_its_argument_and_reuse_its_result():
    reused = np.zeros(1)

    def untidy(x, rng):
        reused[0] = x[1]
        x[:] = 99
        return reused

    tidy = simulate(second(response=lambda x, rng: x[1]), METHOD, 20, seeds=3)
    assert np.array_equal(
        simulate(second(response=untidy), METHOD, 20, seeds=3).actions, tidy.actions
    )


@pytest.mark.parametrize(
    ("loss", "best"),
    [
        (lambda v: abs(v - 0.3), 0.3),
        (lambda v: sympy.Max(v, 0.8 - v), 0.4),
        (lambda v: sympy.Piecewise((-v, v < 0.6), (v - 1.2, True)), 0.6),
        (lambda v: 2 * v - 3 * sympy.log(1 + v), 0.5),
        (lambda v: sympy.pi * v, 0),
    ],
)
def test_losses_are_differentiated_whatever_their_symbols_are_called(loss, best):
    v = sympy.Symbol(r"\lambda_{1}")
    game = Game([Player(Box(0, 1), loss(v), Normal(0, 0), action=v, data=z)], [best])
    assert simulate(game, Repeated(Schedule(Decay(2))), 300, seeds=3).mean_error[-1] < 1e-4
