import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from precise_dynamics import OMWU, a_delta, simulate
from precise_dynamics.arithmetics.float64 import kernel, native

RUN = """
import sys
from precise_dynamics import OMWU, a_delta, simulate
print(simulate(a_delta("0.01"), OMWU(), 500, arithmetic="float64").last.gap, "numba" in sys.modules)
"""


@pytest.fixture
def compiled(monkeypatch, tmp_path):
    """The sources that were compiled, under a cache of the test's own."""
    sources = []
    monkeypatch.setattr(native, "cache_folder", lambda: tmp_path / "cache" / "float64")
    monkeypatch.setattr(native, "_compile", lambda text: sources.append(text) or text.encode() * 50)
    return sources


def test_the_key_is_the_source_and_its_surroundings(compiled, monkeypatch):
    assert [native.cached_object_code(text)[:1] for text in "aab"] == [b"a", b"a", b"b"]
    monkeypatch.setattr(native, "_surroundings", lambda: b"another processor or version")
    native.cached_object_code("a")
    assert compiled == ["a", "b", "a"]


@pytest.mark.parametrize(
    "damage", [lambda _: b"", lambda saved: saved[:40], lambda saved: saved[:-1] + b"!"]
)
def test_a_damaged_file_is_replaced(compiled, damage):
    code = native.cached_object_code("a")
    (path,) = native.cache_folder().iterdir()
    path.write_bytes(damage(path.read_bytes()))
    assert native.cached_object_code("a") == native.cached_object_code("a") == code
    assert compiled == ["a", "a"]


def test_an_unwritable_cache_only_costs_time(compiled):
    native.cache_folder().parent.write_text("a file, where a folder should be")
    assert native.cached_object_code("a") == native.cached_object_code("a") == b"a" * 50
    assert compiled == ["a", "a"]


def test_many_writers_at_once(compiled):
    with ThreadPoolExecutor(8) as pool:
        assert set(pool.map(native.cached_object_code, "a" * 64)) == {b"a" * 50}
    assert len(list(native.cache_folder().iterdir())) == 1


@pytest.mark.skipif(os.name != "posix", reason="moves the cache by the environment")
def test_the_next_process_needs_no_numba(monkeypatch, tmp_path):
    for name in ("HOME", "XDG_CACHE_HOME"):
        monkeypatch.setenv(name, str(tmp_path))
    monkeypatch.setattr(kernel, "machine_code", native.machine_code.__wrapped__)
    gap = simulate(a_delta("0.01"), OMWU(), 500, arithmetic="float64").last.gap
    printed = subprocess.check_output([sys.executable, "-c", RUN], text=True)
    assert printed.split() == [repr(gap), "False"]
