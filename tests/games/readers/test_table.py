import random
import re
from fractions import Fraction as F

import pytest

from precise_dynamics.base.errors import InputError
from precise_dynamics.games import MatrixGame, NormalFormGame, read_losses
from precise_dynamics.games.normal_form import simplest_form

GAME = [[F(3, 2), -1, 1250], [F(1, 4), 0, 6]]
PLAIN = [[7, -2, 5], [-3, 8, 6]]


def parse_table(text):
    game = read_losses(text + "\n")
    return [list(row) for row in game.losses], *(names and list(names) for names in game.labels)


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
        "Plan,10,20,30\nhold,1.5,-1,1250\nraid,0.25,0,6",
        "Troops,10,20,30\n10,1.5,-1,1250\n20,0.25,0,6",
        '"V1" "V2" "V3"\n"1" 1.5 -1 1250\n"2" 0.25 0 6',
        "     [,1] [,2] [,3]\n[1,] 1.50 -1 1250\n[2,] 0.25 0 6",
        "      0  1     2\n0  1.50 -1  1250\n1  0.25  0     6",
        ",Unnamed: 0,0,1,2\n0,0,1.5,-1,1250\n1,1,0.25,0,6",
        ",name,L,M,R\n0,Top,1.5,-1,1250\n1,Low,0.25,0,6",
        ",,Player B,,\n,,B1,B2,B3\nPlayer A,A1,1.5,-1,1250\n,A2,0.25,0,6",
        ",,Player B,,\n,,1,2,3\nPlayer A,1,1.5,-1,1250\n,2,0.25,0,6",
        ',"(2,0)","(1,1)","(0,2)"\n"(1,0)",1.5,-1,1250\n"(0,1)",0.25,0,6',
        "| | L | M | R |\n|:-|--:|---|---|\n| **U** | $1.5$ | -1 | 1250 |\n| D | 0.25 | 0 | 6 |",
        "```csv\n1.5,-1,1250\n0.25,0,6\n```\n",
        "5,20,100\nTop,1.5,-1,1250\nLow,0.25,0,6",
        "      1  2     5\n10  1.50 -1  1250\n25  0.25  0     6",
        "      0  1     2\n0  1.50 -1  1250\n1  0.25  0     6\n\n[2 rows x 3 columns]",
        "       Col 1  Col 2  Col 3\nRow 1  1.50  -1  1250\nRow 2  0.25  0  6",
        "Bid 5 1.5 -1 1250\nBid 20 0.25 0 6",
        "Player 1 / Player 2\tCol 1\tCol 2\tCol 3\nRow 1\t1.5\t\u20111\t1250\nRow 2\t0.25\t0\t6",
        "   | L M R\n---+---\nU | 1.5 -1 1250\nD | 0.25 0 6",
        ' $ 1.50 , $ (1.00)," $ 1,250.00 "\n $ 0.25 , $ -   , $ 6.00 ',
        "1.5, -1, 1250;\n0.25, 0, 6;\n",
        ">> A\nA = 2×3\n\n 1.5 -1 1250\n 0.25 0 6",
        "julia> A\n2×3 Matrix{Rational{Int64}}:\n 3//2 -1//1 1250//1\n 1//4 0//1 6//1",
        "Float32[1.5 -1.0 1250.0; 0.25 0.0 6.0]",
        "Out[3]: \narray([[1.5, -1, 1250],  # top, or up\n  [0.25, 0, 6]])",
        "Out[1]= {{3/2, -1, 1250}, {1/4, 0, 6}} // MatrixForm",
        "A = [ ...\n 1.5 -1 ...\n 1250; % top\n 0.25 0 6];",
        "[1.5, -1, 1250]\n[0.25, 0, 6]",
        "⎡3/2  -1  1250⎤\n⎢             ⎥\n⎣1/4  0    6  ⎦",
        "Plan,L,M,R\n,EUR,EUR,EUR\nTop,1.5,-1,1250\nLow,0.25,0,6",
        "Payoffs for the player 1\n\nTop 1.5 -1 1250\nLow 0.25 0 6",
        "Game 7\n\tCol 1\tCol 2\tCol 3\nBuy 10\t1.5\t-1\t1250\nSell 20\t0.25\t0\t6",
        "Our very first game\nRow\\Col 1 2 3\nTop 1.5 -1 1250\nLow 0.25 0 6",
        "Payoffs:\n[[(1.5), -(1), 1250], [(1/4), 0, 6]]",
        r"\begin{pmatrix} \left(\frac32\right) & (-1) & (1250) \\ \frac1{4} & 0 & 6 \end{pmatrix}",
        r"\begin{tabular}{lrrr} \alpha & 1.5 & (1) & 1250 \\ \beta & .25 & 0 & 6 \end{tabular}",
        "2 3\n1.5 -1 1250\n0.25 0 6",
        "1,5 -1 1250\n0,25 0 6",
        "A =\n\n   1.5 -1 1250\n   0.25 0 6\n",
        "2×3 Matrix{Float64}:\n 1.5 -1.0 1250.0\n 0.25 0.0 6.0",
        "[[1.5, -1, 1250], [0.25, 0, 6],]",
        "A = [[Fraction(3, 2), -1, np.int64(1250)],  \n  ['1/4', 0, 6]]",
        "((1.5, -1, 1250), (1 / 4, 0, 6))",
        "[(1.5, -1, 1250), (0.25, 0, 6)]",
        "[[ 1.50e+00 -1.00e+00\n   1.25e+03]\n [ 2.50e-01  0.00e+00\n  6.00e+00]]",
        "[array([1.5, -1, 1250]), array([0.25, 0, 6])]",
        "Matrix([\n[3/2, -1, 1250],\n[1/4,  0,    6]])",
        "% the game\nA = [1.5 -1 1250; 1/4 0 6];",
        "[1.5, -1, 1250\n 0.25, 0, 6]",
        "1.5 -1 1250; 0.25 0 6",
        "{{3/2, -1, 1.25*^3}, {1/4, 0, 6}}",
        r"\[ A_\delta = \begin{pmatrix} 1\tfrac12 & -1 & 1.25 \times 10^{3} \\[2pt]"
        r"\frac{1}{4} & \phantom{-}0 & 6 \\ \end{pmatrix}. \]",
        r"\left(\begin{array}{r|rr} \dfrac{3}{2} & -\frac{2}{2} & 1250 \\ .25 & 0 & 6"
        r"\end{array}\right)",
        r"\begin{tabular}{c|ccc} & \multicolumn{3}{c}{Player 2} \\ & $L$ & $M$ & $R$ \\ \hline "
        r"\textbf{U} & $1.5$ & $-1$ & 1250 \\ D & 25\% & 0 & 6 \\ \hline \end{tabular}",
    ],
)
def test_ordinary_tables(text):
    assert parse_table(text)[0] == GAME


