import tracemalloc
from dataclasses import replace

import numpy as np
import pytest

from precise_dynamics.base.errors import InputError, LimitError
from precise_dynamics.performative import (
    OPGD,
    Adaptive,
    Affine,
    DerivativeFree,
    Expansion,
    Gaussian,
    Matern,
    Nystrom,
    Oracle,
    Repeated,
    example,
    simulate,
)
from tests.performative.games import SCHEDULE, function_game, nash, symbolic_game

AFFINE = OPGD(Affine(), SCHEDULE)
METHODS = [
    AFFINE,
    Oracle(SCHEDULE),
    Adaptive(SCHEDULE, 1),
    DerivativeFree(SCHEDULE),
    Repeated(SCHEDULE),
]
KERNEL_METHODS = [OPGD(Nystrom(Gaussian(2), 50), SCHEDULE), OPGD(Expansion(Matern(2)), SCHEDULE)]


@pytest.mark.parametrize(
    ("method", "bound"), [*zip(METHODS[:4], [1e-3, 1e-4, 1e-3, 0.2], strict=True)]
)
def test_methods_find_the_equilibrium_with_unequal_dimensions(method, bound):
    result = simulate(symbolic_game(), method, 1500).against(nash())
    assert result.mean_error[-1] < bound
    assert result.last.mean(axis=0) == pytest.approx(nash(), abs=bound**0.5 / 2)


@pytest.mark.parametrize("method", METHODS)
def test_symbolic_and_function_games_play_the_same(method):
    def play(game):
        return simulate(game, method, 20, seeds=3).actions

    assert play(function_game(True)) == pytest.approx(play(symbolic_game()), abs=1e-9)
    # Run by run, a simulator draws other noise, so compare without any.
    one_by_one = simulate(function_game(False, 0), Oracle(SCHEDULE), 20, seeds=3).actions
    assert one_by_one == pytest.approx(
        simulate(symbolic_game(0), Oracle(SCHEDULE), 20, seeds=3).actions
    )


@pytest.mark.parametrize("method", METHODS + KERNEL_METHODS)
def test_a_run_does_not_depend_on_the_runs_beside_it(method):
    game = symbolic_game()
    many = simulate(game, method, 80, seeds=37, seed=5).actions
    for seeds in (1, 2, 19):
        assert np.array_equal(simulate(game, method, 80, seeds=seeds, seed=5).actions, many[:seeds])


def test_chaotic_runs_do_not_depend_on_batches_workers_or_length():
    chosen = example("kernel")
    many = simulate(chosen.game, chosen.opgd, 100, seeds=600)
    shared = simulate(chosen.game, chosen.opgd, 100, seeds=51, jobs=2)
    assert np.array_equal(shared.actions, many.actions[:51])
    longer = simulate(chosen.game, chosen.opgd, 150, seeds=1)
    assert np.array_equal(longer.actions[0, longer.t == 100], many.last[:1])


def test_plain_simulators_have_a_stream_for_each_run_and_seeds_share_no_runs():
    one, three, other = (
        simulate(function_game(False), AFFINE, 20, seeds=seeds, seed=seed).last
        for seeds, seed in [(1, 0), (3, 0), (3, 1)]
    )
    assert np.array_equal(one, three[:1])
    assert len({*three[:, 0], *other[:, 0]}) == 6


def test_own_exploration_law_is_used():
    chosen = example("linear")
    blind = replace(chosen.opgd, exploration=lambda rng: [rng.random(), 0])
    last = simulate(chosen.game, blind, 500, seeds=4).last
    assert last.mean(axis=0) == pytest.approx([0.5, 0], abs=0.03)


def test_memory_does_not_grow_with_the_rounds():
    chosen = example("linear")

    def peak(steps):
        tracemalloc.start()
        simulate(chosen.game, chosen.opgd, steps, seeds=50)
        used = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return used

    peak(2)
    assert peak(1600) < 1.2 * peak(400)


def test_rounds_kept_and_statistics():
    chosen, heard = example("linear"), []
    result = simulate(
        chosen.game,
        chosen.opgd,
        1234,
        seeds=5,
        start=[0, 0],
        record=[777],
        progress=lambda *counts: heard.append(counts),
    )
    assert {1, 10, 100, 777, 1000, 1234} <= set(result.t)
    assert heard[-1] == (6170, 6170)
    assert result.error_at(1) == (1.25, 0)
    errors = ((result.last - [0.5, 1]) ** 2).sum(axis=1)
    assert result.error_at(1234) == pytest.approx((errors.mean(), errors.std(ddof=1) / 5**0.5))
    power_law = result.target + np.arange(1, 6)[:, None, None] * result.t[:, None] ** -0.35
    assert replace(result, actions=power_law).slope == pytest.approx(-0.7)
    with pytest.raises(InputError, match=r"record=\[776\]"):
        result.error_at(776)


def test_what_cannot_be_measured_is_not_invented():
    result = simulate(symbolic_game(), AFFINE, 1, seeds=1)
    with pytest.raises(InputError, match="errors need a target"):
        result.error_at(1)
    assert np.isnan([*result.against(nash()).standard_error, result.against(nash()).slope]).all()


def test_bad_requests_are_refused():
    game = function_game(False)
    with pytest.raises(InputError, match="steps must be a whole number"):
        simulate(game, AFFINE, 0)
    with pytest.raises(InputError, match="the method must be like OPGD"):
        simulate(game, "opgd", 10)
    with pytest.raises(LimitError, match="fewer seeds"):
        simulate(game, AFFINE, 10**6, seeds=10**6)
