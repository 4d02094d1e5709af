import mpmath
import numpy as np
import pytest
from flint import arb

from precise_dynamics import (
    OGDA,
    OMWU,
    InputError,
    MatrixGame,
    a_delta,
    load_run,
    save_run,
    shapley_game,
    simulate,
    sweep,
)
from precise_dynamics.base.numbers.balls import working_precision
from precise_dynamics.play.afterwards import AFTERWARDS


@pytest.mark.parametrize("arithmetic", ["arb", "mpmath"])
def test_the_distance_to_a_single_equilibrium_has_every_digit(arithmetic):
    run = simulate(a_delta("1/100"), OMWU(), 50, measures=["distance"], arithmetic=arithmetic)
    with mpmath.workdps(1020):
        x, y = mpmath.mpf(100) / 101, mpmath.mpf(50) / 101
        expected = mpmath.sqrt(2 * (run.last.x[0] - x) ** 2 + 2 * (run.last.y[0] - y) ** 2)
        assert abs(run.last.measures["distance"] - expected) < mpmath.mpf(10) ** -1000


def test_the_distance_to_a_set_of_equilibria_has_every_digit():
    # The equilibria are all x and y with x₃ = y₁ = 1/2.
    game = MatrixGame.from_losses([[1, 0, 0], [1, 0, 0], [0, 1, 1]])
    starts = {"start_x": ["1/2", "1/3", "1/6"], "start_y": ["1/4", "1/4", "1/2"]}
    last = simulate(game, OMWU(), 3, digits=200, measures=["distance"], **starts).last
    with mpmath.workdps(220):
        expected = mpmath.sqrt(1.5 * ((last.x[2] - 0.5) ** 2 + (last.y[0] - 0.5) ** 2))
        assert abs(last.measures["distance"] - expected) < mpmath.mpf(10) ** -200


@pytest.mark.parametrize("seed", range(8))
def test_degenerate_games_agree_with_the_float64_curve(seed):
    game = MatrixGame.from_losses(np.random.default_rng(seed).integers(0, 2, (5, 4)))
    run = simulate(game, OGDA("1/3"), 12, digits=20, measures="distance")
    distances = [float(iterate.measures["distance"]) for iterate in run]
    assert distances == pytest.approx(run.curves["distance"], abs=1e-14)


def test_a_weight_far_below_the_digits_costs_nothing():
    tiny = arb((1, -(10**30)))
    distance = AFTERWARDS["distance"].enclose(a_delta("1/4"), [arb(1), tiny, arb(1), tiny], 50)
    assert float(distance) == pytest.approx((2 * 0.2**2 + 2 * 0.6**2) ** 0.5)


def test_wide_strategies_give_a_wide_distance():
    with working_precision(200):
        distance = AFTERWARDS["distance"].enclose(a_delta("1/4"), [arb(0.5, 1e-10)] * 4, 50)
    assert distance.rad() > 1e-10


@pytest.mark.parametrize(("arithmetic", "places"), [("arb", 40), ("mpmath", 40), ("float64", 13)])
def test_kl_is_the_divergence_from_the_equilibrium(arithmetic, places):
    run = simulate(a_delta("1/4"), OMWU(), 50, digits=45, measures="kl", arithmetic=arithmetic)
    with mpmath.workdps(60):
        pairs = zip([mpmath.mpf(k) / 5 for k in (4, 1, 2, 3)], run.last.x + run.last.y, strict=True)
        expected = sum(p * mpmath.log(p / weight) for p, weight in pairs)
        assert abs(run.last.measures["kl"] - expected) < mpmath.mpf(10) ** -places
    assert run.curves["kl"][-1] == pytest.approx(float(expected))


def test_kl_is_infinite_where_an_action_of_the_equilibrium_has_no_weight():
    run = simulate(a_delta("1/100"), OGDA(), 100, digits=10, measures="kl")
    assert (run.last.as_text()["x"][1], run.last.as_text()["kl"]) == ("0", "inf")
    assert run.curves["kl"][-1] == np.inf
    (row,) = sweep("run", delta=0.01, rule=OGDA(), steps=100, digits=10, measures=["kl"], jobs=1)
    assert (row["kl"], f"{row['kl']:.3f}") == (np.inf, "inf")


def test_the_curve_of_kl_outlasts_the_range_of_floats():
    run = simulate(a_delta("1e-4"), OMWU(), 10**5, digits=20, measures="kl")
    assert run.xs.min() == 0
    assert np.isfinite(run.curves["kl"]).all()
    assert run.curves["kl"][-1] == pytest.approx(0.6758, abs=1e-4)


@pytest.mark.parametrize("options", [{}, {"alternate": True}, {"arithmetic": "mpmath"}])
def test_the_curve_of_kl_is_the_measure_in_every_round_and_from_a_file(options, tmp_path):
    """With alternation the record has 1 − x1 for x2, which is noise long before it underflows."""
    run = simulate(a_delta("1/100"), OMWU(50), 150, digits=12, measures="kl", **options)
    assert min(now.x[1] for now in run) < mpmath.mpf("1e-400")
    save_run(run, tmp_path / "run.json")
    for each in (run, load_run(tmp_path / "run.json")):
        assert each.curves["kl"] == pytest.approx([float(now.measures["kl"]) for now in run])


def test_they_need_a_zero_sum_game():
    with pytest.raises(InputError, match="the measure kl needs a zero-sum game"):
        simulate(shapley_game(), OMWU(), 5, measures="kl")