def test_labels():
    text = 'A title\n;"Left; far";=R\nTop;0;1\n2 fingers;1;0\n'
    assert parse_table(text) == ([[0, 1], [1, 0]], ["Top", "2 fingers"], ["Left; far", "=R"])
    assert parse_table("L,R\n0,1\n1,0") == ([[0, 1], [1, 0]], None, ["L", "R"])
    assert parse_table("Plan,L,R\n,EUR,EUR\nU,7,2")[1:] == (["U"], ["L", "R"])
    assert parse_table("| | L | R |\n|---|---|---|\n| U | 7 | 2 |")[1:] == (["U"], ["L", "R"])


@pytest.mark.parametrize(
    "text",
    [
        "2,4/0,1/5,3",
        "4,0,7/8,1,1",
        "0,1/1,0",
        "1,3/2,4",
        "1,2/3,4",
        "1,2,3/4,5,6/7,8,9",
        "1,2/3,4/5,6",
        "-1,0,1/1,-1,0/0,1,-1",
    ],
)
def test_plain_games_stay_plain(text):
    rows = [list(map(int, row.split(","))) for row in text.split("/")]
    assert parse_table(text.replace("/", "\n")) == (rows, None, None)


@pytest.mark.parametrize(
    "text",
    [",0\n0,7\n1,5", "   0\n0  7\n1  5", "| L |\n|--:|\n| 7 |\n| 5 |", "    L\nU   7,-7\nD   5,-5"],
)
def test_one_column(text):
    assert read_losses(text) == MatrixGame.from_losses([[7], [5]])


