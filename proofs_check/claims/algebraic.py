"""Claims whose proofs are algebra, for every regularizer or every δ.

sympy checks each identity and inequality. The logic that joins them is in each claim's method.
"""

import sympy

from proofs_check.claims.certificates import (
    is_nonnegative,
    is_positive,
    is_zero,
    nonnegative,
    up_to,
    verdict_of,
)
from proofs_check.claims.claim import Claim

_HALF, _ONE = sympy.S.Half, sympy.S.One
_R = sympy.Function("R")
_X1, _X2, _E1, _E2, _ETA = sympy.symbols("x1 x2 E1 E2 eta")


def lemma_1() -> Claim:
    return Claim(
        "lemma-1",
        "F_η never increases",
        verdict_of(is_zero(_exchange(_ETA) + (_X1 - _X2) * (_E1 - _E2))),
        "symbolically, for any R: with x_i = F_η(E_i), the two minimality inequalities add up "
        "to (x1 − x2)(E1 − E2) ≤ 0",
    )


def proposition_1() -> Claim:
    rescaled = _ETA * _objective(_X1, _E1 / _ETA, _ETA)
    return Claim(
        "proposition-1",
        "F_η(E/η) = F(E), so F_η is ηL-Lipschitz",
        verdict_of(is_zero(rescaled - _objective(_X1, _E1, _ONE))),
        "symbolically, for any R: the objective of F_η at E/η is that of F at E divided by η > 0, "
        "so F_η(E) = F(ηE)",
    )


def proposition_2() -> Claim:
    delta, x, y = up_to(_HALF), up_to(_ONE), up_to(_ONE)
    rows, columns = _payoffs(delta, x, y)
    e_x, e_y = rows[0] - rows[1], columns[1] - columns[0]
    value = (1 + 2 * delta) / (2 + 2 * delta)
    # Each reply earns the value plus a multiple of the opponent's distance from equilibrium.
    # With multiples of opposite signs, any distance at all can be punished.
    slopes = [
        [sympy.cancel((reply - value) / distance) for reply in replies]
        for replies, distance in ((rows, y - 1 / (2 + 2 * delta)), (columns, x - 1 / (1 + delta)))
    ]
    return Claim(
        "proposition-2",
        "A_δ's equilibrium is unique; e_x = (1+δ)y − 1/2 lies in [−1/2, 1/2+δ], and "
        "e_y = 1 − (1+δ)x in [−δ, 1]",
        verdict_of(
            is_zero(e_x - ((1 + delta) * y - _HALF)),
            is_zero(e_y - (1 - (1 + delta) * x)),
            *map(is_nonnegative, (e_x + _HALF, _HALF + delta - e_x, e_y + delta, 1 - e_y)),
            *(is_positive(rising) and is_positive(-falling) for rising, falling in slopes),
        ),
        "symbolically, for all δ in (0, 1/2): a strategy other than x = 1/(1+δ) or y = 1/(2+2δ) "
        "has a reply that beats the value, and these have none",
    )


def lemma_2(gain: sympy.Expr = _ONE) -> Claim:
    """The paper's statement has gain 1; a larger one claims more."""
    delta, epsilon = up_to(_HALF), up_to(_HALF)
    rows, columns = _payoffs(delta, up_to(_ONE, 1 / (1 + delta)), up_to(_ONE, _HALF + epsilon))
    return Claim(
        "lemma-2",
        f"for δ, ε in (0, 1/2): x ≥ 1/(1+δ) and y ≥ 1/2 + ε give Gap ≥ {gain * sympy.Symbol('ε')}",
        verdict_of(is_nonnegative(columns[0] - rows[1] - gain * epsilon)),
        "symbolically, for all δ, ε, x and y: Gap ≥ (Aᵀx)[1] − (Ay)[2], which has a certificate "
        "of non-negative coefficients",
    )


