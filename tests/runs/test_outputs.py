"""What no writer may do: replace a game or another result, share an output, or lose work."""

import errno
import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from precise_dynamics import (
    OMWU,
    InputError,
    a_delta,
    load_run,
    read_losses,
    save_certificate,
    save_run,
    simulate,
    simulate_to_file,
    sweep,
)
from precise_dynamics.base import files
from precise_dynamics.runs.storage import long_runs
from precise_dynamics.runs.sweeps.points import Journal

GAME = "1,0\n0,2\n"
WRITERS = {
    "sweep": lambda name: sweep("run", losses=name, steps=5, out="g.csv"),
    "sweep of objects": lambda name: sweep("run", game=read_losses(name), steps=5, out="g.csv"),
    "long run": lambda name: simulate_to_file("g.csv", read_losses(name), OMWU(), 5, resume=True),
    "save": lambda name: save_run(simulate(read_losses(name), OMWU(), 5), "g.csv"),
}


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize(
    ("writer", "name"),
    [
        *((writer, "g.csv") for writer in WRITERS),
        ("sweep", "g.csv.points"),
        ("long run", "g.csv.checkpoint"),
        ("long run", ".g.csv.lock"),
    ],
)
def test_the_games_file_is_never_written(writer, name):
    Path(name).write_text(GAME)
    with pytest.raises(InputError, match="the game's file"):
        WRITERS[writer](name)
    assert {path.name: path.read_text() for path in Path().iterdir()} == {name: GAME}


def test_a_game_is_protected_under_another_name_and_if_it_is_unreadable():
    Path("bad.csv").write_text("1,x\n0")
    Path("good.csv").write_text(GAME)
    os.link("bad.csv", "g.csv")
    with pytest.raises(InputError, match="the game's file"):
        WRITERS["sweep"](["good.csv", "bad.csv"])


def test_the_name_of_a_deleted_game_is_free():
    Path("g.csv").write_text(GAME)
    run = simulate(read_losses("g.csv"), OMWU(), 5)
    Path("g.csv").unlink()
    assert save_run(run, "g.csv").rows == save_run(run, "g.csv").rows == 5


@pytest.mark.parametrize("first", ["run", "sweep"])
def test_a_second_writer_is_refused_and_nothing_is_left(dynamics, monkeypatch, first):
    refusals = []

    def second(*_, **__):
        for command in (["run", "--resume"], ["sweep", "run"]):
            refusals.append(dynamics(*command, "--delta", 0.2, "--steps", 3, "--out", "./a.json"))

    if first == "run":
        monkeypatch.setattr(long_runs, "save_run", lambda *a, **k: second() or save_run(*a, **k))
        simulate_to_file("a.json", a_delta(0.1), OMWU(), 5)
    else:
        sweep("run", delta=0.1, steps=5, out="a.json", progress=second)
    assert {(o.status, "another run or sweep" in o.err) for o in refusals} == {(2, True)}
    assert set(os.listdir()) - {"a.json.points"} == {"a.json"}


def test_a_killed_writer_holds_no_lock():
    code = "from precise_dynamics.base.files import *\n"
    code += "with claiming('a.json'): print(flush=True); input()"
    environment = {**os.environ, "PYTHONPATH": os.pathsep.join(sys.path)}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", code], env=environment, **pipes) as holder:
        assert holder.stdout.readline()
        with pytest.raises(InputError, match="another run"):
            simulate_to_file("a.json", a_delta(0.1), OMWU(), 5)
        holder.kill()
    simulate_to_file("a.json", a_delta(0.1), OMWU(), 5)
    assert os.listdir() == ["a.json"]


def deny(monkeypatch, suffix, times):
    """Do as Windows does while another program reads the target."""
    replace, denials = Path.replace, iter(range(times))

    def denying(scratch, target):
        if target.suffix == suffix and next(denials, None) is not None:
            raise PermissionError(13, "Access is denied")
        return replace(scratch, target)

    monkeypatch.setattr(Path, "replace", denying)


