import json
import pickle
import subprocess
import sys
from fractions import Fraction as F
from itertools import repeat

import mpmath
import numpy as np
import pytest
import sympy

from precise_dynamics.base.errors import InputError
from precise_dynamics.games import MatrixGame, Scale, a_delta, duplicate, named_game, random_game


@pytest.mark.parametrize(
    "rows",
    [
        [["1/2", -1], [0.25, F(3)]],
        np.array([[0.5, -1], [0.25, 3]]),
        sympy.Matrix([[sympy.Rational(1, 2), -1], [0.25, 3]]),
        mpmath.matrix([[0.5, -1], [0.25, 3]]),
    ],
)
def test_matrices_of_other_libraries(rows):
    assert MatrixGame.from_losses(rows).losses == ((F(1, 2), -1), (F(1, 4), 3))


def test_numpy_entries_are_exact():
    extremes = np.array([[-(2**63), 2**63 - 1]])
    assert MatrixGame.from_payoffs(extremes).losses == ((2**63, 1 - 2**63),)
    assert MatrixGame.from_payoffs(np.array([[3]], np.uint8)).losses == ((-3,),)
    assert MatrixGame.from_losses(np.array([[0.1]], np.float32)).losses == ((F(1, 10),),)


def test_nashpy_games_must_be_constant_sum():
    import nashpy

    first = np.array([[3, -1], [0, 2]])
    assert MatrixGame.from_payoffs(nashpy.Game(first)) == MatrixGame.from_payoffs(first)
    with pytest.raises(InputError, match="not constant-sum"):
        MatrixGame.from_payoffs(nashpy.Game(first, first))
    with pytest.raises(InputError, match="from_payoffs"):
        MatrixGame.from_losses(nashpy.Game(first))


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ([], "empty"),
        ([[]], "empty"),
        ([[1, 2], [3]], "ragged: row 2"),
        ([1, 2], "row 1 must be a list"),
        (["12", "34"], "row 1 must be a list"),
        ([{1, 2}], "not set"),
        ("game.csv", "needs a matrix"),
        ([[1, float("nan")]], "row 1, column 2"),
        ([[True]], "must be a number"),
        (np.zeros((2, 2, 2)), "shape"),
        (np.ma.masked_equal([[1, 2]], 2), "column 2"),
        (np.array([[1j]]), "rational"),
        (sympy.Matrix([[sympy.sqrt(2)]]), "rational"),
        ([repeat(0)], "1,000,000 entries"),
        ([[1 << 600_000]], "150,000 digits"),
        ([[1 << 400_000] * 1000], "100,000,000 digits"),
    ],
)
def test_bad_matrices(rows, cause):
    with pytest.raises(InputError, match=cause):
        MatrixGame.from_losses(rows)


def test_delta_is_recognised():
    assert MatrixGame.from_payoffs([[-0.51, -0.5], [0, -1]]).delta == F(1, 100)
    assert MatrixGame.from_losses([[1, 0.5], [0, 1]]).delta is None
    assert MatrixGame(a_delta(0.1).losses, Scale(2, F(1, 2))).delta is None
    assert repr(a_delta(0.01)) == "a_delta('1/100')"
    assert repr(random_game(50, 9)) == "<MatrixGame 50×9>"
    with pytest.raises(InputError, match="between 0 and 1/2"):
        a_delta(0.5)


def test_duality_gap():
    game = MatrixGame.from_losses([[3, -1, 5], [-2, 4, 6]])
    assert game.duality_gap([0.5, 0.5], [1, 0, 0]) == F(11, 2) + 2
    for x, cause in (([1], "2 probabilities"), ([2, -1], "-1"), ([0.3, 0.6], "9/10")):
        with pytest.raises(InputError, match=cause):
            game.duality_gap(x, [1, 0, 0])


@pytest.mark.parametrize(
    ("n", "alpha", "factor"),
    [(3, 0, 1), (3, 1, F(1, 3)), (3, -1, 3), (4, "-1/2", 2), (2, "-1/2", sympy.sqrt(2))],
)
def test_duplication_scales_the_gap(n, alpha, factor):
    game = duplicate(a_delta(0.1), n, alpha)
    uniform = [F(1, 2 * n)] * (2 * n)
    assert game.duality_gap(uniform, uniform) == factor * F(1, 4)
    assert (game.scale == Scale()) == (n != 2)


def test_duplication_shapes():
    assert duplicate(a_delta(0.1), 2, 0, m=3).losses[2] == (0, 0, 0, 1, 1, 1)
    twice = duplicate(duplicate(a_delta(0.1), 2, "-1/2"), 2, "-1/2")
    assert twice == duplicate(a_delta(0.1), 4, "-1/2")
    with pytest.raises(InputError, match="only for alpha = 0"):
        duplicate(a_delta(0.1), 2, 1, m=3)
    with pytest.raises(InputError, match="limit"):
        duplicate(a_delta(0.1), 10**6, 0)


def test_json_and_pickle_lose_nothing():
    labelled = MatrixGame.from_payoffs([["1e-5000", 2]], row_labels=["=a"], column_labels=[1, 2])
    game = duplicate(labelled, 2, "1/3")
    game.distance_to_equilibrium([1, 0], [1, 0, 0, 0])
    stored = json.loads(json.dumps(game.to_dict()))
    for copy in (MatrixGame.from_dict(stored), pickle.loads(pickle.dumps(game))):
        assert (copy, hash(copy)) == (game, hash(game))
        assert copy.given_as_payoffs
        assert (copy.row_labels, copy.column_labels) == (("=a", "=a"), ("1", "1", "2", "2"))


@pytest.mark.parametrize(
    ("name", "value", "x", "y"),
    [
        ("matching-pennies", "0", "1/2 1/2", "1/2 1/2"),
        ("Rock_Paper_Scissors", "0", "1/3 1/3 1/3", "1/3 1/3 1/3"),
        ("regret-matching", "1/4", "1/12 1/12 5/6", "1/3 5/12 1/4"),
        ("a-delta:0.01:1/3", "2/3", "99/100 1/100", "1/3 2/3"),
        ("a-delta:1/4", "3/5", "4/5 1/5", "2/5 3/5"),
    ],
)
def test_catalogue(name, value, x, y):
    found = named_game(name).equilibrium()
    assert [found.value, *found.x, *found.y] == [F(v) for v in f"{value} {x} {y}".split()]


def test_random_games_never_change():
    assert named_game("random:2x3:7").to_dict() == {
        "losses": [["129/500", "-309/1000", "-391/1000"], ["-431/1000", "339/500", "447/500"]]
    }
    assert random_game(2, 3, 8) != random_game(2, 3, 7)


@pytest.mark.parametrize(
    "name", ["chess", "rps:1", "random:3", "random:0x2", "random:9999x9999", "a-delta:1:0.5"]
)
def test_bad_names(name):
    with pytest.raises(InputError):
        named_game(name)


def test_importing_games_is_light():
    code = "import sys, precise_dynamics.games; print({'numpy', 'sympy'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"
