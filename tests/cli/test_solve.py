import json

import pytest

from precise_dynamics.games import a_delta, duplicate


def test_the_value_is_as_the_game_was_given(dynamics, tmp_path):
    path = tmp_path / "game.csv"
    path.write_text("Top,3,-1,5\n=Low,-2,4,6\n")
    assert dynamics("solve", "--losses", path, "--json").json["value"] == "5"
    assert dynamics("solve", "--payoffs", path, "--json").json == {
        "value": "1",
        "value_is": "payoff",
        "x": ["3/5", "2/5"],
        "y": ["1/2", "1/2", "0"],
        "row_labels": ["Top", "=Low"],
    }


def test_the_table(dynamics):
    outcome = dynamics("solve", "--game", "rock-paper-scissors")
    assert outcome.status == 0
    assert "y[2] paper 1/3 ≈ 0.3333333333" in " ".join(outcome.out.split())


def test_long_and_irrational_values(dynamics, tmp_path):
    assert len(dynamics("solve", "--delta", "1e-5000", "--json").json["x"][0]) == 10_003
    assert len(dynamics("solve", "--delta", "1e-5000").out) < 1000
    path = tmp_path / "game.json"
    path.write_text(json.dumps(duplicate(a_delta("1/4"), 2, "-1/2").to_dict()))
    assert dynamics("solve", "--losses", path, "--json").json["value"] == "3/5*2^(1/2)"


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("", "give a game"),
        ("--delta 0.1 --game rps", "--delta and --game"),
        ("--delta 0.1 --delta 0.2", "2 times"),
        ("--delta nan", "not a finite number"),
        ("--game chess", "matching-pennies"),
        ("--losses no-such-file.csv", "cannot read no-such-file.csv"),
    ],
)
def test_bad_input(dynamics, arguments, cause):
    outcome = dynamics("solve", *arguments.split())
    assert (outcome.status, outcome.out) == (2, "")
    assert cause in outcome.err
