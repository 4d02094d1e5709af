import csv
import json
import signal
from fractions import Fraction

import pytest

from precise_dynamics import (
    OFTRL,
    OGDA,
    OMWU,
    OOMD,
    Adaptive,
    Decaying,
    RegretMatchingPlus,
    a_delta,
    load_run,
    simulate,
)
from tests.cli.processes import KILL, KILLED, interrupt

SHORT = ("run", "--delta", "0.01", "--steps", 30, "--digits", 20)


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def read_csv(path):
    with open(path, encoding="utf-8", newline="") as file:
        return list(csv.reader(file))


def test_json_has_the_last_round_with_1000_proved_digits(dynamics):
    result = dynamics("run", "--delta", 0.01, "--steps", 2, "--json").json
    assert list(result) == [
        "t",
        "x",
        "y",
        "gap",
        "digits",
        "certified",
        "strategies",
        "shape",
        "parameters",
        "made_by",
    ]
    assert (result["t"], result["digits"], result["certified"]) == (2, 1000, True)
    assert result["x"][0].startswith("0.49975000002083333125000021")
    assert len(result["x"][0]) == 1002


@pytest.mark.parametrize(("arithmetic", "digits"), [("mpmath", 1000), ("float64", None)])
def test_only_arb_is_certified(dynamics, arithmetic, digits):
    arguments = "run", "--delta", 0.01, "--steps", 2, "--arithmetic", arithmetic
    result = dynamics(*arguments, "--json").json
    assert (result["certified"], result["digits"]) == (False, digits)
    assert float(result["x"][0]) == pytest.approx(0.4997500000208333, abs=1e-15)
    assert "not proved" in dynamics(*arguments).out


def test_the_table_is_short_and_keeps_exponents(dynamics, tmp_path):
    wide = dynamics("run", "--game", "random:40x3:1", "--steps", 3).out.splitlines()
    assert len(wide) < 16
    assert max(map(len, wide)) < 80
    (tmp_path / "steep.csv").write_text("20000,0\n0,0\n")
    steep = dynamics("run", "--losses", "steep.csv", "--steps", 2).out.splitlines()[1]
    assert "2.57653587296" in steep
    assert steep.endswith("e-869")


@pytest.mark.parametrize(
    ("options", "rule", "rule_y"),
    [
        ("--eta 1/2 --decay 1/3", OMWU(Decaying("1/2", "1/3")), None),
        ("--regularizer -log(x) --adaptive 2", OFTRL("log", Adaptive(2)), None),
        ("--eta 1/2 --algorithm-y ogda", OMWU("1/2"), OGDA("1/2")),
        ("--eta 1/2 --algorithm-y rm+", OMWU("1/2"), RegretMatchingPlus()),
        ("--adaptive 1 --eta-y 1/3", OMWU(Adaptive(1)), OMWU("1/3")),
        ("--algorithm ogda --regularizer-y log", OGDA(), OOMD("log")),
        ("--regularizer log --algorithm-y omwu", OFTRL("log"), OMWU()),
    ],
)
def test_options_choose_the_rules(dynamics, options, rule, rule_y):
    expected = simulate(a_delta("0.01"), rule, 30, digits=20, rule_y=rule_y)
    assert dynamics(*SHORT, *options.split(), "--json").result == expected.summary()


def test_starts_alternation_and_measures(dynamics):
    names = ["last", "best", "random", "average", "regret", "distance"]
    options = "--start-x", "1/4, 0.75", "--start-y", "1/3,2/3", "--alternate"
    result = dynamics(*SHORT, *options, "--measures", ",".join(names), "--json").result
    starts = {"start_x": ["1/4", "3/4"], "start_y": ["1/3", "2/3"]}
    run = simulate(a_delta(0.01), OMWU(), 30, digits=20, alternate=True, measures=names, **starts)
    assert result == run.as_text() | {"strategies": [result["x"], result["y"]], "shape": [2, 2]}
    assert {"best", "random", "average", "regret_x", "regret_y", "distance"} < result.keys()
    assert Fraction(result["best"]) <= Fraction(result["random"])


