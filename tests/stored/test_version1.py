"""What release 0.1.0 stored opens whole, whether or not tracing has changed since."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

from precise_dynamics import (
    OGDA,
    OMWU,
    InputError,
    load_run,
    simulate,
    simulate_to_file,
    sweep,
    verify,
)
from precise_dynamics.runs import migrations
from precise_dynamics.runs.sweeps import points
from precise_dynamics.tracing import where
from tests.stored.cases import CHECKPOINTS, RUNS, Forgetful

FOLDER = Path(__file__).with_name("version1")


@pytest.fixture(params=["same tracing", "changed tracing"])
def is_retraced(request, monkeypatch):
    if changed := request.param == "changed tracing":
        monkeypatch.setattr(migrations, "fingerprint", lambda dynamics: "another")
    return changed


def own_rules(name):
    return {"rule": RUNS[name][1]} if name.startswith("own") else {}


@pytest.mark.parametrize("name", RUNS)
def test_a_saved_run_opens_whole(name, is_retraced):
    path = FOLDER / f"{name}.json"
    run, data = load_run(path, **own_rules(name)), json.loads(path.read_text())
    assert run.as_text() == {key: data[key] for key in run.as_text()}
    assert run.game.to_dict() == data["parameters"]["game"]
    assert not run.rechecked
    assert len(run.rounds) == len(run.gaps) >= 40
    for row in data["rounds"]:
        found = run.at(row["t"]).as_text()
        if run.arithmetic == "float64":
            np.testing.assert_allclose(np.array(found["y"], float), np.array(row["y"], float))
        else:
            assert found == row


@pytest.mark.parametrize("name", [name for name in RUNS if "float64" not in name])
def test_a_saved_run_is_proved_again(name):
    assert verify(FOLDER / f"{name}.json", **own_rules(name)).verdict == "proved"


def test_an_own_rule_must_be_given_and_be_the_same(is_retraced):
    with pytest.raises(InputError, match="a rule of your own, 'Forgetful'"):
        load_run(FOLDER / "own_rule.json")
    for name in ("own_rule", "own_rule_in_float64"):
        with pytest.raises(InputError, match="another rule"):
            load_run(FOLDER / f"{name}.json", rule=Forgetful("1/2", "0.98"))
    with pytest.raises(InputError, match="another rule"):
        load_run(FOLDER / "own_rule.json", rule=Forgetful("1/2", "0.99000000000000000001"))


def test_a_rule_that_only_begins_alike_is_another_rule():
    schedule = RUNS["own_schedule"][1].step_size.function
    later = OMWU(lambda t: where(t - 35.5, 1, schedule(t)))
    with pytest.raises(InputError, match="another rule"):
        load_run(FOLDER / "own_schedule.json", rule=later)


@pytest.mark.parametrize("name", CHECKPOINTS)
def test_a_checkpoint_resumes(tmp_path, name, is_retraced):
    game, rule, steps, options = CHECKPOINTS[name]
    shutil.copy(FOLDER / f"unfinished_{name}.json.checkpoint", tmp_path / "run.json.checkpoint")
    run = simulate_to_file(tmp_path / "run.json", game, rule, steps, resume=True, **options)
    unbroken = simulate(game, rule, steps, **options)
    assert run.as_text() == unbroken.as_text()
    np.testing.assert_allclose(run.gaps, unbroken.gaps, atol=1e-15)
    assert run.rechecked == is_retraced, "the stored rounds were played again"


def test_a_checkpoint_of_another_own_rule_is_refused(tmp_path, is_retraced):
    game, _, steps, options = CHECKPOINTS["own_rule"]
    shutil.copy(FOLDER / "unfinished_own_rule.json.checkpoint", tmp_path / "run.json.checkpoint")
    with pytest.raises(InputError, match="another rule"):
        simulate_to_file(
            tmp_path / "run.json", game, Forgetful(1, 1), steps, resume=True, **options
        )


def test_a_sweeps_points_are_not_computed_again(tmp_path, monkeypatch):
    for name in ("stages", "runs"):
        shutil.copy(FOLDER / f"{name}.csv.points", tmp_path)
    monkeypatch.delattr(points, "GameOrbit")
    monkeypatch.delattr(points, "find_stages")
    rules = [OMWU(), OGDA(), Forgetful("1/10", 1)]
    rows = sweep("stages", delta=["0.1", "0.05"], rule=rules, jobs=1, out=tmp_path / "stages.csv")
    assert [row["T3"] for row in rows[:2]] == [512, 139]
    rows += sweep(
        "run",
        game="rps",
        start_x=["1/2", "1/4", "1/4"],
        rule=[OMWU(), Forgetful("1/2", "9/10")],
        steps=[20, 30],
        digits=20,
        measures=["best"],
        jobs=1,
        out=tmp_path / "runs.csv",
    )
    assert [row["error"] for row in rows] == [None] * 10
