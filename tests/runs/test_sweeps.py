import socket
from fractions import Fraction

import numpy as np
import pytest

from precise_dynamics import (
    MWU,
    OMWU,
    InputError,
    Limits,
    a_delta,
    random_game,
    simulate,
    sweep,
)
from precise_dynamics.runs import cluster
from precise_dynamics.runs.points import Point
from tests.runs.own_rules import Broken, Hedge


@pytest.fixture
def computed(monkeypatch):
    points, compute = [], Point.result
    monkeypatch.setattr(Point, "result", lambda point: points.append(point) or compute(point))
    return points


def test_processes_take_objects_and_own_rules():
    game = random_game(3, 2, seed=1)
    rows = sweep("run", game=game, rule=[Hedge(), MWU(), Broken()], steps=20, digits=30, jobs=2)
    expected = simulate(game, MWU(), 20, digits=30).as_text()
    assert [expected.items() < row.items() for row in rows] == [True, True, False]
    assert (rows[0]["rule"], rows[0]["error"]) == ("Hedge", None)
    assert "update must return 1 values" in rows[2]["error"]


def test_float64_is_one_point_however_many_digits_the_others_get():
    rows = sweep("run", delta=0.1, steps=5, digits=[5, 9], arithmetic=["arb", "float64"], jobs=1)
    assert [(row["digits"], row["certified"]) for row in rows] == [
        (5, True),
        (None, False),
        (9, True),
    ]


def test_a_limit_fails_one_point_which_is_tried_again(tmp_path, computed):
    options = {"delta": [0.1, 0.01], "jobs": 1, "out": tmp_path / "table.csv"}
    first = sweep("stages", limits=Limits(search_rounds=600), **options)
    assert [row["T3"] for row in first] == [512, None]
    assert "limit of 600 rounds" in first[1]["error"]
    assert [row["T3"] for row in sweep("stages", **options)] == [512, 5112]
    assert len(computed) == 3


def test_finished_points_are_known_by_their_exact_parameters(tmp_path, computed):
    def gaps(**options):
        computed.clear()
        common = {"steps": 9, "digits": 20, "jobs": 1, "out": tmp_path / "table.csv"}
        return [row["gap"] for row in sweep("run", **common | options)], len(computed)

    first, count = gaps(delta=np.array([0.1, 0.2]))
    assert count == 2
    assert gaps(delta=[Fraction(1, 5), "1e-1"], rule=OMWU("1/10")) == (first[::-1], 0)
    assert gaps(game=a_delta(0.1), steps=[9, "9.0", 10])[1] == 1
    for change in ({"digits": 21}, {"arithmetic": "mpmath"}, {"alternate": True}, {"eta_y": 1}):
        assert gaps(delta=0.1, **change)[1] == 1
    assert gaps(delta=0.1, rule=[Hedge(1), Hedge(2), Hedge(1)])[1] == 2

    (tmp_path / "game.csv").write_text("1,0\n0,2\n")
    before, _ = gaps(losses=tmp_path / "game.csv")
    (tmp_path / "game.csv").write_text("1,0\n0,3\n")
    assert gaps(losses=tmp_path / "game.csv")[0] != before


def test_torn_and_edited_points_are_computed_again(tmp_path, computed):
    options = {"delta": [0.1, 0.2, 0.3], "jobs": 1, "out": tmp_path / "table.csv"}
    rows, journal = sweep("stages", **options), tmp_path / "table.csv.points"
    journal.write_text(journal.read_text().replace('"T3",512', '"T3",513')[:-20])
    assert sweep("stages", **options) == sweep("stages", **options) == rows
    assert len(computed) == 3 + 2

    journal.write_text("my notes")
    with pytest.raises(InputError, match="move it away"):
        sweep("stages", **options)
    assert journal.read_text() == "my notes"


@pytest.mark.parametrize(
    ("kind", "options", "cause"),
    [
        ("solve", {}, "stages or run"),
        ("stages", {"delta": 0.1, "steps": 5}, "no option steps"),
        ("stages", {"delta": []}, "is empty"),
        ("stages", {"delta": 0.1, "rule": OMWU(), "eta": 1}, "keep just one"),
        ("run", {"game": [[1, 0], [0, 1]], "steps": 5}, "MatrixGame"),
    ],
)
def test_bad_input(kind, options, cause):
    with pytest.raises(InputError, match=cause):
        sweep(kind, **options)


def test_a_dask_cluster_gives_the_same_rows(dynamics):
    from distributed import LocalCluster

    options = {"delta": ["0.1", "0.2", "0.9"], "regularizer": ["entropy", "euclidean"]}
    lists = [part for name, values in options.items() for part in (f"--{name}", ",".join(values))]
    with LocalCluster(
        n_workers=1, threads_per_worker=2, host="127.0.0.1", dashboard_address="127.0.0.1:0"
    ) as local:
        address = local.scheduler_address
        outcome = dynamics("sweep", "stages", *lists, "--scheduler", address, "--json")
        assert local.scheduler.n_tasks == 4
    assert outcome.json["rows"] == sweep("stages", jobs=1, **options)


def test_an_address_without_a_scheduler_is_bad_input(monkeypatch):
    monkeypatch.setattr(cluster, "CONNECT_SECONDS", 0.2)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        with pytest.raises(InputError, match="cannot reach a Dask scheduler"):
            sweep("stages", delta=0.1, scheduler="tcp://{}:{}".format(*deaf.getsockname()))


@pytest.mark.parametrize(
    ("address", "cause"), [("tpc://127.0.0.1:1", "scheme"), ("127.0.0.1", "port")]
)
def test_a_misspelt_address_is_bad_input(address, cause):
    with pytest.raises(InputError, match=cause):
        sweep("stages", delta=0.1, scheduler=address)
