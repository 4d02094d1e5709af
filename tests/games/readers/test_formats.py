import io
import random
import re
import zipfile
from fractions import Fraction as F

import numpy as np
import openpyxl
import pytest

from precise_dynamics.base.errors import InputError
from precise_dynamics.games import (
    MatrixGame,
    NormalFormGame,
    game_from_dict,
    read_losses,
    read_payoffs,
)


def saved(save, array, **options):
    file = io.BytesIO()
    save(file, array, **options)
    return file.getvalue()


def workbook(*sheets):
    book, file = openpyxl.Workbook(), io.BytesIO()
    for rows in sheets:
        sheet = book.create_sheet()
        for row in rows:
            sheet.append(row)
    book.save(file)
    return file.getvalue()


ROWS = [[0.5, 0, 5], [-2, 4, 0]]
HEAD = 'NFG 1 R "" { "a" "b" } { 1 2 }\n'
FILES = {
    "book.xlsx": workbook(
        [["Notes"]], [["Title"], [], [None, 1, 2, 3], ["x", 0.5, 0, "5"], ["y", -2, 4, 0]]
    ),
    "pairs.csv": b'"(.5, 1/2)","(0,1)","(5,-4)"\n"(-2,3)","(4,-3)","(0,1)"',
    "numpy.txt": b"A = np.array([[ 0.5, 0., 5. ],\n [-2., 4., 0.]], dtype=float32)",
    "paper.tex": rb"$A=\begin{bmatrix} \frac12 & 0 & 5 \\ -2 & 4 & 0 \end{bmatrix}$",
    "players.json": b'{"payoffs": [[[0.5, 0, 5], [-2, 4, 0]], [[-0.5, 0, -5], [2, -4, 0]]]}',
    "sheet.csv": "\ufeffTitle\n;Ä;B;C\nx;0,5;0;5\ny;-2;4;0\n".encode(),
    "plain.CSV": b',0,1,2\n0,"1/2",0,5\n1,-2,4,0\n',
    "savetxt.txt": saved(np.savetxt, ROWS, header="a b c", footer="end"),
    "c.npy": saved(np.save, np.array(ROWS)),
    "fortran.npy": saved(np.save, np.asfortranarray(ROWS, ">f4")),
    "text.npy": saved(np.save, np.array(ROWS).astype("U4")),
    "rows.json": b'[["1/2", 0, 5.0], [-2, 4, 0]]',
    "object.json": b'{"payoffs": [[1, 0, 10], [-4, 8, 0]], "scale": {"base": 2, "exponent": -1},'
    b' "row_labels": ["x", "y"]}',
    "payoff.nfg": b'NFG 1 D "" { "a" "b" } { 2 3 } .5 1/2 -2 3 0 1 4 -3 5e0 -4 0 1',
    "outcome.nfg": b'NFG 1 R "a \\" {" { "" "" } { { "}" "\\"" } { "" "" "" } } "two\nlines 1"\n'
    b'{ { "" 4, -4, } { "" 1/2 -.5 } { "" -2,2 } { "" 5, -5 } } 2 3 0 1 4 0',
}


@pytest.mark.parametrize("name", FILES)
def test_every_format_gives_the_same_game(name, tmp_path):
    (tmp_path / name).write_bytes(FILES[name])
    game = read_payoffs(tmp_path / name)
    assert game.losses == MatrixGame.from_payoffs(ROWS).losses
    assert game.loss_sum == -(name in ("pairs.csv", "payoff.nfg"))


def test_json_keeps_every_digit(tmp_path):
    (tmp_path / "g.json").write_text(f"[[0.{'0' * 30}1, 1{'0' * 5000}, 1e400]]")
    assert read_losses(tmp_path / "g.json").losses == ((F(1, 10**31), 10**5000, 10**400),)


