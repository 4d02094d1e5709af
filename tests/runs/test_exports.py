import csv
import json
import tracemalloc

import numpy as np
import pytest

from precise_dynamics import (
    OGDA,
    OMWU,
    MatrixGame,
    RegretMatching,
    a_delta,
    random_game,
    rock_paper_scissors,
    save_run,
    simulate,
)
from precise_dynamics.runs.storage import exports

CHAOS = MatrixGame.from_losses([[1, 0], [0, 2]])


def read_csv(path):
    with open(path, newline="") as file:
        return list(csv.DictReader(file))


@pytest.mark.parametrize(
    ("game", "rule", "options"),
    [
        (CHAOS, OMWU(3), {}),
        (CHAOS, OMWU(3), {"arithmetic": "mpmath"}),
        (random_game(3, 2), OGDA(1), {"measures": ["best", "distance"], "alternate": True}),
        (rock_paper_scissors(), RegretMatching(), {}),
    ],
)
def test_both_formats_hold_every_round_as_at_gives_it(tmp_path, game, rule, options):
    run = simulate(game, rule, 140, digits=20, **options)
    assert str(save_run(run, tmp_path / "run.csv")).endswith("140 rows, every round")
    save_run(run, tmp_path / "run.json")
    listed, table = json.loads((tmp_path / "run.json").read_text()), read_csv(tmp_path / "run.csv")
    for t in range(140, 0, -23):
        text = run.at(t).as_text()
        assert listed["rounds"][t - 1] == text
        others = [text[name] for name in ("gap", *run.last.measures)]
        assert list(table[t - 1].values()) == [str(t), *text["x"], *text["y"], *others]


def test_a_float64_export_follows_the_run_through_chaos(tmp_path):
    run = simulate(CHAOS, OMWU(3), 3000, arithmetic="float64")
    save_run(run, tmp_path / "run.csv")
    assert [float(row["x1"]) for row in read_csv(tmp_path / "run.csv")] == list(run.xs[:, 0])


@pytest.mark.parametrize(
    ("steps", "every", "rounds"),
    [(1, 1, [1]), (1, 5, [1]), (6, 3, [1, 3, 6]), (7, 3, [1, 3, 6, 7]), (4, "1e9", [1, 4])],
)
def test_every_keeps_both_ends(tmp_path, steps, every, rounds):
    export = save_run(simulate(CHAOS, OMWU(), steps, digits=5), tmp_path / "a.csv", every=every)
    assert [int(row["t"]) for row in read_csv(export.path)] == rounds
    assert export.rows == len(rounds)


def test_a_sample_loses_no_peak(tmp_path, monkeypatch):
    monkeypatch.setattr(exports, "_USUAL_ROWS", 1000)
    monkeypatch.setattr(exports, "_SAMPLE_ROWS", 400)
    run = simulate(a_delta(0.1), OMWU(), 4000, digits=10)
    export = save_run(run, tmp_path / "run.csv")
    rounds = [int(row["t"]) for row in read_csv(export.path)]
    gaps = run.gaps
    peaks = 2 + np.flatnonzero(
        (gaps[1:-1] > gaps[:-2]) & (gaps[1:-1] > gaps[2:]) & (gaps[1:-1] > 0.2)
    )
    assert len(peaks) > 4
    assert {1, *peaks, 4000} <= set(rounds)
    assert len(rounds) == export.rows <= 402
    assert "a sample" in str(export)


@pytest.mark.parametrize("name", ["run.csv", "run.json"])
def test_exports_stream(tmp_path, name):
    run = simulate(a_delta(0.1), OMWU(), 700)
    tracemalloc.start()
    try:
        save_run(run, tmp_path / name)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < (tmp_path / name).stat().st_size / 4
