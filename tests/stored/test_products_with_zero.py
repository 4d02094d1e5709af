"""Release 0.2.0 recorded 0·log(u) as 0. What it stored still belongs to the same functions."""

import json
import shutil
from pathlib import Path

import pytest

from precise_dynamics import InputError, load_run, simulate, simulate_to_file, sweep, verify
from precise_dynamics.runs.sweeps.points import SweepPoint
from tests.stored.zero_cases import GAME, RUNS, Momentum

FOLDER = Path(__file__).with_name("products_with_zero")


@pytest.mark.parametrize("name", RUNS)
def test_a_saved_run_opens_with_its_states(name):
    path = FOLDER / f"{name}.json"
    for run in (load_run(path), load_run(path, rule=RUNS[name][0])):
        assert run.orbit.front.t == run.steps
        assert [now.as_text() for now in run.every(5)] == json.loads(path.read_text())["rounds"]
    assert verify(path)


@pytest.mark.parametrize("name", RUNS)
def test_a_checkpoint_resumes_where_it_stopped(tmp_path, name):
    rule, options = RUNS[name]
    shutil.copy(FOLDER / f"unfinished_{name}.json.checkpoint", tmp_path / "run.json.checkpoint")
    with pytest.raises(InputError, match="another"):
        simulate_to_file(tmp_path / "run.json", GAME, Momentum(0, 1), 300, digits=10, resume=True)
    run = simulate_to_file(
        tmp_path / "run.json", GAME, rule, 300, digits=10, resume=True, **options
    )
    assert not run.rechecked
    assert run.as_text() == simulate(GAME, rule, 300, digits=10, **options).as_text()


def test_another_rule_is_still_refused():
    with pytest.raises(InputError, match="another rule"):
        load_run(FOLDER / "rule.json", rule=Momentum("1e-30"))


def test_a_sweeps_points_are_not_computed_again(tmp_path, monkeypatch):
    shutil.copy(FOLDER / "runs.csv.points", tmp_path)
    monkeypatch.setattr(SweepPoint, "result", lambda point: {"error": "computed again"})
    common = {"game": GAME, "steps": 10, "digits": 10, "jobs": 1, "out": tmp_path / "runs.csv"}
    for rule, options in RUNS.values():
        assert sweep("run", rule=rule, **common, **options)[0]["error"] is None
