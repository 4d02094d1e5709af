import mpmath
from hypothesis import given
from hypothesis import strategies as st

from precise_dynamics.engine.arithmetics.multiprecision import Multiprecision

NUMBERS = Multiprecision(1500)


@given(st.fractions(-3, 3), st.integers(-40, 40))
def test_the_exponential_is_within_an_ulp(fraction, shift):
    argument = NUMBERS.number(fraction) * NUMBERS.power_of_two(shift)
    found = mpmath.mp.make_mpf(NUMBERS.exp(argument)._mpf_)
    with mpmath.workprec(1700):
        assert abs(found / mpmath.exp(mpmath.mp.make_mpf(argument._mpf_)) - 1) < mpmath.ldexp(
            1, -1499
        )