def test_out_and_plot(dynamics, tmp_path):
    outcome = dynamics(*SHORT, "--out", "run.csv", "--every", 12, "--plot", "run.png")
    assert "run.csv: 4 rows, one round in 12" in outcome.out
    assert [row[0] for row in read_csv("run.csv")] == ["t", "1", "12", "24", "30"]
    assert (tmp_path / "run.png").read_bytes().startswith(b"\x89PNG")
    printed = dynamics(*SHORT, "--out", "run.json", "--json").json
    assert (printed["rows"], printed["every"]) == (30, 1)
    assert load_run("run.json").as_text().items() < printed.items()
    assert {path.name for path in tmp_path.iterdir()} == {"run.csv", "run.json", "run.png"}


def test_labels_stay_text(dynamics, tmp_path):
    labels = ['=HYPERLINK("x")', 'a,"b"\nc\x1b[2J']
    game = {"losses": [[1, 0], [0, 2]], "row_labels": labels, "column_labels": ["@é", "\ud800"]}
    (tmp_path / "game.json").write_text(json.dumps(game))
    arguments = "run", "--losses", "game.json", "--steps", 2, "--out"
    assert "\x1b" not in dynamics(*arguments, "run.csv").out
    header, *rows = read_csv("run.csv")
    assert header[1:4] == [f"x1 {labels[0]}", f"x2 {labels[1]}", "y1 @é"]
    assert [len(row) for row in rows] == [len(header)] * 2
    dynamics(*arguments, "run.json")
    assert load_run("run.json").game.row_labels == tuple(labels)


ENDLESS = "--delta 0.01 --steps 1e8"


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("--delta 0 --steps 1e8", "between 0 and 1/2"),
        ("--delta 0.5 --steps 1e8", "between 0 and 1/2"),
        ("--delta nan --steps 1e8", "not a finite number"),
        ("--delta 1e999999999 --steps 1e8", "exponent"),
        ("--steps 5", "give a game"),
        ("--delta 0.01", "--steps"),
        ("--delta 0.01 --steps 0", "whole number"),
        ("--delta 0.01 --steps 2.5", "whole number"),
        ("--delta 0.01 --steps 1e200", "whole number"),
        ("--losses ragged.csv --steps 1e8", "line 2"),
        ("--losses empty.csv --steps 1e8", "empty.csv"),
        ("--losses nan.csv --steps 1e8", "nan"),
        ("--losses absent.csv --steps 1e8", "cannot read"),
        ("--losses game.csv --steps 1e8 --out ./game.csv", "the game's file"),
        ("--losses game.csv --steps 1e8 --out link.csv", "the game's file"),
        (f"{ENDLESS} --game matching-pennies", "keep just one"),
        (f"{ENDLESS} --eta 0", "positive"),
        (f"{ENDLESS} --eta -1", "positive"),
        (f"{ENDLESS} --eta-y inf", "not a finite number"),
        (f"{ENDLESS} --eta 1 --eta 2", "--eta is given 2 times"),
        (f"{ENDLESS} --eta 1 --adaptive 1", "one kind only"),
        (f"{ENDLESS} --decay 1 --adaptive 1", "one kind only"),
        (f"{ENDLESS} --regularizer tsallis:1", "between 0 and 1"),
        (f"{ENDLESS} --regularizer tsallis:0", "between 0 and 1"),
        (f"{ENDLESS} --algorithm ogda --regularizer log", "always uses"),
        (f"{ENDLESS} --algorithm rm --eta 1", "no step size"),
        (f"{ENDLESS} --algorithm-y rm --eta-y 1", "no step size"),
        (f"{ENDLESS} --algorithm sgd", "unknown algorithm"),
        (f"{ENDLESS} --arithmetic float32", "unknown arithmetic"),
        (f"{ENDLESS} --arithmetic float64 --digits 50", "no choice of digits"),
        (f"{ENDLESS} --digits 0", "whole number"),
        (f"{ENDLESS} --digits 1e12", "whole number"),
        (f"{ENDLESS} --measures best,worst", "unknown measure"),
        (f"{ENDLESS} --start-x 0.5,0.6", "add up"),
        (f"{ENDLESS} --start-y 1", "2 probabilities"),
        (f"{ENDLESS} --max-seconds 0", "--max-seconds"),
        (f"{ENDLESS} --every 10", "needs --out"),
        (f"{ENDLESS} --resume", "needs --out"),
        (f"{ENDLESS} --out run.csv --every 0", "whole number"),
        (f"{ENDLESS} --out run.csv --every 1", "use --every 1e"),
        (f"{ENDLESS} --out run.txt", ".csv or .json"),
        (f"{ENDLESS} --out absent/run.csv", "cannot write"),
        (f"{ENDLESS} --plot absent/run.png", "cannot write"),
        (f"{ENDLESS} --plot run.gif", ".png"),
    ],
)
def test_bad_input_fails_before_any_work(dynamics, tmp_path, monkeypatch, arguments, cause):
    files = {"ragged": "1,2\n3\n", "empty": "", "nan": "1,2\n3,nan\n", "game": "1,0\n0,2\n"}
    for name, text in files.items():
        (tmp_path / f"{name}.csv").write_text(text)
    (tmp_path / "link.csv").hardlink_to(tmp_path / "game.csv")
    monkeypatch.delattr("precise_dynamics.engine.orbit.Orbit.evaluate")
    outcome = dynamics("run", *arguments.split())
    assert (outcome.status, outcome.out, outcome.err.count("\n")) == (2, "", 1)
    assert cause in outcome.err
    assert len(list(tmp_path.iterdir())) == len(files) + 1


