"""What the claims of Cai et al. are about: any regularizer that meets both assumptions, the
range of Theorem 1, and the paper's four regularizers."""

from collections.abc import Callable

import sympy

from precise_dynamics.games import forgetfulness as paper
from precise_dynamics.games.forgetfulness import HALF
from proofs_check.invariants import AnyChoiceMap, Condition, Law, Term, parameters
from proofs_check.invariants.deduction import Hypothesis
from proofs_check.invariants.terms import to_condition

L, c1, c2, c3, delta_prime, delta, eta = parameters("L c1 c2 c3 δ′ δ η")
X = sympy.Symbol("x", positive=True)
BETA = sympy.Symbol("beta", positive=True)
TSALLIS = -(X**BETA) / (1 - BETA)


def item_1(F: Callable[[Term], Term], delta: Term, E: Term) -> Condition:
    lowered = F(E - paper.K(c1, L) / delta)
    return to_condition(F(E) >= paper.x_star(delta)).implies(lowered >= paper.x_high(delta, c3))


def item_2(F: Callable[[Term], Term], delta: Term, E: Term) -> Condition:
    lowered = F(E - paper.B(c1, c3, L) + paper.item_2_allowance(delta, L))
    return to_condition(F(E) >= paper.y_star(delta)).implies(lowered >= HALF + c2)


def _for_small_deltas(item: Callable[..., Condition], F: AnyChoiceMap) -> Law:
    return Law(lambda d, E: ((d > 0) & (d <= delta_prime)).implies(item(F, d, E)))


class AnyRegularizer:
    """Every regularizer that meets both assumptions. Assumption 1 is what an AnyChoiceMap is."""

    def __init__(self) -> None:
        self.F = F = AnyChoiceMap(L)
        self.item_1, self.item_2 = _for_small_deltas(item_1, F), _for_small_deltas(item_2, F)
        self.hypotheses: list[Hypothesis] = [
            *(L > 0, c1 == paper.c1(F, L)),
            *(c2 > 0, c3 > 0, c3 <= HALF, delta_prime > 0, self.item_1, self.item_2),
        ]


def delta_in_range(delta: Term) -> list[Condition]:
    return [delta > 0, *(delta < limit for limit in paper.delta_limits(c1, delta_prime))]


def step_in_range(step: Term) -> list[Condition]:
    return [step > 0, step <= paper.largest_step(L)]


def stated_families() -> dict[str, tuple[sympy.Expr, sympy.Expr]]:
    """Return each r, and the α that Theorem 3 gives it."""
    one = sympy.S.One
    return {
        "entropy": (X * sympy.log(X), 0 * one),
        "euclidean": (X**2 / 2, one),
        "log": (-sympy.log(X), -one),
        "tsallis": (TSALLIS, BETA - 1),
    }
