import numpy as np
import pytest
import sympy
from sympy import Rational

from precise_dynamics.base.errors import InputError, LimitError
from precise_dynamics.performative import Ball, Box, Draws, Game, Normal, Player, Simplex, example
from proofs_check.performative import analyse, exploration_constants
from tests.performative.games import function_game, nash, symbolic_game

x, y, z = sympy.symbols("x y z")


def alone(action_set, loss, action=x, response=0, deviation=0):
    return Game([Player(action_set, loss, Normal(response, deviation), action=action, data=z)])


def test_pricing_exactly():
    found = analyse(example("pricing").game)
    stable = (19867623, 10341755, 6768231, 16029247, 15565401, 6144113)
    assert found.nash.coordinates == tuple(Rational(n, 8) for n in (1, 0, -2, 1, 0, -1))
    assert found.stable.coordinates == tuple(Rational(n, 24548080) for n in stable)
    assert found.tau == Rational(17, 4)
    slope = np.array(found.H.jacobian(found.symbols), dtype=float)
    assert float(found.L) == pytest.approx(np.linalg.norm(slope, 2))
    assert "17/4" in repr(found)


@pytest.mark.parametrize(("name", "tau"), [("linear", 2), ("kernel", 2), ("kernel-offset", 20)])
def test_the_examples_equilibria_are_the_derived_ones(name, tau):
    game = example(name).game
    found = analyse(game)
    assert (found.tau, found.L, found.nash.exact, found.nash.unique) == (tau, tau, True, True)
    assert list(map(float, found.nash.coordinates)) == game.equilibrium.tolist()


def test_unequal_dimensions_with_a_ball_and_a_simplex():
    found = analyse(symbolic_game())
    assert found.nash.exact
    assert list(map(float, found.nash.coordinates)) == pytest.approx(nash())


@pytest.mark.parametrize("seed", range(6))
def test_exact_solutions_on_the_boundary_are_fixed_points(seed):
    rng, v = np.random.default_rng(seed), sympy.Matrix(sympy.symbols("v:6"))
    root, twist = rng.integers(-3, 4, (2, 6, 6))
    twist[:3, :3] = twist[3:, 3:] = 0
    slope, offset = root @ root.T + np.eye(6, dtype=int) + twist - twist.T, rng.integers(-30, 31, 6)
    field, players = sympy.Matrix(slope) * v + sympy.Matrix(offset), []
    for piece, rows in [(Box([0, -1, 1], [1, 0, 1]), slice(0, 3)), (Simplex(3), slice(3, 6))]:
        own = v[rows, :]
        loss = own.dot(field[rows, :] - sympy.Matrix(slope[rows, rows]) * own / 2)
        players.append(Player(piece, loss, Normal(0, 0), action=own, data=z))
    game = Game(players)
    found = analyse(game).nash
    point = np.array(found.coordinates, dtype=float)
    assert found.exact
    moved = point - (slope @ point + offset)
    assert game.actions.project(moved[:, None])[:, 0] == pytest.approx(point)


def test_the_noise_enters_h_and_the_symbols_are_the_users():
    found = analyse(alone(Box(-9, 9), x * z**2 + x**2, response=1, deviation=0.5))
    assert found.H[0] == 2 * x + Rational(5, 4)


def test_constants_are_taken_along_the_simplex():
    found = analyse(alone(Simplex(2), x**2 + y**2 - 5 * (x + y) ** 2, action=[x, y]))
    assert (found.tau, found.L) == (2, 2)


def test_what_is_only_numerical_says_so():
    curved = analyse(alone(Box(0, 1), sympy.exp(x) - 2 * x))
    assert not any((curved.exact, curved.nash.exact, curved.nash.unique))
    assert (curved.tau, curved.L, *curved.nash.coordinates) == pytest.approx((1, np.e, np.log(2)))
    assert "sampled, not proved" in repr(curved)
    rim = analyse(alone(Ball([0, 0], 1), (x - 3) ** 2 + (y - 4) ** 2, action=[x, y])).nash
    assert (rim.exact, rim.unique) == (False, True)
    assert rim.coordinates == pytest.approx((0.6, 0.8))


def test_a_maximum_is_not_called_an_equilibrium():
    found = analyse(alone(Box(-1, 1), -(x**2)))
    assert (found.tau, found.nash) == (-2, None)


@pytest.mark.parametrize(
    ("game", "message"),
    [
        (function_game(False), "player 1: a derivation needs a sympy loss"),
        (alone(Box(0, 1), x * sympy.cos(z), deviation=1), "polynomial in the data"),
        (alone(Box(-1, 1), abs(x)), "not twice differentiable"),
        (alone(Box(0, 1), sympy.sqrt(x)), "not Lipschitz"),
    ],
)
def test_games_that_cannot_be_derived(game, message):
    with pytest.raises(InputError, match=message):
        analyse(game)


@pytest.mark.parametrize(
    ("box", "expected"),
    [
        (Box(0, 1), "1/3 1/3 3/5"),
        (Box([0, 0], 1), "1/12 2/3 101/105"),
        (Box([-1] * 6, 1), "1/3 2 34/15"),
    ],
)
def test_assumption_7(box, expected):
    law = exploration_constants(box)
    assert (law.l1, law.l2, law.R) == tuple(map(Rational, expected.split()))


def test_assumption_7_on_an_uneven_box_agrees_with_sampling():
    box, draws = Box([0, -1, "1/2"], [1, 2, 3]), Draws(0, range(200))
    u = np.hstack([box.sample(draws) for _ in range(500)])
    second, weighted = u @ u.T / u.shape[1], (u * (u**2).sum(axis=0)) @ u.T / u.shape[1]
    ratio = np.linalg.eigvals(np.linalg.solve(second, weighted)).max()
    sampled = (np.linalg.eigvalsh(second)[0], second.trace(), ratio)
    assert tuple(map(float, vars(exploration_constants(box)).values())) == pytest.approx(
        sampled, rel=0.02
    )


def test_assumption_7_refusals():
    with pytest.raises(InputError, match="singular"):
        exploration_constants(Box([0, 0], [1, 0]))
    with pytest.raises(InputError, match="boxes only"):
        exploration_constants(symbolic_game())
    with pytest.raises(LimitError, match="coordinates"):
        exploration_constants(Box([0] * 1000, 1))


@pytest.mark.parametrize(
    "step", [sympy.Piecewise((-5, 2 * x > 1), (0, True)), sympy.atan(x) + sympy.atan(1 / x)]
)
def test_a_step_that_the_gradient_hides_is_not_called_exact(step):
    found = analyse(alone(Box(-1, 1), x**2 + step))
    assert found.H[0] == 2 * x
    assert not any((found.exact, found.nash.exact, found.nash.unique, found.stable.exact))


def test_long_fractions_print_as_decimals_and_stay_exact():
    x, z = sympy.symbols("x z")

    def printed(slope):
        player = Player(Box(0, 3), -x * z, Normal(1 - slope * x, 1), action=x, data=z)
        found = analyse(Game([player]))
        assert found.nash.coordinates == (1 / (2 * slope),)
        return [line.split(maxsplit=1)[1] for line in str(found).splitlines()]

    assert printed(sympy.Rational(3, 4))[::3] == ["3*x/2 - 1", "(2/3)  [exact, unique]"]
    assert printed(sympy.Rational(53, 50))[:2] == ["2.12*x - 1", "2.12"]
    long = sympy.Rational(10**500 + 1, 3 * 10**500)
    assert printed(long)[:4] == [
        "≈0.666667*x - 1",
        "≈0.666667",
        "≈0.666667",
        "≈(1.5)  [exact, unique]",
    ]
