import numba
import numpy as np
import pytest

from precise_dynamics.performative import waves
from precise_dynamics.performative.loops import compiled


def test_sine_and_cosine_are_as_accurate_as_their_argument():
    angles = np.concatenate([np.linspace(-7, 7, 10_001), np.geomspace(1e-9, 1e9, 1000)])
    for ours, numpys in [(waves.cos, np.cos), (waves.sin, np.sin)]:
        assert (abs(ours(angles) - numpys(angles)) <= 4e-16 * (1 + abs(angles))).all()
        assert abs(ours(angles)).max() <= 1
        assert ours(2) == pytest.approx(numpys(2))
    assert waves.sin(1e-20) == pytest.approx(1e-20, rel=1e-15, abs=0)
    with np.errstate(invalid="ignore"):
        assert np.isnan(waves.cos(np.array([np.inf, np.nan]))).all()


def test_a_function_that_numba_cannot_cache_is_compiled_all_the_same():
    # A function with no file has no place in the cache, just as where no folder can be written.
    assert compiled(eval("lambda x: x + 1"))(1) == 2


def _successor(x):
    return x + 1


@pytest.mark.parametrize("ending", ["nbi", "nbc"])
def test_an_emptied_cache_file_is_compiled_again(monkeypatch, tmp_path, ending):
    def was_loaded():
        function = compiled(_successor)
        assert function(1) == 2
        return bool(function.stats.cache_hits)

    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path))
    assert [was_loaded(), was_loaded()] == [False, True]
    (path,) = tmp_path.rglob(f"*.{ending}")
    path.write_bytes(b"")
    assert [was_loaded(), was_loaded()] == [False, True]
