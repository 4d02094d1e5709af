import json

import numpy as np
import pytest

from precise_dynamics import (
    OFTRL,
    OMWU,
    InputError,
    MatrixGame,
    RegretMatching,
    a_delta,
    load_run,
    random_game,
    rock_paper_scissors,
    simulate,
    simulate_to_file,
)
from precise_dynamics.base import budget
from precise_dynamics.runs import snapshot
from precise_dynamics.runs.storage import long_runs
from precise_dynamics.runs.trajectory import new_orbit
from tests.runs.own_rules import Hedge

CHAOS = MatrixGame.from_losses([[1, 0], [0, 2]])


@pytest.fixture(autouse=True)
def _checkpoint_after_every_stretch(monkeypatch):
    monkeypatch.setattr(long_runs, "CHECKPOINT_SECONDS", 0)
    monkeypatch.setattr(long_runs, "_COST_SHARE", 0)
    monkeypatch.setattr(budget, "_REPORT_SECONDS", 0)


def stop_after(last):
    def progress(t, stop):
        if t > last:
            raise KeyboardInterrupt

    return progress


@pytest.mark.parametrize(
    ("game", "rule", "steps", "options"),
    [
        (CHAOS, OMWU(3), 600, {"digits": 20}),
        (CHAOS, OMWU(3), 2500, {"digits": 20, "arithmetic": "mpmath"}),
        (CHAOS, OMWU(3), 450_000, {"arithmetic": "float64"}),
        (rock_paper_scissors(), RegretMatching(), 1500, {"digits": 20}),
        (a_delta(0.1), Hedge(), 300, {"digits": 20, "measures": ["average", "distance"]}),
        (a_delta("1e-12"), OMWU(), 10**7, {"digits": 5}),
    ],
    ids=["chaos", "mpmath", "float64", "ties", "own rule", "leaps"],
)
def test_resuming_twice_gives_the_digits_of_an_unbroken_run(
    tmp_path, monkeypatch, game, rule, steps, options
):
    arguments = tmp_path / "run.csv", game, rule, steps
    saving, reached = {"every": steps, "resume": True, **options}, [1]
    for _ in range(2):
        with pytest.raises(KeyboardInterrupt):
            simulate_to_file(*arguments, progress=stop_after(reached[-1]), **saving)
        reached.append(json.loads((tmp_path / "run.csv.checkpoint").read_text())["t"])
    assert reached[0] < reached[1] < reached[2] < steps
    monkeypatch.undo()
    resumed, unbroken = simulate_to_file(*arguments, **saving), simulate(*arguments[1:], **options)
    assert resumed.as_text() == unbroken.as_text()
    if len(unbroken.rounds) == steps:
        np.testing.assert_allclose(resumed.gaps, unbroken.gaps, atol=1e-15)
    assert [path.name for path in tmp_path.iterdir()] == ["run.csv"]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"resume": False}, "holds an unfinished run"),
        ({"steps": 301}, "steps = 300 and not 301"),
        ({"digits": 30}, "digits = 20 and not 30"),
        ({"game": a_delta(0.2)}, "another run, with game"),
        ({"alternate": True}, "another run, with alternate"),
        ({"rule": Hedge("1/5")}, "made by another rule"),
    ],
)
def test_a_checkpoint_of_another_run_is_refused_and_kept(tmp_path, change, cause):
    options = {"game": a_delta(0.1), "rule": Hedge(), "steps": 300, "digits": 20, "resume": True}
    with pytest.raises(KeyboardInterrupt):
        simulate_to_file(tmp_path / "run.csv", progress=stop_after(2), **options)
    kept = (tmp_path / "run.csv.checkpoint").read_bytes()
    with pytest.raises(InputError, match=cause):
        simulate_to_file(tmp_path / "run.csv", **options | change)
    assert (tmp_path / "run.csv.checkpoint").read_bytes() == kept


def test_a_full_disk_during_the_export_loses_neither_the_run_nor_the_old_file(
    tmp_path, monkeypatch
):
    def fill_the_disk(iterate):
        if iterate.t == 100:
            raise OSError(28, "No space left on device")
        return as_text(iterate)

    path = tmp_path / "run.json"
    old = simulate_to_file(path, a_delta(0.1), OMWU(), 5, digits=20)
    as_text = type(old.last).as_text
    with monkeypatch.context() as patch:
        patch.setattr(type(old.last), "as_text", fill_the_disk)
        with pytest.raises(InputError, match="No space left"):
            simulate_to_file(path, a_delta(0.1), OMWU(), 200, digits=20)
    assert load_run(path).last == old.last
    assert {file.name for file in tmp_path.iterdir()} == {"run.json", "run.json.checkpoint"}
    played = []
    options = {"digits": 20, "resume": True, "progress": lambda t, stop: played.append(t)}
    assert simulate_to_file(path, a_delta(0.1), OMWU(), 200, **options).last == load_run(path).last
    assert not played


def test_mpmath_resumes_bit_for_bit_where_the_precision_varies_within_a_round():
    arguments = random_game(3, 3), OFTRL("tsallis:1/3", eta=2), 40
    options = {"digits": 100, "arithmetic": "mpmath"}
    unbroken = simulate(*arguments, **options).orbit
    early = simulate(*arguments, **options).orbit
    early.search.restart()
    early.iterate(10)
    resumed = new_orbit(early.dynamics.setup, 40, **options)
    assert snapshot.restore_orbit(resumed, snapshot.dump_orbit(early))
    resumed.iterate(40)
    assert resumed.front.here.numbers == unbroken.front.here.numbers
    assert {n.context for n in resumed.front.here.numbers} == {resumed.front.arithmetic.context}
