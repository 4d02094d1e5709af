"""The inequalities that the steps of Theorem 1's proof rest on, for every regularizer at once.

A variable with bounds is written in terms of a fresh s ≥ 0 that covers its range. An inequality
is then proved if numerator and denominator are polynomials in the s with no negative coefficient.
"""

from collections.abc import Mapping

import sympy

from precise_dynamics.games import forgetfulness as paper
from proofs_check.verdicts import Check, Verdict

_METHOD = "symbolically, for all c1 ≤ 1/20, c3 ≤ 1/2, δ ≤ c1²/300 and ηL ≤ 1/4"
_NO_CERTIFICATE = "no certificate of non-negative coefficients was found"
_HALF, _ONE = sympy.S.Half, sympy.S.One


def up_to(high: sympy.Expr) -> sympy.Expr:
    """Return a variable that covers (0, high]. By continuity, ≥ then holds at 0 too."""
    return high / (1 + sympy.Dummy("s", nonnegative=True))


def floor_of(value: sympy.Expr) -> sympy.Expr:
    """Return a variable that covers (value − 1, value], where the floor lies."""
    return value - 1 + up_to(_ONE)


# c1 ≤ 1/20 because F is L-Lipschitz, and δ < δ̂ ≤ c1²/300.
c1, c3 = up_to(_ONE / 20), up_to(_HALF)
_FIXED_LIMIT, _LINEAR_LIMIT, _SQUARE_LIMIT, _ = paper.delta_limits(c1, None)
# Arguments of F are multiplied by L throughout, so that L is 1 and η stands for ηL.
delta, eta_L = up_to(_SQUARE_LIMIT), up_to(paper.largest_step(_ONE))
T = paper.T(c1, eta_L, 1, delta, floor_of)
overshoot = paper.overshoot(c1, T, floor_of)
"""T3_proof − T2."""


def side_conditions(margins: Mapping[str, sympy.Expr] | None = None) -> list[Check]:
    """Prove the inequalities that join the steps of Cai et al.'s Theorem 1, with a Check for each.

    `margins` replaces them. It maps a name to a sympy expression that should be ≥ 0, in the symbols
    of `proofs_check.forgetful.claims.side_conditions`.
    """
    return [
        Check(name, Verdict.PROVED, _METHOD)
        if is_nonnegative(margin)
        else Check(name, Verdict.UNDECIDED, _NO_CERTIFICATE)
        for name, margin in (_theorem_margins() if margins is None else margins).items()
    ]


def is_nonnegative(expression: sympy.Expr) -> bool:
    """Prove expression ≥ 0 on the variables' ranges. False only means "not proved"."""
    expression = sympy.sympify(expression, strict=True)
    variables = sorted(expression.free_symbols, key=sympy.default_sort_key)
    if not all(variable.is_nonnegative for variable in variables):
        return False
    value = sympy.QQ.frac_field(*variables or [sympy.Dummy()]).from_sympy(expression)
    has_signs = all(number >= 0 for number in (*value.numer.coeffs(), *value.denom.coeffs()))
    # A positive constant term keeps the denominator away from zero where the variables vanish.
    return bool(has_signs and value.denom.coeff(1) > 0)


def _theorem_margins() -> dict[str, sympy.Expr]:
    K_L, B_L = paper.K(c1, 1), paper.B(c1, c3, 1)
    Ts = 1 / (2 * eta_L)  # Its lower bound.
    x_high, y_low = paper.x_high(delta, c3), _HALF - c1 / 2
    drop = c1 * T / 5
    return {
        "δ ≤ 1/15": _FIXED_LIMIT - delta,
        "δ ≤ c1/6": _LINEAR_LIMIT - delta,
        "x needs 1/(2ηL) rounds to reach 3/4": _ONE / 4 - eta_L * Ts / 2,
        "Ts ≤ T1: 3/4 ≤ 1/(1+δ)": paper.x_star(delta) - paper.X_AT_TS,
        "e_y ≥ 1/5 while x < 3/4": 1 - (1 + delta) * paper.X_AT_TS - _ONE / 5,
        "y ≤ 1/2 − c1 from Ts on: η(Ts − 1)/5 ≥ 1/(20L)": eta_L * (Ts - 1) / 5 - _ONE / 20,
        "T ≥ c1/(3Lηδ)": T - paper.earliest_round(c1, eta_L, 1, delta),
        "y rises by at most c1/2 in T rounds: ηLδT ≤ c1/2": c1 / 2 - eta_L * delta * T,
        "e_x ≤ −c1/4 while y ≤ 1/2 − c1/2": -c1 / 4 - ((1 + delta) * y_low - _HALF),
        "T2 ≥ Th: 1/2 − c1/4 ≤ 1/(2+2δ)": paper.y_star(delta) - (_HALF - c1 / 4),
        "x's argument falls by c1·T/5: c1·T/4 − 1 ≥ c1·T/5": c1 * T / 4 - 1 - drop,
        "item 1 applies on [Th, T2]: η·c1·T/5 ≥ K/δ": eta_L * drop - K_L / delta,
        "e_x ≤ 1": 1 - (_HALF + delta),
        "item 1 applies up to T3_proof": eta_L * (drop - (overshoot + 2)) - K_L / delta,
        "e_y ≤ −c3·δ/2 while x ≥ (1+c3)/(1+c3+δ)": -c3 * delta / 2 - (1 - (1 + delta) * x_high),
        "T3_proof − T2 ≥ c1·T/20": overshoot - c1 * T / 20,
        "item 2 applies: η(T3_proof − T2)·c3·δ/2 ≥ B": eta_L * overshoot * c3 * delta / 2 - B_L,
        "ηδ ≤ δ/(4L)": paper.item_2_allowance(delta, 1) - eta_L * delta,
        "Lemma 2 applies: (1+c3)/(1+c3+δ) ≥ 1/(1+δ)": x_high - paper.x_star(delta),
    }
