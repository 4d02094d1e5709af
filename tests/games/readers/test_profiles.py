import itertools
import random

import numpy as np
import pytest

from precise_dynamics import sweep
from precise_dynamics.base.errors import InputError
from precise_dynamics.games import MatrixGame, NormalFormGame, read_payoffs

GAME = NormalFormGame.from_payoffs([[[4, 0], [2, 1]], [[1, 2], [0, 5]]])
NAMED = "Up,Left,4,1\nUp,Right,0,2\nDown,Left,2,0\nDown,Right,1,5\n"
NUMBERED = "1,1,4,1\n1,2,0,2\n2,1,2,0\n2,2,1,5\n"
SPACED = "Up 0 4 1\nUp 1 0 2\nDown 0 2 0\nDown 1 1 5\n"
INDEXED = "".join(f"{k},{line}" for k, line in enumerate(NAMED.splitlines(keepends=True)))


@pytest.mark.parametrize(
    "text",
    [
        "Row,Column,u1,u2\n" + NAMED,
        "a1,a2,u1,u2\n" + NUMBERED,
        "Row Column u1 u2\n" + SPACED,
        "Game 7\nPlayer 1,Player 2,Payoff 1,Payoff 2\n" + NAMED,
        ",Ann,Bob,Ann's reward,Bob's reward\n" + INDEXED,
        "s1;s2;p1;p2\nUp;Left;4;1,0\nUp;Right;0;2\nDown;Left;2;0\nDown;Right;1;5",
    ],
)
def test_a_header_that_names_payoffs_settles_it(text):
    assert read_payoffs(text) == GAME


@pytest.mark.parametrize(
    "text", [NAMED, NUMBERED, SPACED, "Player,Action,L,R\n" + NAMED, "Row,Column,u2,u1\n" + NAMED]
)
def test_otherwise_the_user_is_asked(text):
    with pytest.raises(InputError, match=r"\(--profiles\).*\(--no-profiles\)"):
        read_payoffs(text)
    assert read_payoffs(text, profiles=True) == GAME
    assert read_payoffs(text, profiles=False).shape[0] == 4


def test_as_a_matrix_it_keeps_both_names():
    assert read_payoffs(NAMED, profiles=False).row_labels[:2] == ("Up Left", "Up Right")
    for options in ({"profiles": False}, {"labels": True}):
        assert read_payoffs(SPACED, **options).row_labels[:2] == ("Up 0", "Up 1")
    assert read_payoffs("Up 0 4 1\nUp 1 0 2", profiles=True).labels == (("Up",), ("0", "1"))


@pytest.mark.parametrize("shape", [(3,), (1, 2), (3, 2), (2, 3, 2), (2, 1, 2, 2)])
def test_lines_in_any_order(shape):
    arrays = np.random.default_rng(0).integers(-99, 99, (len(shape), *shape))
    lines = [
        "\t".join(map(str, [*(5 * (action + 1) for action in profile), *arrays[:, *profile]]))
        for profile in itertools.product(*map(range, shape))
    ]
    random.Random(0).shuffle(lines)
    game = read_payoffs("\n".join(lines), profiles=True)
    assert game == NormalFormGame.from_payoffs(arrays)
    assert game.labels[0] == ("5", "10", "15")[: shape[0]]


def test_two_players_may_share_a_column():
    assert read_payoffs("U,L,3\nU,R,-1", profiles=True) == MatrixGame.from_payoffs([[3, -1]])
    assert read_payoffs("U,L,(4,1)\nU,R,(0,2)\nD,L,(2,0)\nD,R,(1,5)", profiles=True) == GAME


def test_a_header_of_numbers():
    assert read_payoffs("0,1,2,3\n" + NAMED, profiles=True, header=True) == GAME


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (NAMED.replace("Up,Right,0,2\n", ""), r"\(Up, Right\) has no line"),
        (NAMED + "Up,Left,9,9", "line 6 names no new profile"),
        (NAMED.replace("Down,Left", ",Left"), "line 4 names no new profile"),
        (NAMED.replace("0,2", "x,2"), "line 3, column 3"),
        (NAMED.replace("\n", ",7\n"), "an action and a payoff for each player"),
    ],
)
def test_spoilt_lists(text, cause):
    with pytest.raises(InputError, match=cause):
        read_payoffs("Row,Column,u1,u2\n" + text, profiles=True)
    with pytest.raises(InputError):
        read_payoffs("Row,Column,u1,u2\n" + text)


def test_the_option_reaches_commands_and_sweeps(dynamics, tmp_path):
    (path := tmp_path / "list.csv").write_text(NAMED)
    options = "--payoffs", str(path), "--steps", "2", "--digits", "5", "--json"
    assert dynamics("run", *options).status == 2
    assert dynamics("run", *options, "--profiles").result["column_labels"] == ["Left", "Right"]
    [row] = sweep("run", payoffs=str(path), profiles=True, steps=2, digits=5, jobs=1)
    assert row["read"] == "2×2 game (rows Up, Down; columns Left, Right)"
