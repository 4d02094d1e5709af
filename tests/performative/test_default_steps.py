import numpy as np
import pytest
import sympy

from precise_dynamics.base.errors import InputError
from precise_dynamics.performative import (
    OPGD,
    Affine,
    Box,
    Expansion,
    Game,
    Gaussian,
    Linear,
    Normal,
    Oracle,
    Periodic,
    Player,
    Repeated,
    Schedule,
    Session,
    example,
    simulate,
)
from proofs_check.performative import analyse
from tests.performative.games import symbolic_game

a, b, z = sympy.symbols("a b z")


def duopoly(demand, unit=1, money=1):
    return Game(
        Player(
            Box(0, 3 * unit),
            -money * own * z,
            Normal(demand(own / unit, other / unit), "1/5"),
            action=own,
            data=z,
        )
        for own, other in ((a, b), (b, a))
    )


def test_on_a_box_a_ball_and_a_simplex():
    game = symbolic_game()
    found = analyse(game)
    assert (
        np.linalg.norm(np.subtract(found.nash.coordinates, found.stable.coordinates).astype(float))
        > 0.2
    )
    for method, end in [
        (OPGD(Affine()), found.nash),
        (Oracle(), found.nash),
        (Repeated(), found.stable),
    ]:
        assert simulate(game, method, 1500, seeds=8).against(end.coordinates).mean_error[-1] < 2e-3


@pytest.mark.parametrize(
    ("name", "estimator"), [("pricing", Linear()), ("kernel-offset", Periodic(1))]
)
def test_on_the_examples(name, estimator):
    assert simulate(example(name).game, OPGD(estimator), 1500, seeds=8).mean_error[-1] < 4e-3


@pytest.mark.parametrize("estimator", [Gaussian(1.5), Expansion(Gaussian(1.5))])
def test_on_a_curved_response(estimator):
    def demand(own, other):
        return 10 / (1 + sympy.exp(own - 2) + sympy.exp(own - other))

    # With logit demand, the equilibrium price p solves p·(1 − market share) = 1.
    price = float(sympy.nsolve(a * (1 - demand(a, a) / 10) - 1, 1.5))
    result = simulate(duopoly(demand), OPGD(estimator), 1500, seeds=8).against([price, price])
    assert result.mean_error[-1] < 0.02


@pytest.mark.parametrize("estimator", [Affine(), Linear()])
def test_units_do_not_matter(estimator):
    def path(unit, money):
        game = duopoly(lambda own, other: 4 - 2 * own + other / 2, unit, money)
        return simulate(game, OPGD(estimator), 50, seeds=3).actions / unit

    assert path(1024, 2**600) == pytest.approx(path(1, 1), abs=1e-9)


def test_a_run_does_not_depend_on_its_neighbours():
    few, many = (simulate(symbolic_game(), OPGD(Affine()), 50, seeds=n) for n in (1, 9))
    assert np.array_equal(few.actions[0], many.actions[0])


def test_a_gradient_of_zero_is_no_step_and_a_refused_one_is_forgotten():
    game = Game([Player(Box(0, 1), a * z**2, action=a, data=z)])
    session = Session(game, Repeated(Schedule()), start=[0.9])
    assert session.tell([0]) == [0.9]
    with pytest.raises(InputError):
        session.tell([1e200])
    assert session.tell([3]) == pytest.approx(0.9 - 0.5 * 2**-0.25)
