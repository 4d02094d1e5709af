"""Files of release 0.2.0 with formulas in which something cancels. Never write them again."""

import json
from pathlib import Path

import pytest

from precise_dynamics import load_run, verify

FOLDER = Path(__file__).with_name("formulas")
UNDEFINED = sorted(path.name for path in FOLDER.glob("undefined_*"))
DEFINED = sorted({path.name for path in FOLDER.iterdir()} - set(UNDEFINED))


@pytest.mark.parametrize("name", DEFINED)
def test_a_formula_that_is_defined_is_still_proved(name):
    assert verify(FOLDER / name).verdict == "proved"


@pytest.mark.parametrize("name", UNDEFINED)
def test_a_value_claimed_for_an_undefined_formula_is_refuted(name):
    result = verify(FOLDER / name)
    assert result.verdict == "refuted"
    assert "is undefined" in result.reason


@pytest.mark.parametrize("name", ["measures", "step_sizes"])
def test_a_saved_run_keeps_its_states(name):
    path = FOLDER / f"{name}.run.json"
    run, rounds = load_run(path), json.loads(path.read_text())["rounds"]
    assert run.orbit.front.t == run.steps
    assert [run.at(row["t"]).as_text() for row in rounds] == rounds


def test_a_saved_run_with_an_undefined_measure_still_opens():
    assert load_run(FOLDER / "undefined_measure.run.json").steps == 30
