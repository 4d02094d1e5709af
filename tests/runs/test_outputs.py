"""What no writer may do: replace a game's file, share an output, or give up on one failure."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from precise_dynamics import (
    OMWU,
    InputError,
    a_delta,
    files,
    load_run,
    read_losses,
    save_run,
    simulate,
    simulate_to_file,
    sweep,
)
from precise_dynamics.runs import long_runs
from precise_dynamics.runs.journal import Journal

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
    code = (
        "from precise_dynamics.files import *\nwith claiming('a.json'): print(flush=True); input()"
    )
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
