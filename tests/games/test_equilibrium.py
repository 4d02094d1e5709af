import random
from fractions import Fraction as F
from itertools import combinations

import numpy as np
import pytest
import sympy
from flint import fmpz_mat

from precise_dynamics.base.errors import InputError, LimitError
from precise_dynamics.games import MatrixGame, a_delta, duplicate, equilibrium, random_game
from precise_dynamics.games.simplex import optimal_basis


def tied_rows(rng, m, n):
    return [[rng.randint(-1, 1) for _ in range(n)] for _ in range(m)]


def assert_solved(rows):
    game = MatrixGame.from_losses(rows)
    found = game.equilibrium()
    losses = np.array(game.losses)
    assert sum(found.x) == sum(found.y) == 1
    assert min(found.x + found.y) >= 0
    assert max(np.array(found.x) @ losses) == min(losses @ np.array(found.y)) == found.value


@pytest.mark.parametrize(
    ("rows", "value"),
    [
        ([[1, 0, 0], [1, 0, 0], [0, 1, 1]], F(1, 2)),
        (np.diag([2**62, 2**62 + 1]), F(2**62 * (2**62 + 1), 2**63 + 1)),
        ([[2e-30, 0], [0, 1e-30]], F(2, 3 * 10**30)),
        ([[3, -1, 5], [-2, 4, 6]], 5),
        ([[0]], 0),
    ],
)
def test_known_values(rows, value):
    assert MatrixGame.from_losses(rows).equilibrium().value == value


def test_the_value_is_as_the_game_was_given():
    assert MatrixGame.from_payoffs([[3, -1, 5], [-2, 4, 6]]).equilibrium().value == 1
    assert duplicate(a_delta("1/4"), 2, "-1/2").equilibrium().value == 3 * sympy.sqrt(2) / 5


@pytest.mark.parametrize("small_work", [0, 10**9], ids=["guessed", "pivoted"])
def test_degenerate_and_badly_scaled_games(small_work, monkeypatch):
    monkeypatch.setattr(equilibrium, "_SMALL_WORK", small_work)
    rng = random.Random(1)
    for _ in range(60):
        rows = tied_rows(rng, rng.randint(1, 8), rng.randint(1, 8))
        assert_solved(rows)
        assert_solved([[v + F(rng.randint(-1, 1), 10**40) for v in row] for row in rows])
        assert_solved([[v * F(10) ** rng.randint(-400, 400) for v in row] for row in rows[:4]])


def test_large_games():
    assert_solved(random_game(60, 45, 3).losses)
    assert_solved(tied_rows(random.Random(2), 50, 50))


def test_any_guess_leads_to_an_optimum():
    rng = random.Random(3)
    for _ in range(200):
        losses = fmpz_mat(tied_rows(rng, 6, 5)) + fmpz_mat([[2] * 5] * 6)
        guess = rng.sample(range(6), rng.randint(0, 6)), rng.sample(range(5), rng.randint(0, 5))
        assert equilibrium._verified(losses, optimal_basis(losses, guess))


def test_a_wrong_basis_is_not_believed():
    assert equilibrium._verified(fmpz_mat([[2, 1], [1, 2]]), ([0], [0])) is None
    assert equilibrium._verified(fmpz_mat([[1, 2], [3, 5]]), ([0, 1], [0, 1])) is None


def test_the_size_limit(monkeypatch):
    monkeypatch.setattr(equilibrium, "MAX_WORKING_BITS", 100)
    with pytest.raises(LimitError, match="limit"):
        random_game(5, 5).equilibrium()


def distances_by_every_face(losses, value, points):
    """Project on every intersection of constraints, and keep the nearest feasible result."""
    m, n = losses.shape
    normals, bounds = np.vstack([losses.T, -np.eye(m)]), np.array([value] * n + [0] * m)
    best = np.full(len(points), np.inf)
    for size in range(m):
        for face in map(list, combinations(range(m + n), size)):
            rows, sides = np.vstack([np.ones(m), normals[face]]), np.append(1, bounds[face])
            moved = points - (points @ rows.T - sides) @ np.linalg.pinv(rows).T
            feasible = (moved @ normals.T <= bounds + 1e-11).all(1) & (
                abs(moved.sum(1) - 1) < 1e-11
            )
            best = np.minimum(best, np.where(feasible, np.linalg.norm(points - moved, axis=1), 9))
    return best


@pytest.mark.parametrize("seed", range(30))
def test_distance_against_every_face(seed):
    rng, floats = random.Random(seed), np.random.default_rng(seed)
    m, n = rng.randint(1, 5), rng.randint(1, 4)
    losses = np.array(tied_rows(rng, m, n))
    game = MatrixGame.from_losses(losses)
    x, y = (np.vstack([floats.dirichlet([0.3] * k, 30), np.eye(k)[[0, -1]]]) for k in (m, n))
    value = float(game.equilibrium().value)
    expected = np.hypot(
        distances_by_every_face(losses, value, x), distances_by_every_face(-losses.T, -value, y)
    )
    assert game.distance_to_equilibrium(x, y) == pytest.approx(expected, abs=1e-12)


def test_distance_sees_ties_that_floats_cannot():
    # Optimal x have x[0] = x[1] up to 1e-40, and x[2] ≤ x[3] only because of entries that small.
    game = MatrixGame.from_losses([[1, -1], [-1, 1], [1e-40, 1e-40], [-1e-40, -1e-40], [0, 0]])
    capped = MatrixGame.from_losses([[*row, 0] for row in game.losses])
    assert capped.distance_to_equilibrium([0, 0, 1, 0, 0], [0, 0, 1]) == pytest.approx(0.5**0.5)


def test_distance_in_a_duplicated_game():
    game = duplicate(a_delta("1/4"), 2, "-1/2")
    x, y = [0.7, 0.1, 0, 0.2], [0.1, 0.3, 0.6, 0]
    assert game.distance_to_equilibrium(x, y) < 1e-15
    assert game.distance_to_equilibrium([0.25] * 4, y) == pytest.approx(0.3)
    for bad in ([1, 0], [np.nan, 0, 0, 1], [x, x]):
        with pytest.raises(InputError):
            game.distance_to_equilibrium(bad, y)