@pytest.mark.parametrize(
    ("suffix", "content", "cause"),
    [
        ("csv", "1,2\né,3".encode("cp1252"), "line 2 is not UTF-8"),
        ("xlsx", b"PK", "not an .xlsx file"),
        ("xlsx", workbook([[3, 0, "=A1+1"], [5, 1, "=A2+1"]]), "C1 has no saved value"),
        ("xlsx", workbook([[1.234, 2], [5, "1,5"]]), "'1,5' is not a number with a decimal point"),
        ("ods", b"PK", "as CSV"),
        ("json", b"[[[1, 2]], [[3, 4]]]", "an array for each player"),
        ("npy", saved(np.save, np.array([[F(1)]])), "holds object"),
        ("npy", saved(np.save, np.zeros(3)), "shape"),
        ("npy", FILES["c.npy"][:-1], "damaged"),
        ("npy", FILES["c.npy"].replace(b"(2, 3), }     ", b"(99999,9999),}"), "damaged"),
        ("json", b"[[1, NaN]]", "column 2"),
        ("json", b"[" * 100_000, "nested"),
        ("json", b'{"payoffs": [[1]], "payoffs_y": [[2]]}', "all matrices under"),
        ("npy", FILES["c.npy"] * 2, "several arrays"),
        ("npy", FILES["text.npy"][:-4] + b"\xff" * 4, "damaged"),
        ("json", b'{"losses": [[1]]}', "holds losses"),
        ("json", b'{"payoffs": [[1]], "payoffs": [[2]]}', "twice"),
        ("nfg", HEAD + "1 -1 2", "too few"),
        ("nfg", HEAD + "1 -1 2 -2 3", "line 2: there are too many"),
        ("nfg", HEAD + '{ { "" 1 -1 } } 1 2', "from 0 to 1"),
        ("nfg", HEAD + '"comment', "never closed"),
        ("nfg", 'NFG 1 R "" { } { }', "players"),
        ("nfg", 'NFG 1 R "" { "a" "b" } { 9999 9999 }', "limit"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "",
)
def test_bad_files(suffix, content, cause, tmp_path):
    path = tmp_path / f"g.{suffix}"
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    with pytest.raises(InputError, match=cause):
        read_payoffs(path)


def test_savetxt_gives_the_game_that_npy_gives(tmp_path):
    array = np.random.default_rng(0).normal(size=(4, 5)) * 10.0 ** np.arange(-120, 130, 50)
    array[0, :2] = 0.7, -0.2
    for options in ({}, {"delimiter": ","}, {"fmt": "%.16e"}):
        np.savetxt(tmp_path / "g.txt", array, **options)
        assert read_losses(tmp_path / "g.txt") == MatrixGame.from_losses(array)
    # No float is written so, so these digits are meant.
    assert read_losses("[5.000000000000000001e-01]").losses == ((F(1, 2) + F(1, 10**19),),)


@pytest.mark.parametrize(("stored", "asks"), [("0", True), ("0", False), ("7", True)])
def test_a_zero_that_stands_in_for_a_formula_is_refused(stored, asks, tmp_path):
    """XlsxWriter stores 0 and sets fullCalcOnLoad. A spreadsheet program's 0 is a real one."""
    with (
        zipfile.ZipFile(io.BytesIO(workbook([[3, "=A1+4"], [0, 1]]))) as source,
        zipfile.ZipFile(path := tmp_path / "g.xlsx", "w") as book,
    ):
        for name in source.namelist():
            part = re.sub("<v ?/>|<v></v>", f"<v>{stored}</v>", source.read(name).decode())
            book.writestr(name, part if asks else part.replace('fullCalcOnLoad="1"', ""))
    if (stored, asks) == ("0", True):
        with pytest.raises(InputError, match=r"B1 .* never calculated"):
            read_losses(path)
    else:
        assert read_losses(path) == MatrixGame.from_losses([[3, stored], [0, 1]])


def test_sheets_are_blocks(tmp_path):
    path = tmp_path / "g.xlsx"
    path.write_bytes(workbook([[3, 0], [5, 1]], [[3, 5], [0, 1]]))
    with pytest.raises(InputError, match="--block players"):
        read_payoffs(path)
    assert read_payoffs(path, block=2) == MatrixGame.from_payoffs([[3, 5], [0, 1]])
    assert read_payoffs(path, block="players") == read_payoffs("[3 0; 5 1]", "[3 5; 0 1]")


@pytest.mark.parametrize("shape", [(3,), (2, 3), (2, 3, 4)])
def test_nfg_with_any_number_of_players(shape, tmp_path):
    arrays = np.random.default_rng(0).integers(-99, 99, (len(shape), *shape))
    players, counts = '"" ' * len(shape), " ".join(map(str, shape))
    payoffs = " ".join(map(str, arrays.flatten("F")))
    (tmp_path / "g.nfg").write_text(f'NFG 1 R "" {{ {players}}} {{ {counts} }} {payoffs}')
    assert read_payoffs(tmp_path / "g.nfg") == NormalFormGame.from_payoffs(arrays)


def test_win_rates_that_floats_wrote(tmp_path):
    (tmp_path / "g.nfg").write_text(f"{HEAD} 0.7 {1 - 0.7} 0.8 {1 - 0.8}")
    assert read_payoffs(tmp_path / "g.nfg") == read_payoffs("[0.7 0.8]", "[0.3 0.2]")


def test_nfg_is_never_losses(tmp_path):
    (tmp_path / "g.nfg").write_bytes(FILES["payoff.nfg"])
    with pytest.raises(InputError, match="--payoffs"):
        read_losses(tmp_path / "g.nfg")


@pytest.mark.parametrize("name", FILES)
def test_damaged_files_give_a_game_or_a_message(name, tmp_path):
    rng, path, messages = random.Random(name), tmp_path / name, []
    pieces = [bytes([c]) for c in b'\0\xff\n\r\t ,;."{}[]\\/-#%e019x'] + [b"", b"1e999999", b"null"]
    for _ in range(60 if name.endswith("xlsx") else 200):
        content = bytearray(FILES[name])
        for _ in range(rng.randint(1, 4)):
            start = rng.randrange(len(content) + 1)
            content[start : start + rng.choice([0, 1, 1, 9])] = rng.choice(pieces)
        path.write_bytes(content)
        try:
            game = read_payoffs(path)
        except InputError as error:
            messages.append(str(error))
        else:
            assert game_from_dict(game.to_dict()) == game
    assert messages
    assert all(message.startswith(str(path)) and "\n" not in message for message in messages)
