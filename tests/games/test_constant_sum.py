"""A constant sum moves no equilibrium, but every rule sees it."""

import json
import pickle
from fractions import Fraction as F

import numpy as np
import pytest

from precise_dynamics import (
    OGDA,
    OMWU,
    Adaptive,
    FictitiousPlay,
    load_run,
    save_certificate,
    save_run,
    simulate,
    verify,
)
from precise_dynamics.base.errors import InputError
from precise_dynamics.games import (
    MatrixGame,
    NormalFormGame,
    a_delta,
    duplicate,
    game_from_dict,
    read_losses,
    read_payoffs,
    require_zero_sum,
)

PAIRS = "[[(3,7),(9,1)],[(8,2),(4,6)]]"
FIRST, SECOND = [[3, 9], [8, 4]], [[7, 1], [2, 6]]
GAME = read_payoffs(PAIRS)
FILES = {
    "pairs.csv": ',L,R\nU,"(3,7)","(9,1)"\nD,"(8,2)","(4,6)"',
    "game.nfg": 'NFG 1 R "" { "a" "b" } { 2 2 } 3 7 8 2 9 1 4 6',
    "arrays.json": json.dumps({"payoffs": [FIRST, SECOND]}),
    "saved.json": json.dumps(GAME.to_dict()),
}


def test_adaptive_steps_see_the_sum(dynamics):
    options = "--adaptive", "1", "--steps", "20", "--digits", "10", "--json"
    assert dynamics("run", "--payoffs", PAIRS, *options).result["x"][0] == "0.4007838587"
    assert dynamics("run", "--payoffs", str(FIRST), *options).result["x"][0] == "0.4175617856"


def test_every_way_in_keeps_it(tmp_path):
    import nashpy

    for name, text in FILES.items():
        (tmp_path / name).write_text(text)
    games = [
        *(read_payoffs(tmp_path / name) for name in FILES),
        read_payoffs(str(FIRST), str(SECOND)),
        read_payoffs("3 9\n8 4\n\n7 1\n2 6", block="players"),
        read_losses("[-3 -9; -8 -4]", "[-7 -1; -2 -6]"),
        read_payoffs(GAME.to_latex()),
        MatrixGame.from_payoffs(nashpy.Game(np.array(FIRST), np.array(SECOND))),
        require_zero_sum(NormalFormGame.from_payoffs([FIRST, SECOND]), "a test"),
        MatrixGame.from_dict(GAME.to_dict()),
        pickle.loads(pickle.dumps(GAME)),
    ]
    for game in games:
        assert (game, hash(game)) == (GAME, hash(GAME))
        assert game.loss_matrix(1) == ((-7, -2), (-1, -6))
    assert MatrixGame.from_payoffs(FIRST) != GAME
    assert MatrixGame.from_payoffs(FIRST).equilibrium() == GAME.equilibrium()
    assert repr(GAME) == "<MatrixGame 2×2, payoffs [[3, 9], [8, 4]], sum 10>"


@pytest.mark.parametrize("rule", [OMWU(Adaptive(1)), OGDA("1/20"), FictitiousPlay()], ids=repr)
@pytest.mark.parametrize("alternate", [False, True])
def test_it_plays_as_the_two_matrices_do(rule, alternate):
    first = np.array([[3, 9, -1], [8, 4, 5]])
    general = NormalFormGame.from_payoffs([first, F(22, 7) - first])
    measures = ["best", "random", "average", "regret", {"seen": lambda r: r.losses[1][0]}]
    matrix, arrays = (
        simulate(game, rule, 30, digits=15, measures=measures, alternate=alternate).last
        for game in (require_zero_sum(general, "a test"), general)
    )
    assert matrix.as_text() == arrays.as_text()


@pytest.mark.parametrize(("alpha", "factor"), [(0, 1), (1, 0.5), ("1/2", 0.5**0.5)])
def test_duplicates_scale_the_sum(alpha, factor):
    game = duplicate(GAME, 2, alpha)
    assert game_from_dict(game.to_dict()) == game
    first = simulate(game, OMWU(), 1, digits=15, measures={"y_sees": lambda r: r.losses[1][0]}).last
    assert float(first.measures["y_sees"]) == pytest.approx(-4.5 * factor)
    assert float(first.gap) == pytest.approx(0.5 * factor)


def test_a_rational_scale_is_folded_into_the_sum():
    doubled = MatrixGame.from_dict(GAME.to_dict() | {"scale": {"base": 2, "exponent": 1}})
    assert doubled.loss_matrix(1) == ((-14, -4), (-2, -12))


def test_it_counts_as_zero_sum():
    kept, dropped = (
        simulate(game, OMWU(), 20, digits=12, measures=["kl", "distance"]).last.as_text()
        for game in (GAME, MatrixGame.from_payoffs(FIRST))
    )
    assert kept == dropped


def test_a_delta_has_no_sum():
    assert read_losses("[0.6 0.5; 0 1]", "[-0.6 -0.5; 0 -1]") == a_delta(0.1)
    assert read_losses("[0.6 0.5; 0 1]", "[0.4 0.5; 1 0]").delta is None


def test_stored_runs_keep_it(tmp_path):
    run = simulate(GAME, OMWU(Adaptive(1)), 20, digits=10)
    save_run(run, tmp_path / "run.json")
    save_certificate(run, path := tmp_path / "proof.json")
    assert load_run(tmp_path / "run.json").game == GAME
    assert verify(tmp_path / "run.json")
    assert (result := verify(path))
    assert result.statement[0] == (
        "the 2×2 constant-sum game with the payoffs A for x and (10 − A) for y, "
        "where A = [[3, 9], [8, 4]]"
    )
    data = json.loads(path.read_text())
    data["parameters"]["game"]["payoffs"][1][0][0] = "8"
    path.write_text(json.dumps(data))
    with pytest.raises(InputError, match="not constant-sum"):
        verify(path)


def test_a_reader_that_overlooks_the_mark_gets_the_same_losses():
    unmarked = {key: value for key, value in GAME.to_dict().items() if key != "constant_sum"}
    assert game_from_dict(unmarked) == NormalFormGame.from_payoffs([FIRST, SECOND])
    assert MatrixGame.from_payoffs(FIRST).to_dict() == {"payoffs": [["3", "9"], ["8", "4"]]}
    with pytest.raises(InputError, match="a matrix for each player"):
        game_from_dict({"payoffs": FIRST, "constant_sum": 10})