@pytest.mark.parametrize("text", ["A,0,1\nB,1,0", "r1,0,1\nr2,1,0"])
def test_a_name_like_the_others_is_no_corner(text):
    assert parse_table(text)[0] == [[0, 1], [1, 0]]


def test_whole_numbers_with_decimal_commas():
    assert parse_table("7,0;-2,0;5,0\n-3,0;8,0;6,0")[0] == PLAIN


def test_brackets_hold_no_names():
    assert parse_table("[[0, 1, 2], [1, 0, 1], [2, 1, 0]]")[0] == [[0, 1, 2], [1, 0, 1], [2, 1, 0]]


@pytest.mark.parametrize(
    "text",
    [
        "(3,3),(0,-5)\n(5,0),(1,1)",
        ',C,D\nC,"3, 3","0, -5"\nD,"5, 0","1, 1"',
        "3,3 0,-5\n5,0 1,1",
        "      C      D\nC  3, 3  0, -5\nD  5, 0   1, 1",
        "(3; 3);(0; -5)\n(5; 0);(1; 1)",
        "[[(3, 3), (0, -5)], [(5, 0), (1, 1)]]",
        "[(3, 3) (0, -5); (5, 0) (1, 1)]",
        "(3,3) (0,-5); (5,0) (1,1)",
        ',C,D\nC,"[3, 3]","[0, -5]"\nD,"[5, 0]","[1, 1]"',
        '"(np.int64(3), np.float64(3.0))","(0, -5)"\n"(5, 0)","(Fraction(2, 2), 1)"',
        r"\begin{pmatrix} 3,3 & 0,-5 \\ 5,0 & (1,1) \end{pmatrix}",
    ],
)
def test_pairs(text):
    assert read_losses(text) == NormalFormGame.from_losses([[[3, 0], [5, 1]], [[3, -5], [0, 1]]])


