import json
import pickle
from dataclasses import FrozenInstanceError
from fractions import Fraction as F
from types import SimpleNamespace

import numpy as np
import pytest

from precise_dynamics.base.errors import InputError
from precise_dynamics.games import (
    MatrixGame,
    NormalFormGame,
    a_delta,
    duplicate,
    exact_strategy,
    game_from_dict,
    named_game,
    require_zero_sum,
)


@pytest.mark.parametrize("shape", [(3,), (2, 3), (2, 3, 4), (3, 1, 2, 2)])
def test_loss_matrices_and_copies(shape):
    arrays = np.random.default_rng(0).integers(-99, 99, (len(shape), *shape))
    labels = [[f"={k}" for k in range(shape[0])]] + [None] * (len(shape) - 1)
    game = NormalFormGame.from_payoffs(arrays, labels=labels)
    assert game == NormalFormGame.from_losses((-arrays).tolist())
    for player, actions in enumerate(shape):
        expected = np.moveaxis(-arrays[player], player, 0).reshape(actions, -1)
        assert list(map(list, game.loss_matrix(player))) == expected.tolist()
    stored = json.loads(json.dumps(game.to_dict()))
    for copy in (game_from_dict(stored), pickle.loads(pickle.dumps(game))):
        assert (copy, hash(copy), copy.labels) == (game, hash(game), game.labels)
        assert copy.given_as_payoffs
    with pytest.raises(FrozenInstanceError):
        game.shape = (1,)


def test_a_matrix_game_has_the_same_interface():
    rows = np.array([[3, -1, 5], [-2, 4, 6]])
    matrix = MatrixGame.from_losses(rows, row_labels=["a", "b"])
    general = NormalFormGame.from_losses([rows, -rows], labels=matrix.labels)
    assert [matrix.loss_matrix(k) for k in (0, 1)] == [general.loss_matrix(k) for k in (0, 1)]
    assert (matrix.shape, matrix.scale) == (general.shape, general.scale)
    assert require_zero_sum(general, "solve").to_dict() == matrix.to_dict()
    scaled = duplicate(a_delta(0.1), 2, "1/2")
    assert game_from_dict(scaled.to_dict()) == scaled


def test_games_of_other_libraries():
    import nashpy

    first, second = np.array([[0.1, 2, 3]], np.float32), np.array([[4, 5, 6]])
    expected = NormalFormGame.from_losses([[["-1/10", -2, -3]], [[-4, -5, -6]]])
    assert NormalFormGame.from_payoffs(nashpy.Game(first, second)) == expected
    players = [
        SimpleNamespace(strategies=[SimpleNamespace(label=name) for name in names])
        for names in ([""], "LMR")
    ]
    gambit = SimpleNamespace(players=players, to_arrays=lambda: [first, second])
    assert NormalFormGame.from_payoffs(gambit) == expected
    assert NormalFormGame.from_payoffs(gambit).labels == (None, ("L", "M", "R"))
    with pytest.raises(InputError, match="from_payoffs"):
        NormalFormGame.from_losses(gambit)


class GambitWithNullOutcomes(dict):
    """As pygambit 16.7 has it: a profile without an outcome is None, and `to_arrays` fails."""

    players = ("Ann", "Bob")

    def get_strategies(self, player):
        return {"Ann": "UD", "Bob": "L"}[player]

    def to_arrays(self):
        return [outcome[player] for outcome in self.values() for player in self.players]


def test_null_outcomes_pay_nothing():
    gambit = GambitWithNullOutcomes({(0, 0): {"Ann": 3, "Bob": -3}, (1, 0): None})
    game = MatrixGame.from_payoffs(gambit)
    assert (game, game.labels) == (MatrixGame.from_payoffs([[3], [0]]), (("U", "D"), ("L",)))


def test_quantecon_games():
    arrays = np.random.default_rng(0).integers(-9, 9, (3, 3, 3, 3))
    game = SimpleNamespace(payoff_profile_array=np.moveaxis(arrays, 0, -1))
    assert NormalFormGame.from_payoffs(game) == NormalFormGame.from_payoffs(arrays)
    with pytest.raises(InputError, match="two players, and this game has 3"):
        MatrixGame.from_payoffs(game)
    with pytest.raises(InputError, match="QuantEcon game holds payoffs"):
        MatrixGame.from_losses(game)


