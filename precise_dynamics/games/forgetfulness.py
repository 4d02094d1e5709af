"""The formulas of Cai et al. (arXiv 2406.10631), each written once.

They use arithmetic operators only, so they take fractions, traced values, sympy's expressions
and the solver's terms alike. x and y are the weights on the first actions.
"""

from collections.abc import Callable
from fractions import Fraction
from typing import Any, TypeAlias

Number: TypeAlias = Any
Function: TypeAlias = Callable[..., Number]

HALF = Fraction(1, 2)

X_AT_TS = Fraction(3, 4)
"""Ts is the first round in which x is at least this."""

STATED_LIPSCHITZ = HALF
"""The L of Lemmas 4 to 7."""


def a_delta_losses(delta: Number) -> list[list[Number]]:
    """A_δ, the row player's losses."""
    return [[HALF + delta, HALF], [0, 1]]


def x_star(delta: Number) -> Number:
    """x at A_δ's equilibrium. T1 is the first round to reach it."""
    return 1 / (1 + delta)


def y_star(delta: Number) -> Number:
    """y at A_δ's equilibrium. T2 is the first round after T1 to reach it."""
    return 1 / (2 + 2 * delta)


def x_high(delta: Number, c3: Number) -> Number:
    """The weight that item 1 of Assumption 2 promises."""
    return (1 + c3) / (1 + c3 + delta)


def c1(F: Function, L: Number) -> Number:
    return HALF - F(1 / (20 * L))


def K(c1: Number, L: Number) -> Number:
    """Item 1 of Assumption 2 lowers F's argument by K/δ."""
    return c1**2 / (30 * L)


def B(c1: Number, c3: Number, L: Number) -> Number:
    """Item 2 of Assumption 2 lowers F's argument by B, less `item_2_allowance`."""
    return c3 * c1**2 / (120 * L)


def item_2_allowance(delta: Number, L: Number) -> Number:
    return delta / (4 * L)


def delta_limits(c1: Number, delta_prime: Number) -> tuple[Number, ...]:
    """δ̂ is the least of these. Theorem 1 covers every δ below it."""
    return Fraction(1, 15), c1 / 6, c1**2 / 300, delta_prime


def largest_step(L: Number) -> Number:
    """Theorem 1 covers every η up to this."""
    return 1 / (4 * L)


def earliest_round(c1: Number, eta: Number, L: Number, delta: Number) -> Number:
    """Theorem 1 promises a gap of c2 in some round from this one on."""
    return c1 / (3 * eta * L * delta)


def T(c1: Number, eta: Number, L: Number, delta: Number, floor: Function) -> Number:
    """The number of rounds after T1 in which y is still well below 1/2. Th is T1 + T."""
    return floor(c1 / (2 * L * eta * delta))


def overshoot(c1: Number, T: Number, floor: Function) -> Number:
    """The number of rounds from T2 to T3_proof, the round in which the proof finds its gap."""
    return floor(c1 * T / 10) - 2


def stated_c2(F: Function, B: Number) -> Number:
    """The c2 of Lemma 8, with which Lemma 7 holds too."""
    return F(-B / 2) - HALF


def tsallis_lipschitz(beta: Number) -> Number:
    """The L of Lemma 8."""
    return 1 / (2 * beta)


def tsallis_delta_limits(
    beta: Number, c1: Number, c3: Number, L: Number, power: Function = pow
) -> tuple[Number, ...]:
    """The δ′ of Lemma 8 is the least of these."""
    return (
        power(c1**2 * (1 - beta) / (120 * L * beta * power(c3, 1 - beta)), 1 / beta),
        c3 * c1**2 / 120,
        (1 - beta) / (8 * beta) * c3 * c1**2 / (480 * L),
    )