TWO_READINGS = {
    "0,1,2\n7,-2,5\n-3,8,6": {"--header": PLAIN, "--no-header": [[0, 1, 2], *PLAIN]},
    "Bid,5,10,15\nLow,7,-2,5\nTop,-3,8,6": {
        "--header": PLAIN,
        "--no-header": [[5, 10, 15], *PLAIN],
    },
    "Price,50,20,10\nLow,7,-2,5\nTop,-3,8,6": {
        "--header": PLAIN,
        "--no-header": [[50, 20, 10], *PLAIN],
    },
    "Stake,L,M,R\n5,7,-2,5\n20,-3,8,6": {
        "--labels": PLAIN,
        "--no-labels": [[5, 7, -2, 5], [20, -3, 8, 6]],
    },
    '"V1"\n"1" 7\n"2" 5': {"--header": [[7], [5]], "--no-header": [[1, 7], [2, 5]]},
    "(3, 8)\n(0, 7)": {
        "--comma separator": [[3, 8], [0, 7]],
        "--comma pair": ([[3], [0]], [[8], [7]]),
    },
    "0,7,-2,5\n1,-3,8,6": {"--labels": PLAIN, "--no-labels": [[0, 7, -2, 5], [1, -3, 8, 6]]},
    "Troops,L,R\n10,9,4\n20,5,8": {
        "--labels": [[9, 4], [5, 8]],
        "--no-labels": [[10, 9, 4], [20, 5, 8]],
    },
    "2 2\n3 -1\n-2 4": {"--header": [[3, -1], [-2, 4]], "--no-header": [[2, 2], [3, -1], [-2, 4]]},
    "Left Right\n1 7 3\n2 5 6": {
        "--header": [[7, 3], [5, 6]],
        "--no-header --no-labels": [[1, 7, 3], [2, 5, 6]],
    },
    ",L,R,Row min\nU,9,4,4\nD,5,8,5": {
        "--summary": [[9, 4], [5, 8]],
        "--no-summary": [[9, 4, 4], [5, 8, 5]],
    },
    ",L,R\n1,9,4\n2,5,8\nTotal,14,12": {
        "--summary": [[9, 4], [5, 8]],
        "--no-summary": [[9, 4], [5, 8], [14, 12]],
    },
    "9,4,13\n5,8,13\n14,12,26": {
        "--summary": [[9, 4], [5, 8]],
        "--no-summary": [[9, 4, 13], [5, 8, 13], [14, 12, 26]],
    },
    "3 0\n5 1\n\n3 5\n0 1": {
        "--block 1": [[3, 0], [5, 1]],
        "--block 2": [[3, 5], [0, 1]],
        "--block all": [[3, 0], [5, 1], [3, 5], [0, 1]],
        "--block players": ([[3, 0], [5, 1]], [[3, 5], [0, 1]]),
    },
    "3,0,,3,5\n5,1,,0,1": {
        "--block 1": [[3, 0], [5, 1]],
        "--block 2": [[3, 5], [0, 1]],
        "--block all": [[3, 0, 3, 5], [5, 1, 0, 1]],
        "--block players": ([[3, 0], [5, 1]], [[3, 5], [0, 1]]),
    },
    "Ann\n,L,R\nU,3,0\nD,5,1\nBob\n,L,R\nU,3,5\nD,0,1": {
        "--block 1": [[3, 0], [5, 1]],
        "--block 2": [[3, 5], [0, 1]],
        "--block players": ([[3, 0], [5, 1]], [[3, 5], [0, 1]]),
    },
    ',L,R\nU,"60,40","90,10"\nD,"80,20","70,30"': {
        "--comma pair": ([[60, 90], [80, 70]], [[40, 10], [20, 30]]),
        "--comma decimal": [[60.4, 90.1], [80.2, 70.3]],
    },
    "Ann\n3 0\nBob\n3 5": {
        "--block 1": [[3, 0]],
        "--block 2": [[3, 5]],
        "--block players": ([[3, 0]], [[3, 5]]),
    },
    "Bi matrix game:\n\nRow player:\n[[4 0]\n [2 1]]\n\nColumn player:\n[[1 2]\n [0 5]]": {
        "--block 1": [[4, 0], [2, 1]],
        "--block 2": [[1, 2], [0, 5]],
        "--block players": ([[4, 0], [2, 1]], [[1, 2], [0, 5]]),
    },
    "Up 3,1\nDown 0,2": {
        "--labels": [[1], [2]],
        "--comma pair": ([[3], [0]], [[1], [2]]),
        "--comma decimal": [[3.1], [0.2]],
    },
    "100,200 300,400": {
        "--comma pair": ([[100, 300]], [[200, 400]]),
        "--comma decimal": [[100.2, 300.4]],
        "--comma thousands": [[100200, 300400]],
    },
    ",Left,,Right,\n,P1,P2,P1,P2\nUp,4,1,0,2": {"--header": [[4, 1, 0, 2]]},
    "Stake;7\nr1;2\nr2;0": {"--header": [[2], [0]], "--no-header": [[7], [2], [0]]},
    "U\t0,5\nD\t0,3": {"--comma pair": ([[0], [0]], [[5], [3]]), "--comma decimal": [[0.5], [0.3]]},
    "9,4;5,8": {
        "--comma separator": [[9, 4], [5, 8]],
        "--comma decimal": [[9.4, 5.8]],
        "--comma pair": ([[9, 5]], [[4, 8]]),
    },
    "1.234;2\n3;4": {
        "--comma decimal": [[1234, 2], [3, 4]],
        "--comma thousands": [[1.234, 2], [3, 4]],
    },
    "1,234\t2\n3\t4": {
        "--comma decimal": [[1.234, 2], [3, 4]],
        "--comma thousands": [[1234, 2], [3, 4]],
    },
}


