"""Lemma 8 of Cai et al.: the Tsallis entropy meets both assumptions, for every β in (0, 1).

G is R′, so that G(F(E)) = −E. Its differences are bounded through R″, by the mean value theorem.
"""

import sympy

from precise_dynamics.games import forgetfulness as paper
from precise_dynamics.games.forgetfulness import HALF, Number
from proofs_check.claim import Claim, solved_claim
from proofs_check.forgetful.claims.hypotheses import (
    BETA,
    TSALLIS,
    L,
    X,
    c1,
    c2,
    c3,
    delta,
    delta_prime,
    item_1,
    item_2,
)
from proofs_check.forgetful.claims.stated_constants import TRANSCRIBED
from proofs_check.invariants import Condition, Function, Law, Term, least, parameters
from proofs_check.invariants.deduction import Deduction
from proofs_check.invariants.functions import LawInstance, arguments

_TRUSTS = (
    "the mean value theorem",
    "that R′ is −E at the minimiser, which lies inside (0, 1) as R′ is unbounded at both ends",
    "that F has the limits 1 and 0, as it passes each p in (0, 1) at the finite point −R′(p)",
    "the laws of real powers: x^e > 0 rises with x, lies in [x, 1] for x, e ≤ 1, and "
    "(x^(1/e))^e = x",
)

_F, _G, _POWER, _XI = map(Function, ("F", "G", "power", "ξ"))
beta, E = parameters("β E")


def _r_curvature(x: Number, beta: Number, power: paper.Function) -> Number:
    return beta * power(x, beta) / x**2


def _curvature(x: Term) -> Term:
    curvature: Term = _r_curvature(x, beta, _POWER) + _r_curvature(1 - x, beta, _POWER)
    return curvature


def _is_inside(x: Term) -> Condition:
    return (x > 0) & (x < 1)


_CHOICE = Law(lambda E: _is_inside(_F(E)) & (_G(_F(E)) == -E))
_MEAN_VALUE = Law(
    lambda a, b: (_is_inside(a) & _is_inside(b) & (a < b)).implies(
        (_XI(a, b) > a) & (_XI(a, b) < b) & (_G(b) - _G(a) == _curvature(_XI(a, b)) * (b - a))
    )
)
_POSITIVE = Law(lambda x, e: (x > 0).implies(_POWER(x, e) > 0))
_RISES = Law(lambda x, y, e: ((x > 0) & (x <= y) & (e > 0)).implies(_POWER(x, e) <= _POWER(y, e)))
_BETWEEN = Law(
    lambda x, e: (_is_inside(x) & _is_inside(e)).implies((_POWER(x, e) >= x) & (_POWER(x, e) <= 1))
)
_UNDOES = Law(lambda x, e: ((x > 0) & (e > 0)).implies(_POWER(_POWER(x, 1 / e), e) == x))

# What is derived first, and then used at several points.
_STEEPNESS = Law(
    lambda a, b: (_is_inside(a) & _is_inside(b) & (a < b)).implies(
        _G(b) - _G(a) >= 2 * beta * (b - a)
    )
)
_THRESHOLD = Law(
    lambda E, p: _is_inside(p).implies(
        (-_G(p) > E).implies(_F(E) > p)
        & (-_G(p) == E).implies(_F(E) == p)
        & (-_G(p) < E).implies(_F(E) < p)
    )
)


def lemma_8() -> Claim:
    limits = paper.tsallis_delta_limits(beta, c1, c3, L, _POWER)
    deduction = Deduction(
        [
            *(_is_inside(beta), paper.tsallis_lipschitz(beta) == L, c1 == paper.c1(_F, L)),
            *(c3 == HALF, c2 == paper.stated_c2(_F, paper.B(c1, c3, L))),
            *(delta_prime == least(*limits), _G(HALF) == 0),
            *(_CHOICE, _MEAN_VALUE, _POSITIVE, _RISES, _BETWEEN, _UNDOES),
        ]
    )

    def reasoning() -> None:
        _assumption_1(deduction)
        _assumption_2(deduction, limits)

    slope = TSALLIS.diff(X) - TSALLIS.diff(X).subs(X, 1 - X)
    excess = TSALLIS.diff(X, 2) - _r_curvature(X, BETA, pow)
    return solved_claim(
        "lemma-8",
        "Tsallis: L = 1/(2β), c3 = 1/2, c2 = F(−B/2) − 1/2, δ′ = min{(c1²(1−β)/(120Lβ·c3^(1−β)))"
        "^(1/β), c3·c1²/120, (1−β)/(8β)·c3·c1²/(480L)}",
        "by the solver, for every β in (0, 1), δ in (0, δ′] and E, from r″ = β·x^(β−2)",
        deduction.conclude(reasoning, _TRUSTS),
        identities={
            "R′(1/2) = 0": slope.subs(X, sympy.S.Half) == 0,
            "r″ = β·x^(β−2)": sympy.cancel(sympy.expand(excess)) == 0,
        },
        caveat=f"c2 and c3 were {TRANSCRIBED}",
    )


