from fractions import Fraction

import pytest

from precise_dynamics.base.errors import InputError
from precise_dynamics.performative import Decay, Schedule


def test_theorem_1_on_the_unit_square():
    schedule = Schedule.theorem1(tau=2, l1="1/12", l2="2/3", R="101/105")
    assert (schedule.eta.scale, schedule.nu.scale, schedule.t0) == (1, 24, 185)
    assert (schedule.at("nu", 15), schedule.at("ridge", 15)) == (pytest.approx(0.12), 0)


def test_theorem_2_from_its_constants():
    schedule = Schedule.theorem2(tau=2, alpha=1, beta=2, kappa="4/3", A="4/3", a="1/2")
    rates = [(rate.scale, rate.power) for rate in (schedule.eta, schedule.nu, schedule.ridge)]
    assert rates == [(0.5, 1), (0.5, Fraction(2, 3)), (2, Fraction(1, 3))]
    assert schedule.t0 == 4


def test_own_rates():
    schedule = Schedule(0.25, lambda t: 1 / t, Decay(3, "1/2"), t0=5)
    assert [schedule.at(name, 4) for name in ("eta", "nu", "ridge")] == pytest.approx(
        [0.25, 0.25, 1]
    )


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: Schedule(-1), "eta must be zero or more"),
        (lambda: Schedule(1, t0=-1), "t0 must be zero or more"),
        (lambda: Decay("1e400"), "size from 1e-150 to 1e150"),
        (lambda: Schedule.theorem1(tau=0, l1=1, l2=1, R=1), "tau must be positive"),
        (lambda: Schedule.theorem2(tau=1, alpha=1, beta=1, kappa=1, A=1), "α < β"),
    ],
)
def test_bad_schedules_are_refused(build, message):
    with pytest.raises(InputError, match=message):
        build()