def game_of(rows):
    """A tuple holds a matrix for each player."""
    if isinstance(rows, tuple):
        return simplest_form(NormalFormGame.from_losses(rows))
    return MatrixGame.from_losses(rows)


def advice(message):
    return re.findall(r"\((--[\w -]+)\)", message)


def as_keywords(flags):
    found = re.findall(r"--(no-)?(\w+)(?: (\w+))?", flags)
    return {name: value or not negated for negated, name, value in found}


@pytest.mark.parametrize("text", TWO_READINGS)
def test_each_piece_of_advice_gives_its_game(text, tmp_path):
    (path := tmp_path / "g.csv").write_text(text)
    with pytest.raises(InputError) as asked:
        read_losses(path)
    offered = advice(str(asked.value))
    assert len(offered) == len(TWO_READINGS[text])
    for flags, rows in TWO_READINGS[text].items():
        assert any(flags.startswith(flag) for flag in offered)
        assert read_losses(path, **as_keywords(flags)) == game_of(rows), flags


@pytest.mark.parametrize("text", ["3,0\n\n3,5", ",L,R\nU,3,0\n\n,L,R\nU,3,5", "A=[3 0]\nB=[3 5]"])
def test_a_block_of_one_row_for_each_player(text):
    assert read_losses(text, block="players") == game_of(([[3, 0]], [[3, 5]]))


def test_a_block_of_one_column_for_each_player():
    assert read_losses("3,,3\n5,,0", block="players") == game_of(([[3], [5]], [[3], [0]]))


def test_a_comma_that_is_said_to_be_decimal_separates_nothing():
    assert read_losses("1,5\n2,5", comma="decimal") == game_of([[1.5], [2.5]])


def test_summaries_on_both_sides_leave_their_corner_empty():
    text = ",L,R,Row min\nU,9,4,4\nD,5,8,5\nColumn max,9,8,"
    assert read_losses(text, summary=True) == MatrixGame.from_losses([[9, 4], [5, 8]])


def test_names_that_misfit_never_cost_a_row():
    text = "Far left Far right\n5 2\n3 4\n1 1"
    with pytest.raises(InputError, match="start the line with #"):
        read_losses(text, header=True)
    assert read_losses(f"# {text}").shape == (3, 2)
    assert read_losses("Bids in euros, 2024\n5 20\n3 4\n1 1", header=True).labels[1] == ("5", "20")


@pytest.mark.parametrize(
    ("title", "table", "options"),
    [
        ("Rock Paper Scissors", "1 2 3\n7 -2 5\n-3 8 6", {"header": True}),
        ("Our own pricing game", "Stake 10 20 30\nLow 7 -2 5\nTop -3 8 6", {"header": True}),
        ("Our own pricing game", "Row\\Col 5 20 21\nLow 7 -2 5\nTop -3 8 6", {}),
        ("Big game", "2 2\n7 -2\n-3 8", {"header": True}),
    ],
)
def test_a_title_that_fits_the_columns_is_not_taken_for_their_names(title, table, options):
    for given in ({}, options):
        with pytest.raises(InputError, match="line 1 may name the columns, or be a title"):
            read_losses(f"{title}\n{table}", **given)
    assert read_losses(f"# {title}\n{table}", **options).losses[0][:2] == (7, -2)
    quoted = " ".join(f'"{word}"' for word in title.split())
    assert read_losses(f"{quoted}\n{table}").shape[0] == 3


def test_labels_that_look_like_spoilt_numbers():
    text = "0-9,7,-2,5\nmore,-3,8,6"
    with pytest.raises(InputError, match="add --labels"):
        read_losses(text)
    assert read_losses(text, labels=True) == MatrixGame.from_losses(PLAIN)


def test_a_missing_file_is_not_taken_for_a_matrix():
    with pytest.raises(InputError, match="cannot read"):
        read_losses("[old] draft; 2.csv")


