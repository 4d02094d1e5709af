"""Theorem 3 of Cai et al.: a game with n copies of each action is played as the 2×2 game is.

n is any real number from 1 up, and `scale` is n^(−α). The first n actions are one block, and the
rest the other.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import sympy

from precise_dynamics.learners import OFTRL
from proofs_check.claims.algebraic import FINITE, is_weight, minimises
from proofs_check.claims.claim import Claim, solved_claim
from proofs_check.claims.hypotheses import eta
from proofs_check.claims.regularizer_formulas import X, stated_families
from proofs_check.invariants import (
    Condition,
    Function,
    Law,
    Play,
    Proof,
    Stage,
    Term,
    parameters,
    prove_by_invariants,
)
from proofs_check.invariants.arguments import Hint, Hypothesis, prove_in_order
from proofs_check.invariants.recurrences import Matrix, duality_gap
from proofs_check.invariants.terms import branch, to_term
from proofs_check.invariants.translation import Entries

n, scale = parameters("n scale")

CAVEAT = "for α < 0 the entries exceed 1"
_ALIKE = "that OFTRL treats all actions alike, so that two copies of an action stand for n"
_BLOCKS = (0, 0, 1, 1)


def theorem_3(lemma_3: Claim) -> Claim:
    F, entries = Function("F"), parameters("A11 A12 A21 A22")
    losses = [entries[:2], entries[2:]]
    small = Play(losses, OFTRL("euclidean", eta.traced), choice_map=_OnTwoActions(F))
    return solved_claim(
        "theorem-3",
        "n^(−α)·(A ⊗ ones(n, n)) keeps the 2×2 dynamics, with α = 0 (entropy), 1 (Euclidean), "
        "−1 (log barrier) or β − 1 (Tsallis)",
        "by induction on both traced rounds, for all A, n, η and β; n·r(x/n) is n^(−α)·r(x) plus a "
        "linear term, so by Lemma 3 each block's weight is F of the rescaled scores",
        _prove_block_weights(),
        Copies(small, losses, F).prove(),
        uses=[lemma_3],
        identities=dict(_homogeneity()),
        caveat=CAVEAT,
    )


def _homogeneity() -> Iterator[tuple[str, bool]]:
    """What `_prove_block_weights` assumes of r."""
    copies = sympy.Symbol("n", positive=True)
    for name, (r, alpha) in stated_families().items():
        excess = copies * r.subs(X, X / copies) - copies**-alpha * r
        yield f"α is right for {name}", sympy.expand(excess.diff(X, 2)) == 0
        yield f"r is strictly convex for {name}", bool(sympy.factor(r.diff(X, 2)).is_positive)


def block_weight(F: Function, first_score: Term, second_score: Term) -> Term:
    """The summed weight of the first block, when each block's actions share a score."""
    return F((first_score - second_score) / scale)


def _prove_block_weights() -> Proof:
    """By Lemma 3 the minimiser gives each action of the first block a weight p, and the rest q."""
    r, F = Function("r"), Function("F")
    p, q, s1, s2, slope, offset = parameters("p q s1 s2 slope offset")

    def objective(first: Term, second: Term) -> Term:
        return n * (first * s1 + r(first) + second * s2 + r(second))

    def is_strategy(first: Term, second: Term) -> Condition:
        return (first >= 0) & (second >= 0) & (n * first + n * second == 1)

    homogeneous = Law(
        lambda w: is_weight(w).implies(n * r(w / n) == scale * r(w) + slope * w + offset)
    )
    of_F = minimises(F, lambda x: r(x) + r(1 - x), unique=True)
    minimal = Law(lambda u, v: is_strategy(u, v).implies(objective(p, q) <= objective(u, v)))
    w, E, x = n * p, (s1 - s2) / scale, block_weight(F, s1, s2)
    given: list[Hypothesis] = [n >= 1, scale > 0, is_strategy(p, q), homogeneous, of_F, minimal]

    def small(weight: Term) -> Term:
        return weight * (s1 - s2) + scale * (r(weight) + r(1 - weight))

    rest = s2 + slope + 2 * offset
    goals: list[Hint] = [is_weight(w), r(p) == r(w / n), r(q) == r((1 - w) / n)]
    goals += [homogeneous.at(w), homogeneous.at(1 - w), objective(p, q) == small(w) + rest]
    goals += [of_F.at(E, w), is_weight(x), homogeneous.at(x), homogeneous.at(1 - x)]
    goals += [objective(x / n, (1 - x) / n) == small(x) + rest]
    goals += [is_strategy(x / n, (1 - x) / n), minimal.at(x / n, (1 - x) / n)]
    goals += [small(w) <= small(x), w == x]
    goals += [p == x / n, q == (1 - x) / n]
    return prove_in_order(
        given, goals, [FINITE, "that a function whose second derivative is 0 is linear"]
    )


@dataclass(frozen=True)
class _OnTwoActions:
    F: Function

    def result_of(self, method: str, entry: int | None, scores: Entries) -> Entries:
        assert method == "choose"
        return (1 - self.F(*scores) if entry else self.F(*scores),)


@dataclass(frozen=True)
class _OnBlocks:
    """The choice map that `_prove_block_weights` derives. Elsewhere nothing is known of it."""

    F: Function

    def result_of(self, method: str, entry: int | None, scores: Entries) -> Entries:
        assert method == "choose"
        applies = (scores[0] == scores[1]) & (scores[2] == scores[3])
        first = block_weight(self.F, scores[0], scores[2])
        weights = first / n, (1 - first) / n
        return tuple(branch(applies, weights[b], Function("weight")(*scores)) for b in _BLOCKS)


class Copies:
    """OFTRL on the duplicated game, beside the `small` run, whose choice map is F."""

    def __init__(self, small: Play, losses: Matrix, F: Function) -> None:
        # Two traced actions stand for a block, so each counts n/2 times in the opponent's losses.
        rows = [[scale * to_term(losses[i][j]) * n / 2 for j in _BLOCKS] for i in _BLOCKS]
        self.small, self._F = small, F
        self.large = Play(rows, OFTRL("euclidean", eta.traced), choice_map=_OnBlocks(F))

    def prove(self, also: Sequence[Condition] = ()) -> Proof:
        """In every round the weights are shared out evenly, and the gap is scaled."""
        small, large = self.small, self.large
        invariant, weights = [], []
        for own, copied in ((small.state_x, large.state_x), (small.state_y, large.state_y)):
            for difference, parts in zip(own[1:3], copied[1:3], strict=True):
                invariant += [parts[0] == parts[1], parts[2] == parts[3]]
                invariant += [parts[0] - parts[2] == scale * difference]
        for pair, copies in ((small.x, large.x), (small.y, large.y)):
            weights += [copy == pair[b] / n for copy, b in zip(copies, _BLOCKS, strict=True)]
        losses = [
            copy == scale * own[block]
            for own, copied in ((small.losses_x, large.losses_x), (small.losses_y, large.losses_y))
            for copy, block in zip(copied, _BLOCKS, strict=True)
        ]
        scaled = ([scale * loss for loss in own] for own in (small.losses_x, small.losses_y))
        proof = prove_by_invariants(
            small.beside(large),
            [Stage("in step", invariant, hints=[*weights, *losses])],
            given=[n >= 1, scale > 0, eta > 0],
            conclusion=[*weights, *losses, large.gap == scale * small.gap, *also],
            lemmas=[duality_gap(*scaled) == scale * small.gap],
        )
        return replace(proof, trusts=(*proof.trusts, _ALIKE))
