import numpy as np
import pytest

from precise_dynamics import OMWU
from precise_dynamics.engine.arithmetics.record import Record
from tests import reference
from tests.engine.search.cases import CHAOTIC, WIDE, run_on


@pytest.mark.parametrize("first", [1, 10**30])
@pytest.mark.parametrize("block", [7, 1000])
def test_thinning_keeps_every_peak_and_trough(block, first):
    gaps = np.random.default_rng(0).uniform(1, 2, 30_000)
    peaks, troughs = np.arange(123, len(gaps), 997), np.arange(500, len(gaps), 997)
    gaps[peaks], gaps[troughs] = 3, 0
    record = Record(1)
    record.capacity = 1024
    for start in range(0, len(gaps), block):
        record.add_rounds(first + start, gaps[start : start + block, None])
    rounds, rows = record.table()
    kept = (rounds - first).astype(int)
    assert len(kept) <= 1024
    assert kept[0] == 0
    assert (np.diff(kept) > 0).all()
    assert (rows[:, 0] == gaps[kept]).all()
    assert {*peaks, *troughs} <= set(kept)


def test_a_short_run_records_every_round():
    run = run_on(WIDE, OMWU("1/2"), 30, measures=["random"])
    plain = reference.play(WIDE, reference.learner("oftrl", "entropy", reference.constant(0.5)), 30)
    found = {"gap": run.gaps, "x": run.xs, "y": run.ys, "random": run.curves["random"]}
    for name, column in found.items():
        assert np.allclose(column, np.array([played[name] for played in plain], float), atol=1e-9)


def test_a_restart_at_higher_precision_records_no_round_twice():
    run = run_on(CHAOTIC, OMWU(3), 800)
    assert list(run.rounds) == list(range(1, 801))
    assert run.gaps[700] == pytest.approx(float(run.at(701).gap))
