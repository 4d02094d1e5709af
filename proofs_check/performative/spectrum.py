"""The paper's kernel in exact form, and what its eigenvalues imply for the `kernel` experiment."""

from itertools import product

import sympy
from flint import arb

from precise_dynamics.base.errors import Undecided
from precise_dynamics.base.numbers.balls import to_ball, to_fmpq, working_precision
from precise_dynamics.performative import Decay, Schedule
from precise_dynamics.performative.formulas import Expression
from precise_dynamics.regularizers.formula.enclosing import CONSTANT_BITS, enclose

GAP = sympy.Symbol("r")
FREQUENCY = sympy.Symbol("j", positive=True, integer=True)
_FREQUENCIES = FREQUENCY, sympy.Symbol("k", positive=True, integer=True)
_ALPHA = sympy.Symbol("α", positive=True)
PRINTED_FACTOR = 40 * sympy.bernoulli(4, GAP)


def eigenvalue(factor: Expression) -> Expression:
    """Return ∫₀¹ factor(r)·cos(2πjr) dr for a polynomial and j ≥ 1, integrating by parts."""
    total = sympy.S.Zero
    for order in range(1, sympy.degree(factor, GAP) + 1, 2):
        slope = factor.diff(GAP, order)
        jump = slope.subs(GAP, 1) - slope.subs(GAP, 0)
        total += (-1) ** (order // 2) * jump / (2 * sympy.pi * FREQUENCY) ** (order + 1)
    return total


def diagonal_term(factor: Expression, derivatives: int) -> Expression:
    """Return Σ μ^α·(∂e)² over the four eigenfunctions e of the product kernel at frequencies j, k.

    ∂ is so many derivatives in the first coordinate; the second is alike. Assumptions 9 and 10
    ask for a bound on the sum of these terms over all j and k.
    """
    x = sympy.symbols("x1 x2", real=True)
    angles = [2 * sympy.pi * n * own for n, own in zip(_FREQUENCIES, x, strict=True)]
    waves = ([sympy.sqrt(2) * wave(angle) for wave in (sympy.cos, sympy.sin)] for angle in angles)
    squares = sympy.Add(*((a * b).diff(x[0], derivatives) ** 2 for a, b in product(*waves)))
    squares = squares.subs({sympy.sin(angle) ** 2: 1 - sympy.cos(angle) ** 2 for angle in angles})
    mu = sympy.prod(eigenvalue(factor).subs(FREQUENCY, n) for n in _FREQUENCIES)
    return sympy.expand(squares) * mu**_ALPHA


def summable_above(term: Expression) -> Expression:
    """Return the α above which a constant times powers of j and k has a finite double sum."""
    if not term.free_symbols <= {_ALPHA, *_FREQUENCIES}:
        raise Undecided(f"{term} depends on the point")
    powers = (sympy.Poly(sympy.cancel(n * term.diff(n) / term), _ALPHA) for n in _FREQUENCIES)
    lines = [map(sympy.Rational, power.all_coeffs()) for power in powers]
    return max((-1 - offset) / slope if slope < 0 else sympy.oo for slope, offset in lines)


def last_round_with_bias(schedule: Schedule, mu: Expression, level: Expression, steps: int) -> int:
    """Return the last round whose mean estimate provably lacks more than `level` of the response.

    If the response f is an eigenfunction with eigenvalue μ, the mean estimate is c·f, where
    c ← (1 − νλ)c + νμ(1 − c). Return 0 if there is no such round.
    """
    with working_precision(CONSTANT_BITS):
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
