"""Saved runs and checkpoints of version 2, and certificates of version 1, open whole."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

from precise_dynamics import load_run, simulate, simulate_to_file, verify
from tests.stored.cases import CERTIFIED_RUNS, CHECKPOINTS, RUNS_OF_VERSION_2

FOLDER = Path(__file__).with_name("version2")
CERTIFICATES = Path(__file__).with_name("version1_certificates")


@pytest.mark.parametrize("name", RUNS_OF_VERSION_2)
def test_a_saved_run_opens_whole_from_the_file_alone(name):
    path = FOLDER / f"{name}.json"
    run, data = load_run(path), json.loads(path.read_text())
    assert run.as_text() == {key: data[key] for key in run.as_text()}
    assert run.game.to_dict() == data["parameters"]["game"]
    assert len(run.rounds) == len(run.gaps) > 1
    if run.arithmetic == "float64":
        for row in data["rounds"]:
            np.testing.assert_allclose(run.at(row["t"]).y, np.array(row["y"], float))
    else:
        assert [run.at(row["t"]).as_text() for row in data["rounds"]] == data["rounds"]
        assert verify(path).verdict == "proved"


@pytest.mark.parametrize("name", CHECKPOINTS)
def test_a_checkpoint_resumes(tmp_path, name):
    game, rule, steps, options = CHECKPOINTS[name]
    shutil.copy(FOLDER / f"unfinished_{name}.json.checkpoint", tmp_path / "run.json.checkpoint")
    run = simulate_to_file(tmp_path / "run.json", game, rule, steps, resume=True, **options)
    assert run.as_text() == simulate(game, rule, steps, **options).as_text()


@pytest.mark.parametrize("name", [*CERTIFIED_RUNS, "stages"])
def test_a_certificate_still_proves_its_claim(name):
    assert verify(CERTIFICATES / f"{name}.json").verdict == "proved"


def test_the_certificates_use_every_kind_of_hint():
    documents = [json.loads(path.read_text()) for path in CERTIFICATES.iterdir()]
    kinds = {hint[0] for document in documents for hint in document["hints"]["steps"]}
    assert kinds == {"exact", "plain", "tracked", "tied", "sheared", "leap"}
