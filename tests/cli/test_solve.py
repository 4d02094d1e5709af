import json

import pytest

from precise_dynamics.games import a_delta, duplicate


def test_the_value_is_as_the_game_was_given(dynamics, tmp_path):
    path = tmp_path / "game.csv"
    path.write_text("Top,3,-1,5\n=Low,-2,4,6\n")
    assert dynamics("solve", "--losses", path, "--json").json["value"] == "5"
    assert dynamics("solve", "--payoffs", path, "--json").result == {
        "value": "1",
        "value_is": "payoff",
        "x": ["3/5", "2/5"],
        "y": ["1/2", "1/2", "0"],
        "shape": [2, 3],
        "row_labels": ["Top", "=Low"],
    }


@pytest.mark.parametrize(
    "command", ["solve", "run --steps 2 --digits 5", "sweep run --steps 2 --jobs 1"]
)
def test_every_command_asks_and_says_what_it_read(dynamics, tmp_path, command):
    (path := tmp_path / "g.csv").write_text("0,1,2\n-3,-1,-4\n-2,-5,-1\n")
    arguments = [*command.split(), "--payoffs", path]
    asked = dynamics(*arguments)
    assert asked.status == 2
    assert "(--header)" in asked.err
    assert "2×3 game" in dynamics(*arguments, "--header").out
    assert "3×3 game" in dynamics(*arguments, "--no-header").out
    found = dynamics(*arguments, "--header", "--json").json
    if "rows" in found:
        assert found["rows"][0]["read"] == "2×3 game (columns 0, 1, 2)"
    else:
        assert (found["shape"], found["column_labels"]) == ([2, 3], ["0", "1", "2"])


@pytest.mark.parametrize(
    "matrix", ["[[3,-1],[-2,4]]", "3,-1;-2,4", "{{3,-1},{-2,4}}", "[3,-1;-2,4]"]
)
def test_the_matrix_itself(dynamics, matrix):
    assert dynamics("solve", "--payoffs", matrix, "--json").json["value"] == "1"
    swept = dynamics("sweep", "run", "--payoffs", matrix, "--steps", "1", "--jobs", "1", "--json")
    assert [row["read"] for row in swept.json["rows"]] == ["2×2 game"]


def test_a_matrix_for_each_player(dynamics):
    both = ["solve", "--payoffs", "[[3,-1],[-2,4]]", "--payoffs-y"]
    assert dynamics(*both, "[[2,6],[7,1]]", "--json").json["value"] == "1"
    assert "solve needs a zero-sum game" in dynamics(*both, "[[2,6],[7,0]]").err
    assert "is 2×2, and the column player's is 1×2" in dynamics(*both, "[[2,6]]").err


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
        ("--game rps --header", "--header describes a table"),
        ("--losses [[1]] --payoffs-y [[1]]", "needs the row player's matrix in --payoffs"),
        ("--losses [[1]] --comma dot", "decimal, thousands"),
        ("--game chess", "matching-pennies"),
        ("--losses no-such-file.csv", "cannot read no-such-file.csv"),
    ],
)
def test_bad_input(dynamics, arguments, cause):
    outcome = dynamics("solve", *arguments.split())
    assert (outcome.status, outcome.out) == (2, "")
    assert cause in outcome.err