def reachable(text, options):
    """Return the games that following every offered answer leads to."""
    try:
        return [read_losses(text, **options)]
    except InputError as error:
        answers = (new for new in map(as_keywords, advice(str(error))) if new.keys() - options)
        return [game for answer in answers for game in reachable(text, options | answer)]


def test_numbered_margins_are_never_misread():
    rng = random.Random(1)
    for _ in range(600):
        m, n, separator = rng.randint(2, 4), rng.randint(2, 4), rng.choice(",;\t ")
        game = [[rng.randint(-9, 9) for _ in range(n)] for _ in range(m)]
        first, step = rng.choice([(0, 1), (1, 1), (10, 10)])
        side = rng.choice([None, range(first, 99, step), "UVWX"])
        top = rng.choice([None, range(first, 99, step)[:n], "ABCD"[:n]])
        rows = [[*side[i : i + 1], *row] if side else row for i, row in enumerate(game)]
        if top:
            rows.insert(0, [rng.choice(['""', "Troops", "Row\\Col"])] * bool(side) + [*top])
        text = "\n".join(separator.join(map(str, row)) for row in rows)
        expected = MatrixGame.from_losses(game)
        assert expected in reachable(text, {}), text
        assert read_losses(text, header=bool(top), labels=bool(side)) == expected, text


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "no rows of numbers"),
        ("1,2\n3", "ragged: line 2"),
        ("Top,1\nLow,2,3", "ragged: line 1"),
        ("1,,2\n3,4,5", "line 1, column 2: the cell is empty"),
        (",2\n3,4", "an empty cell, 2.*--header"),
        (",2,5\n3,4,1\n7,0,2", "an empty cell"),
        ("nan,nan\n1,2", "'nan' is not a finite"),
        ("#N/A,#DIV/0!\n1,2", "#N/A"),
        ("2-Jan,1\n3-Jan,2", "2-Jan"),
        ("x,2\n3,4", "x, 2.*--header"),
        ("Top 1 2\n3 4", "line"),
        ("Up 3 1 4\nUp 0 2 7\nDown 2 0 1\nDown 1 5 6", "two rows for each action"),
        ("1,2\nx,y", "line 2, column 1"),
        (",L,R\nTop,,\nLow,1,2", "line 2 has a label but no numbers"),
        ('A,1,2\n\n"B b,3,4\nC,5,6', "line 3"),
        (",L,M,R\nTop,1,,2\nLow,3,,4", "column 3 has a name but no numbers"),
        ("Col a,Col b,Col c\n1,2,\n3,4,", "column 3 has a name but no numbers"),
        ("(1,5);2\n3;4", "not a finite"),
        ("1.234;2\n3;4", "ambiguous"),
        ("1,234\t2\n3\t4", "ambiguous"),
        ("1,5;2.5\n3;4", "decimal comma"),
        ("A,B,C\n1,5,6\n2,7,8\n3,9,9", "name the rows"),
        ("0,1,2\n0.5,1.0,2.0", "name the columns"),
        ("Payoff matrix\n1 2 3\n2 5 6", "be a title"),
        ("A,B,C\n5,2\n3,4", "do not match"),
        (",L,R\nA,1,2\nB,3,4\nTotal,4,6", "'Total', may sum up"),
        ("(1,-1),(2,x)\n(0,0),(3,-3)", "line 1"),
        ("A =\n\n  1.0e+03 *\n\n  0.5 1.2\n  0.1 0.3", "common factor"),
        ("A =\n\n  Common scale factor is 1000\n\n  0.5 1.2\n  0.1 0.3", "common factor"),
        ("  Columns 1 through 2\n\n 5 2\n 3 4\n\n  Column 3\n\n 7\n 1", "split the columns"),
        ("%%MatrixMarket matrix coordinate real general\n2 2 2\n1 1 5\n2 2 7", "Matrix Market"),
        ("row,col,payoff\nU,L,2\nU,R,8\nD,L,9\nD,R,7", "pivot"),
        (",Left,Right\nUp,4;1,0;2\nDown,2;0,1;5", "'Up,4' may be a row's name"),
        ("L,R\nUp: 3, 1\nDown: 0, 2", "'Up: 3' may be a row's name"),
        (",Left,,Right,\nUp,4,1,0,2\nDown,2,0,1,5", "two columns for each action"),
        (",L,R\nUp,4,0\n,1,2\nDown,2,1\n,0,5", "two rows for each action"),
        (",L,R\n,7,3\nDown,2,4", "repeat or are missing"),
        ("U,3,0\n\nU,3,5", "repeat or are missing"),
        ("Plan,L,R\nUp,x,y\nDown,1,2", "line 2 has a label but no numbers"),
        ("U,3,0,1\n\n,L,R\nU,3,5\nD,1,1", "2 blocks"),
        ("{{1 1/2, 3}}", "'1 1/2' is not one number"),
        ("{{1 1/2}, {3 4}}", "'1 1/2' is not one number"),
        ("[[1 250, 3]]", "'1 250' is not one number"),
        (r"\begin{pmatrix} \frac123 \end{pmatrix}", "'1/2 3' is not"),
        (r"\begin{pmatrix} \frac{1}{2}3 \end{pmatrix}", "'1/2 3' is not"),
        (r"\begin{pmatrix} \frac{1 1}{2} \end{pmatrix}", "is not a finite"),
        (r"\begin{pmatrix} 10^23 \end{pmatrix}", "is not a finite"),
        (r"\begin{pmatrix} 1~2 \end{pmatrix}", "'1 2' is not"),
        ("[[1 2]\n ...\n [3 4]]", "brackets"),
        ("[[1, 2], [3]]", "ragged: row 2"),
        ("[[1, 2], [3, 4]].T", "line 1"),
        ("[1 2; 3 4]'", "line 1"),
        ("-[[1, 2], [3, 4]]", "line 1"),
        ("[1 - 2; 3 + 4]", "'-' is not"),
        ("[3,3 0,5; 5,0 1,1]", "'3 0' is not"),
        ("[[[3, 3], [0, 5]], [[5, 0], [1, 1]]]", "pairs"),
        ("[[1 2 ... 8 9]\n ...\n [1 2 ... 8 9]]", "brackets"),
        (r"\frac12 \begin{pmatrix} 1 & 2 \\ 3 & 4 \end{pmatrix}", "not applied"),
        (r"\begin{pmatrix} 1 & 2 \\ 3 & 4 \end{pmatrix}^T", "not applied"),
        (r"\begin{pmatrix} \frac12 + \delta & 2 \\ 3 & 4 \end{pmatrix}", "row 1, column 1"),
        (r"\begin{pmatrix} a & b \\ 3 & 4 \end{pmatrix}", "row 1, column 1"),
        ("[[a, b], [3, 4]]", "row 1, column 1"),
        ("[[a, 1], [b, 4]]", "row 1, column 1"),
        ("1e999999999,1", "limit"),
        pytest.param("0," * 4_000_001, "limit", id="huge"),
    ],
)
def test_doubtful_tables_are_refused(text, cause):
    with pytest.raises(InputError, match=cause):
        parse_table(text)


def test_a_player_with_one_named_action_is_never_misread():
    rng = random.Random(2)
    for _ in range(300):
        m, n = rng.choice([(1, 1), (1, 2), (1, 3), (2, 1), (3, 1)])
        first, second = ([[rng.randint(0, 9) for _ in range(n)] for _ in range(m)] for _ in "xy")
        separator = rng.choice(",;\t ")
        form = rng.choice(["{}", "({}, {})", "{},{}" if separator != "," else "{}"])
        rows = [
            [name, *map(form.format, own, other)]
            for name, own, other in zip(["Up", "Mid", "Down"], first, second, strict=False)
        ]
        rows[:0] = rng.choice([[], [["Payoffs"]], [[rng.choice(['""', "Plan"]), *"LMR"[:n]]]])
        text = "\n".join(map(separator.join, rows)) + "\n"
        assert game_of(first if form == "{}" else (first, second)) in reachable(text, {}), text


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
        assert MatrixGame.from_losses(game) in reachable(text, {}), text
