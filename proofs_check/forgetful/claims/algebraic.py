"""Lemmas 1 to 4 and Propositions 1 and 2 of Cai et al., each from its own hypotheses.

R and r are unknown functions. The hypotheses about them are used only at minimisers and between
them, where a convex regularizer is finite.
"""

from collections.abc import Callable

from precise_dynamics.games import forgetfulness as paper
from precise_dynamics.games.forgetfulness import HALF
from proofs_check.claim import Claim, solved_claim
from proofs_check.forgetful.claims.hypotheses import L, delta, eta
from proofs_check.invariants import Condition, Function, Law, Term, parameters
from proofs_check.invariants.deduction import Hint, prove_in_order
from proofs_check.invariants.recurrences import at_strategies
from proofs_check.invariants.terms import Operand

FINITE = "that a regularizer is finite at its minimisers and between them"

_R, _F, _F_ETA = Function("R"), Function("F"), Function("F_η")
_E1, _E2, _X, _Y = parameters("E1 E2 x y")


def is_weight(x: Term) -> Condition:
    return (x >= 0) & (x <= 1)


def minimises(
    F: Function, R: Callable[[Term], Term], step: Operand = 1, unique: bool = False
) -> Law:
    """The definition of F_η: among all x in [0, 1], F_η(E) has the least xE + R(x)/η."""

    def statement(E: Term, x: Term) -> Condition:
        best, other = (weight * E + R(weight) / step for weight in (F(E), x))
        is_least = (x != F(E)).implies(best < other) if unique else best <= other
        return is_weight(F(E)) & is_weight(x).implies(is_least)

    return Law(statement)


def lemma_1() -> Claim:
    definition = minimises(_F_ETA, _R, eta)
    x1, x2 = _F_ETA(_E1), _F_ETA(_E2)
    goals: list[Hint] = [definition.at(_E1, x2), definition.at(_E2, x1), x2 <= x1]
    return solved_claim(
        "lemma-1",
        "F_η never increases",
        "by the solver, for any R and η > 0, from the definition of F_η as a minimiser",
        prove_in_order([eta > 0, _E1 <= _E2, definition], goals, [FINITE]),
    )


def proposition_1() -> Claim:
    of_F, of_F_eta = minimises(_F, _R, unique=True), minimises(_F_ETA, _R, eta)
    lipschitz = Law(lambda u, v: abs(_F(u) - _F(v)) <= L * abs(u - v))
    goals: list[Hint] = []
    for E in (_E1, _E2):
        goals += [of_F.at(eta * E, _F_ETA(E)), of_F_eta.at(E, _F(eta * E))]
        goals += [_F_ETA(E) == _F(eta * E)]
    goals += [lipschitz.at(eta * _E1, eta * _E2)]
    goals += [abs(_F_ETA(_E1) - _F_ETA(_E2)) <= eta * L * abs(_E1 - _E2)]
    return solved_claim(
        "proposition-1",
        "F_η(E/η) = F(E), so F_η is ηL-Lipschitz",
        "by the solver, for any R and η > 0, from the definitions of F_η and F as minimisers, "
        "which the paper takes to be unique",
        prove_in_order([eta > 0, of_F, of_F_eta, lipschitz], goals, [FINITE]),
    )


def _on_a_delta() -> tuple[list[Condition], Term, Term, Term]:
    """Return the ranges of δ, x and y, and then e_x, e_y and the gap."""
    of_x, of_y, gap = at_strategies(paper.a_delta_losses(delta), (_X, 1 - _X), (_Y, 1 - _Y))
    ranges = [delta > 0, delta < HALF, is_weight(_X), is_weight(_Y)]
    return ranges, of_x[0] - of_x[1], of_y[0] - of_y[1], gap