def test_a_table_of_pairs_is_not_taken_for_two_arrays():
    pairs = [[(4, 1), (0, 2)], [(2, 0), (1, 5)]]
    with pytest.raises(InputError, match=r"by_profile=True.*by_profile=False"):
        NormalFormGame.from_payoffs(pairs)
    expected = NormalFormGame.from_payoffs([[[4, 0], [2, 1]], [[1, 2], [0, 5]]])
    assert NormalFormGame.from_payoffs(pairs, by_profile=True) == expected
    as_arrays = NormalFormGame.from_losses(pairs, by_profile=False)
    assert as_arrays.loss_matrix(0) == ((4, 1), (0, 2))
    # With three rows, only one reading fits.
    taller = NormalFormGame.from_losses([*pairs, [(7, 8), (9, 6)]])
    assert taller.loss_matrix(1) == ((1, 0, 8), (2, 5, 6))
    with pytest.raises(InputError, match="say which"):
        NormalFormGame.from_losses([[[(1, 2, 3)] * 3] * 3] * 3)
    with pytest.raises(InputError, match="a number for each player"):
        NormalFormGame.from_losses([[1, 2], [3, 4]], by_profile=True)
    # A game's own matrices are tuples throughout.
    assert NormalFormGame.from_losses([as_arrays.loss_matrix(0), ((2, 0), (1, 5))]) == as_arrays


@pytest.mark.parametrize(
    ("arrays", "cause"),
    [
        ([np.zeros((2, 3)), np.zeros((3, 2))], r"shape \(2, 3\), and player 2's .* \(3, 2\)"),
        ([np.zeros((2, 2))] * 3, "3 arrays"),
        ([[1, 2], [3, 4]], "use MatrixGame"),
        ([[[1, 2], [3]], [[1, 2], [3, 4]]], "player 1's array: it is ragged"),
        ([[[1]], [[float("nan")]]], "player 2's array.*finite"),
        ([np.broadcast_to(0, (1000, 1000, 1000))] * 3, "limit"),
        ([[[]], [[]]], "no action"),
        ([], "from 1 to 32"),
        ("game.nfg", "one array for each player"),
    ],
)
def test_bad_arrays(arrays, cause):
    with pytest.raises(InputError, match=cause):
        NormalFormGame.from_payoffs(arrays)


def test_catalogue():
    shapley, jordan = named_game("shapley"), named_game("jordan")
    assert shapley.loss_matrix(0) == shapley.loss_matrix(1) == ((0, -1, 0), (0, 0, -1), (-1, 0, 0))
    assert [jordan.loss_matrix(k)[0] for k in range(3)] == [
        (-1, -1, 0, 0),
        (-1, 0, -1, 0),
        (0, 0, -1, -1),
    ]
    assert named_game("congestion:1:10:3").loss_matrix(2) == ((3, 2, 2, 1), (10, 20, 20, 30))
    assert named_game("random-general:2x3x4:1").shape == (2, 3, 4)
    assert named_game("random-general:1x2:7").to_dict()["losses"] == [
        [["-121/125", "-469/500"]],
        [["-491/500", "677/1000"]],
    ]
    for name in ("random-general:1000x1000x1000", "congestion:1:1:30"):
        with pytest.raises(InputError, match="limit"):
            named_game(name)


@pytest.mark.parametrize(("name", "cause"), [("shapley", "not constant-sum"), ("jordan", "has 3")])
def test_what_needs_a_zero_sum_game_says_so(dynamics, name, cause):
    outcome = dynamics("solve", "--game", name)
    assert outcome.status == 2
    assert "solve needs a zero-sum game" in outcome.err
    assert cause in outcome.err


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_win_rates_in_floats_are_constant_sum(dtype):
    import nashpy

    rng = np.random.default_rng(1)
    for digits in [1, 2, 3, 6, 17] * 10:
        rates = rng.random((3, 4)).round(digits).astype(dtype)
        for total in (1, 100):
            game = MatrixGame.from_payoffs(nashpy.Game(rates, total - rates))
            assert (game.losses, game.loss_sum) == (MatrixGame.from_payoffs(rates).losses, -total)


@pytest.mark.parametrize(
    "second", [[-1, "1e-20"], ["-1.00000000000000000001", 0], [-0.9999999999999876, 0]]
)
def test_a_small_true_difference_is_not_rounding(second):
    with pytest.raises(InputError, match="not constant-sum"):
        require_zero_sum(NormalFormGame.from_payoffs([[[1, 0]], [second]]), "solve")


def test_floats_that_nearly_add_up_to_one_are_normalised():
    for thirds in (np.ones(3) / 3, np.ones(3, np.float32) / 3, [str(1 / 3)] * 3):
        assert exact_strategy(thirds, 3, "x") == (F(1, 3),) * 3
    rng = np.random.default_rng(2)
    for actions in [2, 3, 10, 200] * 25:
        draw = rng.dirichlet(np.ones(actions))
        strategy = exact_strategy(draw, actions, "x")
        assert sum(strategy) == 1
        assert np.allclose(np.array(strategy, float), draw, rtol=1e-14, atol=0)
    for wrong in ([0.333] * 3, [0.5, 0.5, 1e-12], [F(1, 2), F(1, 2), F(1, 10**30)]):
        with pytest.raises(InputError, match="add up"):
            exact_strategy(wrong, 3, "x")
