"""Both programs where output fails, where the user gives up, and where they only ask for help."""

import os
import signal
import subprocess
import sys
from types import SimpleNamespace

import click
import pytest

import precise_dynamics.cli
import proofs_check.cli
from precise_dynamics.cli.console import run_program

DYNAMICS, PROOFS = "precise_dynamics", "proofs_check"
SOLVE = ["solve", "--game", "rps"]


def start(package, arguments, before="", **options):
    code = f"import {package}.cli as cli\n{before}\ncli.main()"
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **options}
    return subprocess.run(
        [sys.executable, "-c", code, *arguments], encoding="utf-8", timeout=120, **options
    )


@pytest.mark.parametrize("cli", [precise_dynamics.cli, proofs_check.cli], ids=lambda m: m.__name__)
def test_help_imports_no_mathematics(cli):
    before = (
        "import sys\n"
        "sys.stdout.reconfigure(encoding='utf-8')\n"
        "for name in cli.program.list_commands(None):\n"
        "    cli.program.main([name, '--help'], standalone_mode=False)\n"
        "heavy = {'flint', 'hypothesis', 'matplotlib', 'mpmath', 'numba', 'numpy', 'sympy'}\n"
        "sys.stderr.write(' '.join(heavy & set(sys.modules)))"
    )
    done = start(cli.__name__.removesuffix(".cli"), ["--help"], before)
    assert (done.returncode, done.stderr) == (0, "")
    assert done.stdout.count("Usage:") == len(cli.program.list_commands(None)) + 1


def test_both_programs_tell_their_version(dynamics, proofs):
    assert dynamics("--version").out.startswith("precise-dynamics, version ")
    assert proofs("--version").out.startswith("proofs-check, version ")


@pytest.mark.parametrize(("package", "arguments"), [(PROOFS, ["--help"]), (DYNAMICS, SOLVE)])
def test_a_closed_pipe_ends_quietly(package, arguments):
    reader, writer = os.pipe()
    os.close(reader)
    with open(writer, "w") as pipe:
        done = start(package, arguments, stdout=pipe)
    assert (done.returncode, done.stderr) == (141, "")


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs a device that is always full")
def test_a_full_stream_is_not_taken_for_a_refutation():
    with open("/dev/full", "w") as full:
        done = start(DYNAMICS, SOLVE, stdout=full)
        assert done.returncode == 2
        assert done.stderr.count("\n") == 1
        assert start(DYNAMICS, ["solve", "--game", "nope"], stderr=full).returncode == 2


@pytest.mark.parametrize(("option", "name"), [("--out", "run.csv"), ("--plot", "run.pdf")])
def test_a_full_disk_keeps_the_older_file(dynamics, tmp_path, monkeypatch, option, name):
    resource = pytest.importorskip("resource")
    (path := tmp_path / name).write_text("older")
    monkeypatch.setattr(sys, "dont_write_bytecode", True)  # It would be cut short too.
    usual = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (4096, usual[1]))
    try:
        outcome = dynamics("run", "--delta", "0.1", "--steps", "20", option, path)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, usual)
    assert outcome.status == 2
    assert outcome.err.splitlines()[-1].startswith(f"error: cannot write {path}")
    assert path.read_text() == "older"
    assert not list(tmp_path.glob(".*"))


def test_a_formula_is_not_a_pattern_of_file_names(tmp_path, monkeypatch):
    (tmp_path / "xx").touch()
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(click.core, "os", SimpleNamespace(**vars(os) | {"name": "nt"}))
    monkeypatch.setattr(sys, "argv", ["", "stages", "--delta", "0.1", "--regularizer", "x*x"])
    with pytest.raises(SystemExit) as stop:
        precise_dynamics.cli.main()
    assert stop.value.code == 0


def test_windows_word_for_a_closed_pipe():
    before = """
import click, precise_dynamics.cli.console as console
def echo(*_, **__):
    raise OSError(22, "Invalid argument")
console._IS_WINDOWS, click.echo = True, echo
"""
    assert start(DYNAMICS, SOLVE, before).returncode == 141


def test_output_is_utf8_whatever_the_code_page():
    done = start(DYNAMICS, SOLVE, env={**os.environ, "PYTHONIOENCODING": "cp1252"})
    assert done.returncode == 0
    assert "≈" in done.stdout


def test_a_crash_is_not_taken_for_a_refutation(capsys):
    program = click.Group(commands=[click.Command("crash", callback=lambda: 1 / 0)])
    with pytest.raises(SystemExit) as stop:
        run_program(program, ["crash"])
    assert stop.value.code == 70
    assert "ZeroDivisionError" in capsys.readouterr().err


def test_ctrl_c_in_a_finalizer_is_not_lost():
    before = """
import click, signal, time
signal.signal(signal.SIGINT, signal.default_int_handler)
class Garbage:
    def __del__(self):
        signal.raise_signal(signal.SIGINT)
def work():
    Garbage()
    for _ in range(1000):
        time.sleep(0.01)
cli.program = click.Command("work", callback=work)
"""
    done = start(DYNAMICS, [], before)
    assert (done.returncode, done.stderr.strip()) == (130, "error: interrupted")


@pytest.mark.skipif(not hasattr(signal, "setitimer"), reason="needs a timer of CPU time")
@pytest.mark.parametrize(
    ("package", "arguments"),
    [
        (DYNAMICS, ["stages", "--delta", "1e-60", "--regularizer", "log"]),
        (PROOFS, ["lemmas", "entropy", "--examples", "1e6", "--json"]),
    ],
)
def test_ctrl_c_is_one_line_and_no_verdict(package, arguments):
    # A timer of CPU time lands in the work however busy the machine is.
    before = (
        f"import signal, {'proofs_check.lemmas.sampling' if package == PROOFS else 'numpy'}\n"
        f"signal.signal({signal.SIGVTALRM}, signal.default_int_handler)\n"
        "signal.setitimer(signal.ITIMER_VIRTUAL, 0.3)"
    )
    done = start(package, arguments, before)
    assert (done.returncode, done.stdout, done.stderr.strip()) == (130, "", "error: interrupted")


def test_a_file_that_ends_early_is_not_taken_for_an_interruption(capsys):
    @click.command()
    def reading():
        raise EOFError("Ran out of input")

    with pytest.raises(SystemExit) as stop:
        run_program(reading, [])
    assert stop.value.code == 70
    assert "Ran out of input" in capsys.readouterr().err