def proposition_2() -> Claim:
    ranges, e_x, e_y, gap = _on_a_delta()
    is_stated = (paper.x_star(delta) == _X) & (paper.y_star(delta) == _Y)
    goals = [is_weight(paper.x_star(delta)) & is_weight(paper.y_star(delta))]
    goals += [is_stated.implies(gap == 0), (gap <= 0).implies(is_stated)]
    goals += [e_x == (1 + delta) * _Y - HALF, e_x >= -HALF, e_x <= HALF + delta]
    goals += [e_y == 1 - (1 + delta) * _X, e_y >= -delta, e_y <= 1]
    return solved_claim(
        "proposition-2",
        "A_δ's equilibrium is unique; e_x = (1+δ)y − 1/2 lies in [−1/2, 1/2+δ], and "
        "e_y = 1 − (1+δ)x in [−δ, 1]",
        "by the solver, for all δ in (0, 1/2): the gap is 0 exactly at x = 1/(1+δ), y = 1/(2+2δ)",
        prove_in_order(ranges, goals),
    )


def lemma_2(gain: Operand = 1) -> Claim:
    """The paper's statement has gain 1; a larger one claims more."""
    (epsilon,), (ranges, _, _, gap) = parameters("ε"), _on_a_delta()
    given = [*ranges, epsilon > 0, epsilon < HALF, paper.x_star(delta) <= _X, HALF + epsilon <= _Y]
    bound = epsilon if gain == 1 else gain * epsilon
    return solved_claim(
        "lemma-2",
        f"for δ, ε in (0, 1/2): x ≥ 1/(1+δ) and y ≥ 1/2 + ε give Gap ≥ {bound}",
        "by the solver, for all δ, ε, x and y",
        prove_in_order(given, [gap >= bound]),
    )


def lemma_3() -> Claim:
    r, (a, b, loss) = Function("r"), parameters("a b loss")

    def their_part(first: Term, second: Term) -> Term:
        return (first + second) * loss + (r(first) + r(second)) / eta

    convex = Law(
        lambda u, v: ((u >= 0) & (v >= 0) & (u != v)).implies(2 * r((u + v) / 2) < r(u) + r(v))
    )
    # Moving weight between two actions leaves the others' part of the objective as it is.
    minimal = Law(
        lambda u, v: ((u >= 0) & (v >= 0) & (u + v == a + b)).implies(
            their_part(a, b) <= their_part(u, v)
        )
    )
    goals: list[Hint] = [convex.at(a, b), minimal.at((a + b) / 2, (a + b) / 2), a == b]
    return solved_claim(
        "lemma-3",
        "duplicated actions get equal weight",
        "by the solver, for any strictly convex r and any two actions with the same summed loss: "
        "if their weights differed, their mean would lower the objective",
        prove_in_order([eta > 0, a >= 0, b >= 0, convex, minimal], goals, [FINITE]),
    )


def lemma_4(L: Operand = paper.STATED_LIPSCHITZ) -> Claim:
    """The paper's statement has L = 1/2; a smaller one claims more."""
    G, definition = Function("R′"), minimises(_F, _R)
    # The Bregman divergence is at least ‖(x, 1 − x) − (m, 1 − m)‖²/2 = (x − m)².
    strongly_convex = Law(
        lambda x, m: (is_weight(x) & (m > 0) & (m < 1)).implies(
            _R(x) - _R(m) - G(m) * (x - m) >= (x - m) ** 2
        )
    )
    x1, x2 = _F(_E1), _F(_E2)
    # R′ may not exist at a minimiser, so a violation is sought at two points just inside them.
    excess = (x1 - x2) - (_E2 - _E1) / 2
    m1, m2 = x1 - excess / 4, x2 + excess / 4
    goals: list[Hint] = [definition.at(_E1, x2), definition.at(_E2, x1), x2 <= x1]
    goals += [definition.at(_E1, m1), strongly_convex.at(x1, m1)]
    goals += [(excess > 0).implies(G(m1) <= -_E1)]
    goals += [definition.at(_E2, m2), strongly_convex.at(x2, m2)]
    goals += [(excess > 0).implies(G(m2) >= -_E2)]
    goals += [strongly_convex.at(m1, m2), strongly_convex.at(m2, m1)]
    goals += [(excess > 0).implies(G(m1) - G(m2) >= 2 * (m1 - m2))]
    goals += [x1 - x2 <= L * (_E2 - _E1)]
    return solved_claim(
        "lemma-4",
        f"a 1-strongly convex regularizer has L = {L}",
        "by the solver, for any R, from the paper's definition of strong convexity and that of F",
        prove_in_order([_E1 <= _E2, definition, strongly_convex], goals, [FINITE]),
    )
