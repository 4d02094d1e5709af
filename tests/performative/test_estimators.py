import math

import mpmath
import numpy as np
import pytest
import sympy

from precise_dynamics.base.errors import InputError
from precise_dynamics.performative import (
    OPGD,
    Affine,
    Box,
    Decay,
    Draws,
    Expansion,
    Fourier,
    Game,
    Gaussian,
    Linear,
    Matern,
    Normal,
    Nystrom,
    Periodic,
    Player,
    Schedule,
    example,
    simulate,
)
from precise_dynamics.performative.estimators import Automatic
from precise_dynamics.performative.sets import JointSet

KERNELS = [Periodic([1, 2, 3]), Gaussian([1, 2, 0.7]), *(Matern(2, n / 2) for n in (3, 5, 7))]
CUBE = JointSet([Box(0, 1), Box([0, 0], 1)])


@pytest.mark.parametrize("kernel", KERNELS, ids=str)
def test_slopes_are_the_derivatives_of_values(kernel):
    gaps = Draws(0, range(20)).normal(3)
    for k, slope in zip((1, 2), kernel.slopes(gaps, slice(1, 3)), strict=True):
        step = 1e-6 * np.eye(3)[:, [k]]
        difference = (kernel.values(gaps + step) - kernel.values(gaps - step)) / 2e-6
        assert slope == pytest.approx(difference, abs=1e-6)


@pytest.mark.parametrize("nu", [1.5, 2.5, 3.5])
def test_matern_is_its_bessel_form(nu):
    r = math.sqrt(2 * nu) * 0.5 / 0.8
    expected = 2 ** (1 - nu) / math.gamma(nu) * r**nu * float(mpmath.besselk(nu, r))
    assert Matern(0.8, nu).values(np.array([[0.3], [-0.4]])) == pytest.approx(expected)


def test_gaussian_and_periodic_values():
    assert Gaussian(0.5).values(np.array([[0.3], [0.4]])) == pytest.approx(math.exp(-0.5))
    expected = 1 - 40 * float(sympy.bernoulli(4, sympy.Rational(7, 10)))
    assert Periodic(2).values(np.array([[-0.6, 5.4]])) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("estimator", "tolerance"),
    [
        (Fourier(Periodic([1, 2, 3], constant=0), 6000), 0.01),
        (Fourier(Periodic([1, 2, 3], constant=0.05), 6000), 0.01),
        (Fourier(Periodic(2), 6000), 0.01),
        (Nystrom(Gaussian([1, 2, 0.7])), 1e-3),
        (Nystrom(Matern(2)), 0.01),
    ],
)
def test_features_follow_the_exact_expansion(estimator, tolerance):
    draws = Draws(1, range(5))
    estimates = [e.prepare(CUBE).started(2, 5) for e in (estimator, Expansion(estimator.kernel))]
    for _ in range(100):
        u = CUBE.sample(draws)
        for estimate in estimates:
            estimate.learn(u, np.sin(3 * u[:2] + u[1:]), 0.05, 0.1)
    x, weights = CUBE.sample(draws), draws.normal(2)
    near, exact = (estimate.pull_back(x, slice(1, 3), weights) for estimate in estimates)
    assert np.abs(near - exact).max() < tolerance * np.abs(exact).max()


@pytest.mark.parametrize("kernel", [Periodic(1, constant=0), Gaussian(0.2), Matern(0.3)], ids=str)
def test_the_default_moves_the_mean_error_far_less_than_its_standard_error(kernel):
    chosen = example("kernel-offset")
    near, exact = (
        simulate(chosen.game, OPGD(estimator, chosen.opgd.schedule), 250, seeds=32)
        for estimator in (kernel, Expansion(kernel))
    )
    assert "leave out" in near.approximation
    assert exact.approximation.endswith("exact expansion")
    # A fifth of the standard error of 32 seeds is that of 800.
    assert (abs(near.mean_error - exact.mean_error) <= exact.standard_error / 5).all()


def test_the_default_is_exact_where_features_would_be_too_coarse():
    for kernel, size in [(Matern(0.2, "3/2"), 6), (Periodic(1), 8)]:
        model = Automatic(kernel).prepare(JointSet([Box([0] * size, 1)]))
        assert model.name.endswith("exact expansion")


def test_affine_learns_an_offset_far_from_the_origin_and_linear_cannot():
    price, demand = sympy.symbols("price demand")
    seller = Player(
        Box(100, 200), -price * demand, Normal(300 - price, 1), action=price, data=demand
    )
    game = Game([seller], equilibrium=150)
    affine = simulate(game, OPGD(Affine(), Schedule(Decay(1), Decay(2), t0=10)), 1000)
    linear = simulate(game, OPGD(Linear(), Schedule(Decay(1), Decay(1e-4), t0=10)), 1000)
    assert affine.mean_error[-1] < 0.1
    assert linear.mean_error[-1] > 1000


def test_the_periodic_kernels_constant_lets_it_learn_a_function_of_one_coordinate():
    x, z = sympy.symbols("x:2"), sympy.Symbol("z")
    waves = [Normal(sympy.cos(2 * sympy.pi * own), 0.1) for own in x]
    players = [
        Player(Box(0, 1), z, wave, action=own, data=z) for own, wave in zip(x, waves, strict=True)
    ]
    game, schedule = Game(players, [0.5, 0.5]), Schedule(Decay(0.2), Decay(1, "3/4"), t0=20)
    with_it, without = (
        simulate(game, OPGD(Periodic(1, constant), schedule), 1000, start=[0.3, 0.7]).mean_error[-1]
        for constant in (1, 0)
    )
    assert with_it < 1e-3 < without / 5


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: Gaussian(0), "length must be positive"),
        (lambda: Matern(1, 0.5), "3/2, 5/2 or 7/2"),
        (lambda: Fourier(Gaussian(1)).prepare(CUBE), "need a periodic kernel"),
        (lambda: Nystrom(Gaussian([1, 2])).prepare(CUBE), "2 values of length.*3 coordinates"),
        (lambda: Nystrom(Gaussian(1), 10**6).prepare(CUBE), "centres must be .* to 1,024"),
        (lambda: Automatic("linear"), "no kernel or estimator"),
    ],
)
def test_bad_estimators_are_refused(build, message):
    with pytest.raises(InputError, match=message):
        build()
