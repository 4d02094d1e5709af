"""The largest δ′ with which given L, c2 and c3 satisfy Assumption 2."""

from fractions import Fraction

from precise_dynamics.for_proofs.formulas import split_point
from proofs_check.assumptions.constants import Constants
from proofs_check.assumptions.items import check_item_1, check_item_2


def largest_delta_prime(constants: Constants, digits: int = 16) -> tuple[Fraction, Fraction]:
    """Return a δ′ that is proved and one that is refuted, which agree to `digits` digits.

    Raises Undecided if no δ′ is valid, or a step of the bisection cannot be decided.
    """
    proved, refuted = Fraction(0), Fraction(1)  # Item 2 fails at δ = 1, since 1/(4L) > B.
    while (refuted - proved) * 10**digits > proved:
        middle = split_point(proved, refuted)
        trial = constants.define(delta_prime=middle)
        if check_item_2(trial).witness or check_item_1(trial).witness:
            refuted = middle
        else:
            proved = middle
    return proved, refuted
