"""On two actions, r(x) = R(x, 1 − x)/2 stands for any symmetric R."""

import mpmath
import pytest

from precise_dynamics import OFTRL, a_delta, simulate
from proofs_check import check_assumptions

REGULARIZERS = {
    "-log(sqrt(x) + sqrt(1-x))": lambda a, b: -2 * mpmath.log(a**0.5 + b**0.5),
    "(x^1.5 + (1-x)^1.5)^(2/1.5)/4": lambda a, b: mpmath.cbrt(a**1.5 + b**1.5) ** 4 / 2,
}


@pytest.mark.parametrize("formula", REGULARIZERS)
def test_oftrl_plays_the_minimiser_for_the_original_regularizer(formula):
    def choose(lead):
        def slope(x):
            return lead / 10 + mpmath.diff(lambda p: REGULARIZERS[formula](p, 1 - p), x)

        return mpmath.findroot(slope, (0.01, 0.99), solver="anderson")

    with mpmath.workdps(30):
        delta, x, y, sum_x, sum_y = mpmath.mpf(1) / 100, 0.5, 0.5, 0, 0
        for _ in range(9):
            e_x, e_y = (1 + delta) * y - 0.5, 1 - (1 + delta) * x
            sum_x, sum_y = sum_x + e_x, sum_y + e_y
            x, y = choose(sum_x + e_x), choose(sum_y + e_y)
        last = simulate(a_delta("1/100"), OFTRL(formula, "1/10"), 10, digits=25).last
        assert max(abs(last.x[0] - x), abs(last.y[0] - y)) < 1e-20
    assert check_assumptions(formula).verdict == "proved"