def _powers_at(x: Term) -> list[LawInstance]:
    return [_BETWEEN.at(x, beta), _BETWEEN.at(1 - x, beta)]


def _assumption_1(deduction: Deduction) -> None:
    a, b = _STEEPNESS.bound
    xi = _XI(a, b)
    deduction.derive_law(
        _STEEPNESS,
        [_MEAN_VALUE.at(a, b), *_powers_at(xi), _is_inside(xi), _curvature(xi) >= 2 * beta],
    )
    u, p = _THRESHOLD.bound
    deduction.derive_law(
        _THRESHOLD, [_CHOICE.at(u), _STEEPNESS.at(_F(u), p), _STEEPNESS.at(p, _F(u))]
    )
    deduction.derive("F is unbiased", [], [_THRESHOLD.at(0, HALF), _F(0) == HALF])
    u, v = parameters("u v")
    deduction.derive(
        "F is Lipschitz",
        [u <= v],
        [
            *(
                _CHOICE.at(u),
                _CHOICE.at(v),
                _STEEPNESS.at(_F(u), _F(v)),
                _STEEPNESS.at(_F(v), _F(u)),
            ),
            (_F(v) <= _F(u)) & (_F(u) - _F(v) <= L * (v - u)),
        ],
    )


def _assumption_2(deduction: Deduction, limits: tuple[Term, ...]) -> None:
    B, (base, _) = paper.B(c1, c3, L), arguments(limits[0])
    deduction.establish(
        "the constants",
        [
            *(
                L > 0,
                _CHOICE.at(1 / (20 * L)),
                _THRESHOLD.at(1 / (20 * L), HALF),
                c1 > 0,
                c1 < HALF,
            ),
            *(B > 0, _THRESHOLD.at(-B / 2, HALF), c2 > 0),
            *(_BETWEEN.at(c3, 1 - beta), base > 0, base <= c1**2 / 30),
            _POSITIVE.at(base, 1 / beta),
            *(limit > 0 for limit in limits),
            delta_prime > 0,
        ],
    )
    is_small = [*(delta <= limit for limit in limits), delta <= c1**2 / 3840, delta <= "1/960"]
    in_range = deduction.derive("δ is small", [delta > 0, delta <= delta_prime], is_small)
    _item_1(deduction, in_range, limits[0])
    _item_2(deduction, in_range)


def _item_1(deduction: Deduction, in_range: list[Condition], limit: Term) -> None:
    """`limit` is the 1/β-th power among the limits on δ."""
    K, (base, _) = paper.K(c1, L), arguments(limit)
    low, high = paper.x_star(delta), paper.x_high(delta, c3)
    xi = _XI(low, high)
    near, curvature = 1 - xi, _curvature(xi)
    # R″ is about 1/near² there, and the interval from low to high is about δ long.
    product = Law(
        lambda curvature, square, width: (
            (delta > 0)
            & (curvature >= 0)
            & (curvature * square <= 2 * beta * c1**2 / 30)
            & (delta * width <= square * 3 / 4)
        ).implies(curvature * width <= K / delta)
    )
    deduction.derive_law(product, [])
    deduction.derive(
        "item 1",
        in_range,
        [
            _is_inside(low) & _is_inside(high) & (low < high),
            _MEAN_VALUE.at(low, high),
            *_powers_at(xi),
            (near > delta / 2) & (near <= delta),
            *(_RISES.at(near, limit, beta), _UNDOES.at(base, beta)),
            _POWER(near, beta) <= c1**2 / 30,
            _r_curvature(xi, beta, _POWER) <= 2 * beta,
            _r_curvature(xi, beta, _POWER) * near**2 <= beta * c1**2 / 30,
            *(curvature >= 0, curvature * near**2 <= 2 * beta * c1**2 / 30),
            delta * (high - low) <= near**2 * 3 / 4,
            product.at(curvature, near**2, high - low),
            _G(high) - _G(low) <= K / delta,
            *(_THRESHOLD.at(E, low), _THRESHOLD.at(E - K / delta, high), item_1(_F, delta, E)),
        ],
    )


def _item_2(deduction: Deduction, in_range: list[Condition]) -> None:
    B, low = paper.B(c1, c3, L), paper.y_star(delta)
    xi, lowered = _XI(low, HALF), E - B + paper.item_2_allowance(delta, L)
    deduction.derive(
        "item 2",
        in_range,
        [
            _is_inside(low) & (low < HALF),
            _MEAN_VALUE.at(low, HALF),
            *_powers_at(xi),
            *((xi > "2/5") & (xi < HALF), _curvature(xi) <= 11 * beta),
            *(-_G(low) <= 6 * beta * delta, -_G(low) + paper.item_2_allowance(delta, L) <= B / 2),
            *(_THRESHOLD.at(E, low), _CHOICE.at(-B / 2), _THRESHOLD.at(lowered, _F(-B / 2))),
            item_2(_F, delta, E),
        ],
    )
