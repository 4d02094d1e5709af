"""The paper's kernel in exact form, and what its eigenvalues imply for the `kernel` experiment."""

import sympy
from flint import arb

from precise_dynamics.numbers.balls import to_ball, to_fmpq, working_precision
from precise_dynamics.performative import Decay, Schedule
from precise_dynamics.regularizers.formula import enclose
from proofs_check.performative.algebra import Expression

GAP = sympy.Symbol("r")
FREQUENCY = sympy.Symbol("j", positive=True, integer=True)
PRINTED_FACTOR = 40 * sympy.bernoulli(4, GAP)


def eigenvalue(factor: Expression) -> Expression:
    """Return ∫₀¹ factor(r)·cos(2πjr) dr for a polynomial and j ≥ 1, integrating by parts."""
    total = sympy.S.Zero
    for order in range(1, sympy.degree(factor, GAP) + 1, 2):
        slope = factor.diff(GAP, order)
        jump = slope.subs(GAP, 1) - slope.subs(GAP, 0)
        total += (-1) ** (order // 2) * jump / (2 * sympy.pi * FREQUENCY) ** (order + 1)
    return total


def summable_above(value: Expression, derivatives: int) -> Expression:
    """Return the α above which Σ_j j^(2·derivatives)·value^α is finite, for a power of j."""
    decay = -sympy.cancel(FREQUENCY * value.diff(FREQUENCY) / value)
    return (1 + 2 * derivatives) / sympy.Rational(decay)


def last_round_with_bias(schedule: Schedule, mu: Expression, level: Expression, steps: int) -> int:
    """Return the last round whose mean estimate provably lacks more than `level` of the response.

    If the response f is an eigenfunction with eigenvalue μ, the mean estimate is c·f, where
    c ← (1 − νλ)c + νμ(1 − c). Return 0 if there is no such round.
    """
    with working_precision(128):
        eigen, threshold = enclose(mu), enclose(level)
        share, last = arb(0), 0
        for t in range(1, steps + 1):
            s = to_ball(t + schedule.t0)
            nu, ridge = (_step(rate, s) for rate in (schedule.nu, schedule.ridge))
            share = (1 - nu * (ridge + eigen)) * share + nu * eigen
            if 1 - share > threshold:
                last = t
    return last


def _step(rate: object, s: arb) -> arb:
    assert isinstance(rate, Decay)
    return to_ball(rate.scale) * s ** to_fmpq(-rate.power)
