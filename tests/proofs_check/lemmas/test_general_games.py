"""Lemmas about games that are not zero-sum."""

import json

import pytest

from precise_dynamics import (
    MWU,
    Extragradient,
    FictitiousPlay,
    InputError,
    NormalFormGame,
    random_general_game,
    simulate,
)
from proofs_check import check_lemma, play
from proofs_check.strategies import general_games


def test_a_round_has_every_players_strategy():
    game, rules = random_general_game((2, 3, 2)), [MWU(), Extragradient(), FictitiousPlay()]
    enclosed, rounded = play(game, rules, 4).last, simulate(game, rules, 4, digits=20).last
    for balls, numbers in zip(enclosed.strategies, rounded.strategies, strict=True):
        assert [float(f"{ball:.15e}") for ball in balls] == pytest.approx(numbers, abs=1e-14)


def test_a_true_lemma_is_tested():
    def gap_is_at_most_the_number_of_players(game):
        return play(game, MWU(), 3).last.gap < len(game.shape)

    check = check_lemma(gap_is_at_most_the_number_of_players, game=general_games(), examples=10)
    assert check.verdict == "tested"


@pytest.mark.usefixtures("without_shrinking")
def test_a_witness_holds_the_whole_game():
    def third_player_stays_near_uniform(game):
        return play(game, MWU(1), 3).last.strategies[2][0] < "3/5"

    check = check_lemma(third_player_stays_near_uniform, game=general_games(2, 1, 2))
    game = NormalFormGame.from_dict(json.loads(json.dumps(check.to_json()))["witness"]["game"])
    assert simulate(game, MWU(1), 3, digits=20).last.strategies[2][0] >= 0.6
    assert "losses" in str(check.witness)


def test_a_game_too_large_to_draw_is_refused():
    with pytest.raises(InputError, match="at most 500 losses"):
        check_lemma(lambda game: True, game=general_games(10, 10, 10))