def test_limits_end_with_status_3_and_no_file(dynamics, tmp_path):
    (tmp_path / "chaos.csv").write_text("1,0\n0,2\n")
    chaos = "--losses chaos.csv --eta 3 --steps 3000 --digits 20 --max-extra-digits 60"
    outcome = dynamics("run", *chaos.split(), "--out", "run.csv")
    assert outcome.status == 3
    assert "60 extra digits" in outcome.err
    assert not (tmp_path / "run.csv").exists()


@pytest.mark.parametrize(("sent", "status"), [(KILL, KILLED), (signal.SIGINT, 130)])
def test_an_interrupted_run_resumes_to_the_same_file(dynamics, tmp_path, sent, status):
    arguments = "run", "--delta", 0.01, "--steps", 300, "--every", 100, "--measures", "best"
    checkpoint = tmp_path / "run.csv.checkpoint"
    ended, message = interrupt([*arguments, "--out", "run.csv"], checkpoint.exists, sent)
    assert ended == status
    assert ("--resume" in message) == (sent == signal.SIGINT)
    assert not (tmp_path / "run.csv").exists()
    kept = checkpoint.read_bytes()
    assert "add --resume" in dynamics(*arguments, "--out", "run.csv").err
    assert "another run" in dynamics(*arguments, "--out", "run.csv", "--resume", "--eta", 1).err
    assert checkpoint.read_bytes() == kept

    resumed = dynamics(*arguments, "--out", "run.csv", "--resume", "--json")
    assert f"resuming at round {json.loads(kept)['t']:,}" in resumed.err
    assert not checkpoint.exists()
    unbroken = dynamics(*arguments, "--out", "whole.csv", "--resume", "--json")
    assert "no checkpoint" in unbroken.err
    assert resumed.json | {"out": "whole.csv"} == unbroken.json | {"rechecked": False}
    assert read_csv("run.csv") == read_csv("whole.csv")
