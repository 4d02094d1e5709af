"""Stage times by leaps: the reference table, and agreement with plain stepping."""

from fractions import Fraction
from unittest.mock import patch

import mpmath
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from precise_dynamics import OFTRL, OGDA, OOMD, Decaying, Limits, a_delta, stage_times
from precise_dynamics.engine.search.leaps.scheduler import LeapScheduler
from precise_dynamics.play.setup import Setup
from precise_dynamics.runs.first_cycle import find_stages, stage_orbit

TABLE = """
entropy     1e-2  134            2633            5112             0.42460959897144862470
euclidean   1e-2  32             976             1918             0.47632090740225746653
log         1e-2  2527           18241           33690            0.41837310659749568507
tsallis:1/2 1e-2  242            2794            5313             0.41448937239227608178
entropy     1e-6  346            25962213        51924058         0.43061584495476011797
euclidean   1e-6  32             9641149         19282264         0.48205629063329727609
log         1e-6  21387401       394251650       767115192        0.46876935623365590228
tsallis:1/2 1e-6  23265          27531872        55040442         0.43021186286638104402
entropy     1e-12 667            25962177196172  51924354391654   0.4306177614749797
euclidean   1e-12 32             9641137075735   19282274151436   0.4820568537855770
log         1e-12 20691563265964 692834279614284 1364976995961298 0.4835855881472590
tsallis:1/2 1e-12 23235393       27531790091981  55063556948532   0.4303788675985002
"""
ROWS = [line.split() for line in TABLE.strip().splitlines()]


@pytest.mark.parametrize("row", ROWS, ids=lambda row: " ".join(row[:2]))
def test_the_stage_table(row):
    regularizer, delta, *times, gap = row
    found = stage_times(delta, OFTRL(regularizer, "1/10"))
    assert found.certified
    assert list(map(int, times)) == [found.T1, found.T2, found.T3]
    with mpmath.workdps(40):
        assert abs(mpmath.mpf(gap) - found.gap) <= mpmath.mpf(10) ** (2 - len(gap))


@settings(max_examples=4, phases=[Phase.generate])
@given(
    st.sampled_from([("entropy", 1), ("euclidean", 1), ("tsallis:1/2", 2), ("log", 1), (None, 1)]),
    st.fractions("1/2", "3/2", max_denominator=20),
    st.integers(4000, 8000),
    st.integers(1, 15),
)
def test_leaping_and_stepping_find_the_same_stages(family, eta, slowness, digits):
    regularizer, stretch = family
    rule = OFTRL(regularizer, eta) if regularizer else OGDA(eta)
    setup = Setup.checked(a_delta(Fraction(1, int(slowness * stretch * eta))), rule)
    with patch.object(LeapScheduler, "cost", return_value=4):
        leaping = stage_orbit(setup, digits)
        found = find_stages(leaping)
    expected = find_stages(stage_orbit(setup, digits + 5, leaps=False))
    assert leaping.front.stepped < leaping.front.t - 1, "no leap was taken"
    assert [*vars(found).values()][:4] == [*vars(expected).values()][:4]
    with mpmath.workdps(40):
        assert abs(mpmath.mpf(found.gap) - expected.gap) <= mpmath.mpf(10) ** -digits


def test_a_weight_that_returns_slowly_is_followed():
    """With shrinking steps the weight is faint for millions of rounds, but not negligible."""
    rule = OOMD("entropy", Decaying("0.1", "1/4"))
    orbit = stage_orbit(Setup.checked(a_delta("1e-8"), rule), 4, limits=Limits(seconds=30))
    assert find_stages(orbit).T3 > 10**10
    assert orbit.front.stepped < 30_000