def lemma_4(L: sympy.Expr = _HALF) -> Claim:
    """The paper's statement has L = 1/2; a smaller one claims more."""
    # A 1-strongly convex objective exceeds its minimum by at least ‖p − q‖²/2, on each side.
    growth = (sympy.Matrix([_X1, 1 - _X1]) - sympy.Matrix([_X2, 1 - _X2])).applyfunc(lambda d: d**2)
    slack = _exchange(_ONE) - sum(growth)
    # By Lemma 1, x falls by some d ≥ 0 when E rises by some t ≥ 0. Then d·(L·t − d) ≥ L·slack ≥ 0.
    d, t = nonnegative(), nonnegative()
    slack = sympy.expand(slack).xreplace({_X2: _X1 - d, _E2: _E1 + t})
    return Claim(
        "lemma-4",
        f"a 1-strongly convex regularizer has L = {L}",
        verdict_of(is_nonnegative(sympy.expand(d * (L * t - d) - L * slack))),
        "symbolically, for any R, from the quadratic growth of a strongly convex function around "
        "its minimum: the two inequalities add up to 2(x1 − x2)² ≤ (x1 − x2)(E2 − E1)",
    )


def lemma_3(excess: sympy.Expr = sympy.S.Zero) -> Claim:
    """Check it for duplicates, or for actions whose summed losses differ by `excess`."""
    r, rest = sympy.Function("r"), sympy.Symbol("rest")
    objective = _X1 * _E1 + _X2 * (_E1 + excess) + (r(_X1) + r(_X2)) / _ETA + rest
    return Claim(
        "lemma-3",
        "duplicated actions get equal weight",
        verdict_of(is_zero(objective - objective.xreplace({_X1: _X2, _X2: _X1}))),
        "symbolically, for any strictly convex r: exchanging two duplicates' weights keeps the "
        "objective, whose minimiser is unique",
    )


def theorem_3(excess: sympy.Expr = sympy.S.Zero) -> Claim:
    """Check the paper's α, or one that exceeds it by `excess`."""
    x, n, beta = sympy.symbols("x n beta", positive=True)
    alphas = {
        x * sympy.log(x): 0,
        x**2 / 2: 1,
        -sympy.log(x): -1,
        -(x**beta) / (1 - beta): beta - 1,
    }
    # What is linear in x is constant on the simplex, so second derivatives decide.
    differences = (
        (n * r.subs(x, x / n) - n ** -(alpha + excess) * r).diff(x, 2)
        for r, alpha in alphas.items()
    )
    return Claim(
        "theorem-3",
        "n^(−α)·(A ⊗ ones(n, n)) keeps the 2×2 dynamics, with α = 0 (entropy), 1 (Euclidean), "
        "−1 (log barrier) or β − 1 (Tsallis)",
        verdict_of(*(sympy.expand(difference) == 0 for difference in differences)),
        "symbolically, for all n and β: n·r(x/n) is n^(−α)·r(x) plus a linear term, so by Lemma 3 "
        "the block sums minimise n^(−α) times the 2×2 objective",
        caveat="for α < 0 the entries exceed 1",
    )


def _objective(x: sympy.Expr, E: sympy.Expr, eta: sympy.Expr) -> sympy.Expr:
    return x * E + _R(x) / eta


def _exchange(eta: sympy.Expr) -> sympy.Expr:
    """What is lost if the minimisers x1 for E1 and x2 for E2 change places. It is ≥ 0."""
    swapped = _objective(_X2, _E1, eta) + _objective(_X1, _E2, eta)
    return swapped - _objective(_X1, _E1, eta) - _objective(_X2, _E2, eta)


def _payoffs(delta: sympy.Expr, x: sympy.Expr, y: sympy.Expr) -> tuple[sympy.Matrix, sympy.Matrix]:
    """Return Ay and Aᵀx for A_δ."""
    game = sympy.Matrix([[_HALF + delta, _HALF], [0, 1]])
    return game * sympy.Matrix([y, 1 - y]), game.T * sympy.Matrix([x, 1 - x])
