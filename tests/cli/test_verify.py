"""`--certificate`, `verify`, `--until` and `--measure`."""

import json

import pytest


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize(
    "command",
    [
        ("stages", "--delta", "0.05", "--alternate", "--algorithm-y", "ogda"),
        ("run", "--game", "jordan", "--starts", "1/3,2/3;;0.1,0.9", "--steps", "50"),
        ("run", "--game", "rps", "--start-x", "0.5,0.3,0.2", "--steps", "90", "--until", "y1>0.4"),
    ],
    ids=lambda command: command[2],
)
def test_the_claim_is_what_json_prints_and_the_statuses_tell_the_verdict(
    dynamics, tmp_path, command
):
    printed = dynamics(*command, "--digits", "9", "--certificate", "c.json", "--json").json
    data = json.loads((tmp_path / "c.json").read_text())
    assert printed == data["claim"] | {key: data[key] for key in ("parameters", "made_by")}
    assert dynamics("verify", "c.json", "--json").json["claim"] == data["claim"]
    for change, status, text in [
        ({}, 0, "proved"),
        ({"claim": data["claim"] | {"gap": "0.999"}}, 1, "refuted"),
        ({"parameters": data["parameters"] | {"digits": 8}}, 2, "its parameters name"),
        ({"hints": {"bits": 99, "steps": []}}, 3, "do not suffice"),
    ]:
        (tmp_path / "d.json").write_text(json.dumps(data | change))
        outcome = dynamics("verify", "d.json")
        assert (outcome.status, text in outcome.out + outcome.err) == (status, True)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (("--certificate", "c.json", "--arithmetic", "mpmath"), "proves nothing"),
        (("--certificate", "c.txt"), "must end in .json"),
        (("--certificate", "c.json", "--out", "./c.json"), "each its own file"),
        (("--measure", "x1*y1"), "NAME=FORMULA"),
        (("--measure", "a=x1", "--measure", "a=y1"), "given twice"),
        (("--until", "gap"), "one of <, <="),
        (("--starts", "1/2,1/2"), "one start for each"),
    ],
)
def test_mistakes_are_refused_before_the_run(dynamics, tmp_path, options, message):
    outcome = dynamics("run", "--delta", "0.1", "--steps", "1e9", *options)
    assert (outcome.status, message in outcome.err) == (2, True)
    assert list(tmp_path.iterdir()) == []


def test_a_sweep_takes_conditions_and_measures(dynamics, tmp_path):
    options = ["--delta", "0.1,0.05", "--steps", "999", "--digits", "9", "--jobs", "1"]
    options += ["--until", "x1 >= 3/4", "--measure", "product=x1*y1", "--out", "t.csv"]
    rows = dynamics("sweep", "run", *options, "--plot", "t.png", "--json").json["rows"]
    assert [(row["t"], row["met"]) for row in rows] == [(54, True), (51, True)]
    product = float(rows[0]["x"][0]) * float(rows[0]["y"][0])
    assert float(rows[0]["product"]) == pytest.approx(product)
    assert "product" in (tmp_path / "t.csv").read_text().splitlines()[0].split(",")


def test_a_sweep_has_columns_for_a_third_player(dynamics, tmp_path):
    options = ["--game", "jordan,shapley", "--steps", "5", "--digits", "5", "--jobs", "1"]
    assert dynamics("sweep", "run", *options, "--out", "t.csv").status == 0
    assert {"z1", "z2", "y3"} <= set((tmp_path / "t.csv").read_text().splitlines()[0].split(","))
