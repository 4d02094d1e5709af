import os
import shutil
import subprocess
import sys

import numba
import numpy as np
import pytest

from precise_dynamics import OMWU, a_delta, simulate
from precise_dynamics.engine.arithmetics.float64 import native

SOURCE = """
def play(memory, numbers, layout, rows, stride, count, threshold):
    return count + 1
"""
RUN = """
import pathlib, sys
from precise_dynamics import OMWU, a_delta, simulate
from precise_dynamics.engine.arithmetics.float64 import kernel, native
native.cache_folder = lambda: pathlib.Path(sys.argv[1])
codes = []
kernel.machine_code = lambda source: codes.append(native.machine_code(source)) or codes[-1]
gap = simulate(a_delta("0.01"), OMWU(), 500, arithmetic="float64").last.gap
print(gap, all(code.stats.cache_hits for code in codes))
"""


@pytest.fixture(autouse=True)
def folder(monkeypatch, tmp_path):
    monkeypatch.setattr(numba.config, "CACHE_DIR", "")
    monkeypatch.setattr(native, "cache_folder", lambda: tmp_path / "cache" / "float64")
    return native.cache_folder()


def was_loaded(source=SOURCE):
    """Make the machine code as a new process would, and check that it works."""
    code, floats = native.machine_code.__wrapped__(source), np.zeros(1)
    assert code(floats, floats, np.zeros(1, np.int64), floats, 0, 6, 0.0) == 7
    return bool(code.stats.cache_hits)


def test_the_key_is_the_source_and_what_it_calls(monkeypatch):
    assert [was_loaded(), was_loaded(), was_loaded(SOURCE + "#")] == [False, True, False]
    monkeypatch.setattr(native, "_called_code", lambda: b"another release")
    assert not was_loaded()


@pytest.mark.parametrize("ending", ["py", "nbi", "nbc", "sha256"])
@pytest.mark.parametrize(
    "damage", [lambda saved: saved[:20], lambda saved: saved[:-9] + b"!" + saved[-8:]]
)
def test_a_damaged_file_is_replaced(folder, ending, damage):
    was_loaded()
    (path,) = folder.rglob(f"*.{ending}")
    path.write_bytes(damage(path.read_bytes()))
    assert not was_loaded() or ending == "py"
    assert was_loaded()


def test_an_unusable_cache_only_costs_time(folder):
    was_loaded()
    (path,) = folder.rglob("*.nbc")
    path.unlink()
    path.mkdir()
    assert not was_loaded()
    shutil.rmtree(folder.parent)
    folder.parent.write_text("a file, where a folder should be")
    assert not was_loaded()


def test_the_next_process_loads_the_same_bits_even_with_numba_switched_off(folder):
    def run(**settings):
        settings |= {"NUMBA_CACHE_DIR": ""}
        command = [sys.executable, "-c", RUN, folder]
        return subprocess.check_output(command, text=True, env=os.environ | settings).split()

    gap = repr(simulate(a_delta("0.01"), OMWU(), 500, arithmetic="float64").last.gap)
    shutil.rmtree(folder, ignore_errors=True)
    assert run(NUMBA_DISABLE_JIT="1") == [gap, "False"]
    assert run() == [gap, "True"]
