"""A search skips no round at the seams between leaps, checkpoints and the front."""

from fractions import Fraction
from itertools import pairwise
from unittest.mock import patch

import pytest

from precise_dynamics import OMWU, MatrixGame
from precise_dynamics.engine.orbit import ARITHMETICS
from precise_dynamics.engine.programs.values import Watch
from precise_dynamics.engine.search import history
from precise_dynamics.engine.search.leaps.scheduler import LeapScheduler
from precise_dynamics.play.setup import Setup
from precise_dynamics.runs.game_orbit import GameOrbit
from precise_dynamics.runs.snapshot import dump_orbit, restore_orbit

# The first player's score grows by 1 or more in each round, so a watch can name any round.
CLOCK = Setup.checked(MatrixGame.from_losses([[2, 1], [0, 0]]), OMWU("1/5000"))
FRONT = 1500


@pytest.mark.parametrize("is_restored", [False, True])
@pytest.mark.parametrize("arithmetic", ARITHMETICS)
def test_a_search_finds_the_rounds_at_every_seam(arithmetic, is_restored):
    def new_orbit():
        return GameOrbit(CLOCK, 5, 10**5, arithmetic=arithmetic)

    with (
        patch.object(LeapScheduler, "cost", return_value=8),
        patch.object(history, "_MAX_CHECKPOINTS", 4),
    ):
        orbit = new_orbit()
        for t in range(100, FRONT + 1, 100):
            orbit.iterate(t)
        leaps = [
            p.leap.flowpipe for p in orbit.search.checkpoints.points if getattr(p, "leap", None)
        ]
        assert len(leaps) > 1 or arithmetic != "arb"
        seams = {FRONT, *(point.t for point in orbit.search.checkpoints.points[1:])}
        seams |= {t for leap in leaps for t in (leap.first, leap.last)}
        if is_restored:
            saved, orbit = dump_orbit(orbit), new_orbit()
            assert restore_orbit(orbit, saved)
        score, clock = orbit.round.states[0][1], GameOrbit(CLOCK, 5, 10**5, leaps=False)
        for start, seam in pairwise([1, *sorted(seams)]):
            for t in (seam - 1, seam, seam + 1):
                # No other round meets it, so a round that is skipped is not made up for.
                off = score - Fraction(float(clock.enclose(clock.round.states[0][1], t)))
                watch = Watch(Fraction(1, 4) - off * off)
                assert orbit.first_round(watch, min(start, t), 10**4) == t
