import pickle

import numpy as np
import pytest

from precise_dynamics.base.errors import InputError
from precise_dynamics.performative import (
    OPGD,
    Adaptive,
    Affine,
    Decay,
    DerivativeFree,
    Expansion,
    Periodic,
    Repeated,
    Schedule,
    Session,
    example,
)
from tests.performative.games import SCHEDULE, SLOPES, nash, symbolic_game

PLAYED = [[1, 2], 3, [4, 5]]


def test_three_rounds_of_the_exact_expansion():
    schedule = Schedule(Decay(0.5), Decay(7, "3/4"), Decay("1/7", "1/4"), t0=10)
    method = OPGD(Expansion(Periodic(1, constant=0)), schedule)
    session = Session(example("kernel").game, method, start=["3/8", "5/8"])
    for points, seen, expected in [
        ([(1 / 4, 1 / 2), (3 / 4, 1 / 8)], [1, -1 / 2], (0, 0.756436029709)),
        ([(1 / 2, 1 / 8), (3 / 8, 7 / 8)], [1 / 4, 1 / 2], (0.001507034123, 0.347646349682)),
        ([(7 / 8, 3 / 4), (1 / 8, 1 / 4)], [-1, 3 / 4], (0, 0.502156594970)),
    ]:
        assert session.tell([0, 0], seen, explored_at=points) == pytest.approx(expected, abs=1e-12)


def test_outside_data_lead_to_the_equilibrium():
    session, rng = Session(symbolic_game(), OPGD(Affine(), SCHEDULE)), np.random.default_rng(0)

    def observe(slope, x):
        return 1 + slope @ x + rng.normal(0, 0.1, len(slope))

    for t in range(1, 501):
        request = session.ask()
        assert request.t == t
        played = [observe(slope, request.play) for slope in SLOPES]
        session.tell(played, list(map(observe, SLOPES, request.explore)))
    assert session.x == pytest.approx(nash(), abs=0.03)


def test_adaptive_steps_with_the_old_estimate_and_then_learns():
    method = Adaptive(Schedule(0.1, 0.5), deviation=1)
    session = Session(example("linear").game, method, start=[0.5, 0.5])
    assert session.tell([1, 1], [3, 0], explored_at=[[1.5, 0.5], [0.5, 0]]) == pytest.approx(
        [0.4, 0.4]
    )
    assert session.tell([0, 0], [0, 0]) == pytest.approx(
        [0.4 - 0.1 * (0.8 - 1), 0.4 - 0.1 * (0.8 - 0.25)]
    )


def test_derivative_free_plays_only_feasible_actions():
    game = symbolic_game()
    session = Session(game, DerivativeFree(SCHEDULE), start=[2, 0, 3, 1, 0, 0])
    for _ in range(30):
        play = session.ask().play[:, None]
        assert game.actions.project(play) == pytest.approx(play, abs=1e-12)
        session.tell(PLAYED)


@pytest.mark.parametrize(
    ("played", "explored", "message"),
    [
        (PLAYED, [[1, 2], np.nan, [4, 5]], "round 2: player 2: explored is NaN"),
        ([[1, 2], 3, [4]], PLAYED, r"round 2: player 3: played has shape \(1,\)"),
        ([[1, 2], None, [4, 5]], PLAYED, "round 2: player 2: played must be real numbers"),
        (PLAYED[:2], PLAYED, "round 2: played must be a list with one entry for each of 3"),
        (PLAYED, None, "round 2: explored must be a list"),
    ],
)
def test_refused_data_change_nothing(played, explored, message):
    session = Session(symbolic_game(), OPGD(Affine(), SCHEDULE))
    session.tell(PLAYED, PLAYED)
    twin = pickle.loads(pickle.dumps(session))
    with pytest.raises(InputError, match=message):
        session.tell(played, explored)
    session.ask().explore[0][:] = 0
    assert np.array_equal(session.ask().explore, twin.ask().explore)
    assert np.array_equal(session.tell(PLAYED, PLAYED), twin.tell(PLAYED, PLAYED))


def test_a_method_that_does_not_explore_refuses_explored_data():
    with pytest.raises(InputError, match="repeated does not explore"):
        Session(symbolic_game(), Repeated(SCHEDULE)).tell(PLAYED, PLAYED)