def test_a_reader_of_the_output_is_waited_for(monkeypatch):
    monkeypatch.setattr(files, "BUSY_SECONDS", 60)
    deny(monkeypatch, ".json", 3)
    run = simulate_to_file("a.json", a_delta(0.1), OMWU(), 5)
    assert load_run("a.json").last == run.last


def test_failed_checkpoints_end_no_run(monkeypatch, caplog):
    monkeypatch.setattr(files, "BUSY_SECONDS", 0)
    monkeypatch.setattr(long_runs, "CHECKPOINT_SECONDS", 0)
    deny(monkeypatch, ".checkpoint", 10**6)
    run = simulate_to_file("a.json", a_delta(0.01), OMWU(), 2000, digits=20)
    assert load_run("a.json").last == run.last
    assert caplog.text.count("the run goes on") == 1
    assert os.listdir() == ["a.json"]


def test_a_point_that_could_not_be_kept_is_kept_with_the_next(monkeypatch, caplog):
    monkeypatch.setattr(files, "BUSY_SECONDS", 0)
    deny(monkeypatch, ".points", 2)
    sweep("run", delta=0.1, steps=[1, 2, 3], jobs=1, out="a.csv")
    assert caplog.text.count("the sweep goes on") == 1
    assert len(Journal("a.csv.points").results) == 3


RUN = ["run", "--delta", "0.1", "--steps", "5", "--digits", "5"]
STAGES = ["stages", "--delta", "0.1"]
SWEEP = ["sweep", *RUN, "--jobs", "1"]
COMMANDS = {
    "saved run": [*RUN, "--out", "a.json"],
    "certificate": [*RUN, "--certificate", "a.json"],
    "certificate of stages": [*STAGES, "--certificate", "a.json"],
    "sweep as JSON": [*SWEEP, "--out", "a.json"],
    "rounds": [*RUN, "--out", "a.csv"],
    "sweep as CSV": [*SWEEP, "--out", "a.csv"],
}


@pytest.mark.parametrize(
    ("first", "second"),
    [(a, b) for a in COMMANDS for b in COMMANDS if COMMANDS[a][-1] == COMMANDS[b][-1]],
)
def test_a_result_is_replaced_only_by_its_own_kind(dynamics, first, second):
    path = Path(COMMANDS[first][-1])
    path.write_text("a table,not ours,error\n")
    assert dynamics(*COMMANDS[first]).status == 0
    before, outcome = path.read_bytes(), dynamics(*COMMANDS[second])
    if first.split()[0] == second.split()[0]:
        assert outcome.status == 0
    else:
        assert (outcome.status, outcome.out, path.read_bytes()) == (2, "", before)
        assert "another kind of result" in outcome.err


@pytest.mark.parametrize(
    "command",
    [[*RUN, "--lyapunov", "--out", "a.json"], [*SWEEP, "--eta", "1", "--out", "a.json"]],
    ids=["run", "sweep"],
)
def test_no_measure_can_take_the_place_of_a_key(dynamics, command):
    printed = dynamics(*command, "--until", "gap < 0", "--json").json
    keys = (
        printed["rows"][0]
        if command[0] == "sweep"
        else printed | json.loads(Path("a.json").read_text())
    )
    for key in keys:
        outcome = dynamics(*command, "--until", "gap < 0", "--measure", f"{key}=x1")
        assert f"the name {key} is taken" in outcome.err


def test_the_writer_itself_keeps_another_kind():
    run = simulate(a_delta(0.1), OMWU(), 5, digits=5)
    save_run(run, "a.json")
    with pytest.raises(InputError, match="it holds a saved run"):
        save_certificate(run, "a.json")
    with pytest.raises(InputError, match="it holds a saved run"), files.replacing("a.json") as new:
        new.write_text("{}")
    assert (os.listdir(), load_run("a.json").last) == (["a.json"], run.last)


