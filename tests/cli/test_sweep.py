import csv
import json

import pytest

from precise_dynamics.runs.sweeps.points import SweepPoint
from tests.cli.processes import KILL, KILLED, interrupt


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_rows_match_single_commands_and_a_failure_is_a_row(dynamics, tmp_path):
    lists = "--delta", "0.1,0.7", "--delta", "0.2", "--regularizer", "entropy, euclidean"
    outcome = dynamics("sweep", "stages", *lists, "--jobs", 1, "--json", "--plot", "sweep.svg")
    rows = outcome.json["rows"]
    assert outcome.status == 3
    assert "2 of 6 points failed" in outcome.err
    assert [row["delta"] for row in rows] == ["0.1", "0.1", "0.7", "0.7", "0.2", "0.2"]
    single = dynamics("stages", "--delta", 0.1, "--regularizer", "euclidean", "--json").result
    assert rows[1] == {"delta": "0.1", "regularizer": "euclidean", **single, "error": None}
    assert rows[2]["T1"] is None
    assert "between 0 and 1/2" in rows[2]["error"]
    assert "<svg" in (tmp_path / "sweep.svg").read_text()


def test_the_table_is_tidy_and_file_names_stay_text(dynamics, tmp_path):
    (tmp_path / "=a,b.csv").write_text("1,0\n0,2\n")
    (tmp_path / "wide.csv").write_text("1,0,3\n0,2,-1\n")
    games = "--losses", "=a,b.csv", "--losses", "wide.csv"
    options = "--steps 5 --digits 5 --algorithm omwu,rm --eta 1,2 --measures regret --jobs 1"
    outcome = dynamics("sweep", "run", *games, *options.split(), "--out", "table.csv")
    assert outcome.status == 0
    with open("table.csv", newline="") as file:
        rows = list(csv.DictReader(file))
    assert [(row["algorithm"], row["eta"]) for row in rows[:3]] == [
        ("omwu", "1"),
        ("omwu", "2"),
        ("rm", ""),
    ]
    assert [rows[0]["losses"], rows[3]["losses"]] == ["'=a,b.csv", "wide.csv"]
    assert [bool(row["y3"]) for row in rows] == [False] * 3 + [True] * 3
    assert list(rows[0])[-8:-2] == ["y1", "y2", "y3", "gap", "regret_x", "regret_y"]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("stages", "--delta"),
        ("stages --delta 0.7,0.8", "between 0 and 1/2"),
        ("stages --delta 0.1,,0.2", "empty item"),
        ("stages --delta 0.1 --algorithm rm,rm+ --eta 1", "no step size"),
        ("stages --delta 0.1 --jobs 0", "whole number"),
        ("stages --delta 0.1 --jobs 2 --scheduler tcp://127.0.0.1:1", "keep just one"),
        ("stages --delta 0.1 --out absent/table.csv", "cannot write"),
        ("stages --delta 0.1 --plot a.png --plot-y T4", "cannot plot 'T4'"),
        ("stages --delta 0.1 --plot-x delta", "need --plot"),
        ("run --delta 0.1", "--steps"),
        ("run --delta 0.1 --game matching-pennies --steps 5", "keep just one"),
        ("run --losses game.csv --steps 5 --out game.csv", "the game's file"),
        ("run --delta 0.1 --steps 5 --arithmetic quad", "unknown arithmetic"),
        ("run --delta {0} --steps {0} --eta {0}".format(",".join(["1"] * 50)), "125,000 points"),
    ],
    ids=lambda text: text[:50],
)
def test_bad_input(dynamics, tmp_path, arguments, cause):
    (tmp_path / "game.csv").write_text("1,0\n0,2\n")
    outcome = dynamics("sweep", *arguments.split())
    assert (outcome.status, outcome.out) == (2, "")
    assert cause in outcome.err


def test_a_killed_sweep_skips_its_finished_points(dynamics, tmp_path, monkeypatch):
    arguments = "sweep", "run", "--delta", 0.01, "--steps", "5,6,7", "--out", "table.json"
    journal = tmp_path / "table.json.points"

    def has_a_point():
        return journal.exists() and journal.read_bytes().endswith(b'"]')

    assert interrupt([*arguments, "--jobs", 2], has_a_point, KILL)[0] == KILLED
    assert not (tmp_path / "table.json").exists()
    computed, compute = [], SweepPoint.result
    monkeypatch.setattr(SweepPoint, "result", lambda p: computed.append(p.steps) or compute(p))
    outcome = dynamics(*arguments, "--jobs", 1, "--json")
    assert len(computed) == 2
    assert "1 of 3 points are finished" in outcome.err
    assert json.loads((tmp_path / "table.json").read_text()) == outcome.result
    single = dynamics("run", "--delta", 0.01, "--steps", 5, "--json").result
    assert (single.pop("shape"), single.pop("strategies")) == ([2, 2], [single["x"], single["y"]])
    assert single.items() < outcome.json["rows"][0].items()


def test_ctrl_c_without_out_prints_the_finished_points(dynamics, monkeypatch):
    def compute(point):
        if point.steps == 2:
            raise KeyboardInterrupt
        return {"gap": "0.25"}

    monkeypatch.setattr(SweepPoint, "result", compute)
    outcome = dynamics("sweep", "run", "--delta", 0.1, "--steps", "1,2", "--jobs", 1, "--json")
    assert outcome.status == 130
    assert [row["gap"] for row in outcome.json["rows"]] == ["0.25"]
