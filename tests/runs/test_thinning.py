import numpy as np
import pytest

from precise_dynamics.runs.plots.thinning import along_path, outline


@pytest.mark.parametrize("spacing", [np.linspace, np.geomspace])
def test_an_outline_is_short_and_keeps_lone_peaks_and_troughs(spacing):
    t = spacing(1, 1e14, 600_000)
    curve = np.sin(np.arange(len(t)) / 50_000)
    spikes = [3, 123_457, 400_001, 599_998]
    curve[spikes] = 5, -5, 7, -7
    curve[1000:90_000] = np.nan
    kept = outline(t, curve)
    assert len(kept) < 3000
    assert {0, len(t) - 1, *spikes[2:]} <= set(kept.tolist())
    assert np.nanmax(curve[kept[kept < 1000]]) == 5


def test_a_path_keeps_a_quick_loop_between_long_rests():
    angle = np.concatenate([np.zeros(300_000), np.linspace(0, 2 * np.pi, 100), np.zeros(300_000)])
    kept = along_path(np.cos(angle) / 2, np.sin(angle) / 2)
    assert set(range(300_000, 300_100)) <= set(kept.tolist())
    assert len(kept) < 110