@pytest.mark.parametrize("command", [*COMMANDS.values(), [*RUN, "--plot", "a.svg"]])
def test_every_output_is_claimed_before_the_work(dynamics, command):
    with files.claiming(command[-1]):
        outcome = dynamics(*command)
    assert (outcome.status, outcome.out, os.listdir()) == (2, "", [])
    assert "another run or sweep" in outcome.err


def test_saving_from_python_respects_a_claim(monkeypatch):
    monkeypatch.setattr(files, "BUSY_SECONDS", 0)
    run = simulate(a_delta(0.1), OMWU(), 5, digits=5)
    with files.claiming("a.json"), ThreadPoolExecutor(1) as other:
        for save in (save_run, save_certificate):
            with pytest.raises(InputError, match="another run or sweep"):
                other.submit(save, run, "a.json").result()


def test_two_outputs_cannot_share_a_file(dynamics):
    outcome = dynamics(*RUN, "--out", "a.json", "--certificate", "./a.json")
    assert (outcome.status, os.listdir()) == (2, [])
    assert "give each its own file" in outcome.err


@pytest.mark.parametrize("command", COMMANDS.values())
def test_a_result_is_printed_although_its_file_fails(dynamics, monkeypatch, command):
    monkeypatch.setattr(files, "BUSY_SECONDS", 0)
    deny(monkeypatch, Path(command[-1]).suffix, 10)
    outcome = dynamics(*command)
    assert outcome.status == 2
    assert "gap" in outcome.out
    assert "wrote" not in outcome.out
    assert f"cannot write {command[-1]}" in outcome.err


def test_a_file_that_fails_loses_no_other(dynamics, monkeypatch):
    monkeypatch.setattr(files, "BUSY_SECONDS", 0)
    deny(monkeypatch, ".csv", 10)
    deny(monkeypatch, ".svg", 10)
    outputs = ["--out", "a.csv", "--certificate", "a.json", "--plot", "a.svg"]
    outcome = dynamics(*RUN, *outputs, "--json")
    assert (outcome.status, outcome.json["t"], os.listdir()) == (2, 5, ["a.json"])
    assert outcome.err.count("error: cannot write") == 2


@pytest.mark.parametrize(
    ("formula", "status", "cause"),
    [
        ("1/log(t)", 2, "in round 1, the measure m is undefined"),
        ("1/(t - 300)", 2, "in round 300, the measure m is undefined"),
        ("1/(sin(t)^2 + cos(t)^2 - t)", 3, "the measure m may be undefined"),
    ],
)
def test_an_undefined_measure_ends_a_long_run_at_once(dynamics, formula, status, cause):
    options = ["--steps", "3e5", "--digits", 20, "--measure", f"m={formula}", "--out", "u.csv"]
    outcome = dynamics("run", "--delta", "0.01", *options)
    assert (outcome.status, os.listdir()) == (status, [])
    assert cause in outcome.err


@pytest.mark.filterwarnings("ignore:flock not supported")
def test_without_flock_a_lock_still_excludes_and_names_its_owner(monkeypatch):
    def unsupported(*_):
        raise OSError(errno.ENOSYS, "Function not implemented")

    monkeypatch.setattr(pytest.importorskip("fcntl"), "flock", unsupported)
    with files.claiming("a.json"), pytest.raises(InputError, match=f"process {os.getpid()} on"):
        simulate_to_file("a.json", a_delta(0.1), OMWU(), 5)
    Path(".a.json.lock").write_text("123\nnode7\n")
    with pytest.raises(InputError, match=r"123 on node7 has ended, delete .*\.a\.json\.lock"):
        simulate_to_file("a.json", a_delta(0.1), OMWU(), 5)
    Path(".a.json.lock").unlink()
    simulate_to_file("a.json", a_delta(0.1), OMWU(), 5)
    assert os.listdir() == ["a.json"]
