import random
from fractions import Fraction as F

import pytest

from precise_dynamics.errors import InputError
from precise_dynamics.games.readers.table import parse_table

GAME = [[F(3, 2), -1, 1250], [F(1, 4), 0, 6]]


@pytest.mark.parametrize(
    "text",
    [
        "1.5,-1,1250\n0.25,0,6",
        "1,5;-1;1250\r\n0,25;0;6\r\n",
        "1,5;-1;1.250\r0,25;0;6\r",
        "sep=;\n1.5;-1;1250\n.25;0;6",
        "1,5\t−1\t1\u202f250\n1/4\t0\t6\n",
        '"1.5","-1","1,250"\n"25%","0","6"\n',
        "1 1/2, -$1, 1.25E+03\n1/4, 0, +6\n",
        "1½,(1),１２５０\n¼,0,6",
        "# saved\n 1.5e+00  -1  1250\n 2.5e-01 \t 0  6\n",
        "Game 7\n1.5 -1 1250\n0.25 0 6\n",
        "Payoffs; first try,,,,\n,,,,\n,1.5,-1,1250,\n\n,0.25,0,6,\n,,,,\n\nSource: our notes",
        pytest.param("A long preamble\n" * 99 + "1.5,-1,1250\n0.25,0,6", id="preamble"),
        "Year,2024\n1.5,-1,1250\n0.25,0,6",
        "No,Yes,Maybe\n1.5,-1,1250\n0.25,0,6",
        "Top,1.5,-1,1250\nLow,0.25,0,6",
        ",0,1,2\n0,1.5,-1,1250\n1,0.25,0,6",
        ",10,20,50\nTop,1.5,-1,1250\nLow,0.25,0,6",
        "row,L,M,R\n1,1.5,-1,1250\n2,0.25,0,6",
        "Row\\Col,1,2,3\nTop,1.5,-1,1250\nLow,0.25,0,6",
        "     L  M    R\nTop 1.5 -1 1250\nLow 0.25 0 6",
    ],
)
def test_ordinary_tables(text):
    assert parse_table(text)[0] == GAME


def test_labels():
    text = 'A title\n;"Left; far";=R\nTop;0;1\n2 fingers;1;0\n'
    assert parse_table(text) == ([[0, 1], [1, 0]], ["Top", "2 fingers"], ["Left; far", "=R"])
    assert parse_table("L,R\n0,1\n1,0") == ([[0, 1], [1, 0]], None, ["L", "R"])
    assert parse_table("0,1,2\n1,0,1\n2,1,0")[0] == [[0, 1, 2], [1, 0, 1], [2, 1, 0]]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "no rows of numbers"),
        ("1,2\n3", "ragged: line 2"),
        ("Top,1\nLow,2,3", "ragged: line 1"),
        ("1,,2\n3,4,5", "line 1, column 2: the cell is empty"),
        (",2\n3,4", "first cell is empty"),
        ("nan,nan\n1,2", "'nan' is not a finite"),
        ("#N/A,#DIV/0!\n1,2", "#N/A"),
        ("2-Jan,1\n3-Jan,2", "2-Jan"),
        ("x,2\n3,4", "'x' is not"),
        ("Top 1 2\n3 4", "line"),
        ("1,2\nx,y", "line 2, column 1"),
        (",L,R\nTop,,\nLow,1,2", "line 2 has a label but no numbers"),
        ('A,1,2\n\n"B b,3,4\nC,5,6', "line 3"),
        (",L,M,R\nTop,1,,2\nLow,3,,4", "column 3 has a name but no numbers"),
        ("Col a,Col b,Col c\n1,2,\n3,4,", "column 3 has a name but no numbers"),
        ("(1,5);2\n3;4", "not a finite"),
        ("1.234;2\n3;4", "ambiguous"),
        ("1,234\t2\n3\t4", "ambiguous"),
        ("1,5;2.5\n3;4", "decimal comma"),
        ("A,B,C\n1,5,6\n2,7,8\n3,9,9", "may number the rows"),
        ("0,1,2\n0.5,1.0,2.0", "may number the columns"),
        ("Payoff matrix\n1 2 3\n2 5 6", "may be a title"),
        ("A,B,C\n5,2\n3,4", "do not match"),
        (",L,R\nA,1,2\nB,3,4\nTotal,4,6", "'Total', is no action"),
        ('"(1,-1)","(2,-2)"\n"(0,0)","(3,-3)"', "not a finite"),
        ("1e999999999,1", "limit"),
        pytest.param("0," * 5_000_000, "limit", id="huge"),
    ],
)
def test_doubtful_tables_are_refused(text, cause):
    with pytest.raises(InputError, match=cause):
        parse_table(text)


def test_random_layouts_give_the_same_game():
    rng = random.Random(0)
    for _ in range(500):
        m, n, separator = rng.randint(2, 4), rng.randint(2, 4), rng.choice(",;\t ")
        game = [[F(rng.randint(-99, 99), 4) for _ in range(n)] for _ in range(m)]
        mark = rng.choice(".,") if separator in ";\t" else "."
        rows = [[f"{float(v):g}".replace(".", mark) for v in row] for row in game]
        if labelled := rng.random() < 0.5:
            rows = [[f"r{i}", *row] for i, row in enumerate(rows)]
        if rng.random() < 0.5:
            rows.insert(0, ['""'] * labelled + [f"c{j}" for j in range(n)])
        if rng.random() < 0.5:
            rows.insert(0, ["Title"])
        rows.insert(rng.randint(0, len(rows)), [])
        text = rng.choice(["\n", "\r\n"]).join(map(separator.join, rows))
        assert parse_table(text)[0] == game, text
