"""Theorem 3 of Cai et al.: a game with n copies of each action is played as the 2×2 game is.

n is any real number from 1 up, and `scale` is n^(−α). The first n actions are one block, and the
rest the other. The rule is checked to score each action from that action's losses alone, so what
the induction shows of a few traced copies of an action holds for all n of them.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import partial, reduce
from operator import and_

import sympy

from precise_dynamics.engine.programs.operations import OPERATIONS
from precise_dynamics.engine.programs.program import ordered
from precise_dynamics.engine.programs.values import variable
from precise_dynamics.games import MatrixGame, duplicate
from precise_dynamics.learners import OFTRL, Rule
from precise_dynamics.play.rounds import TracedRule
from precise_dynamics.regularizers import Entropy, Euclidean, LogBarrier, Tsallis
from proofs_check.claim import Claim, solved_claim
from proofs_check.forgetful import statements
from proofs_check.forgetful.claims.algebraic import FINITE, is_weight, minimises
from proofs_check.forgetful.claims.hypotheses import X, eta, stated_families
from proofs_check.invariants import (
    Condition,
    Function,
    Law,
    Play,
    Proof,
    Stage,
    Term,
    least,
    parameters,
    prove_by_invariants,
)
from proofs_check.invariants.deduction import Hint, Hypothesis, prove_in_order
from proofs_check.invariants.recurrences import Matrix
from proofs_check.invariants.terms import Entries, Operand, branch, to_term
from proofs_check.invariants.unknown_regularizer import Model, UnknownRegularizer
from proofs_check.lemmas.judging import Truth, judge

n, scale = parameters("n scale")

CAVEAT = "for α < 0 the entries exceed 1"
_ALIKE = (
    "that OFTRL's code is the same for any number of actions above two, so that two copies of an "
    "action, each scored from its own losses alone, stand for n"
)


def theorem_3(lemma_3: Claim) -> Claim:
    F, entries = Function("F"), parameters("A11 A12 A21 A22")
    losses = [entries[:2], entries[2:]]
    small = Play(losses, _oftrl(partial(_on_two_actions, F)))
    return solved_claim(
        "theorem-3",
        "n^(−α)·(A ⊗ ones(n, n)) keeps the 2×2 dynamics, with α = 0 (entropy), 1 (Euclidean), "
        "−1 (log barrier) or β − 1 (Tsallis)",
        "by induction on both traced rounds, for all A, n, η and β; n·r(x/n) is n^(−α)·r(x) plus a "
        "linear term, so by Lemma 3 each block's weight is F of the rescaled scores",
        _prove_block_weights(),
        Copies(small, losses, F).prove(),
        uses=[lemma_3],
        identities={
            **dict(_homogeneity()),
            "OFTRL scores each action alone": scores_alone(OFTRL("euclidean")),
            "real runs on games from `duplicate` agree": _holds_on_real_runs(),
        },
        caveat=CAVEAT,
    )


def _oftrl(model: Model) -> Rule:
    return OFTRL(UnknownRegularizer(model, {}), eta.traced)


def _holds_on_real_runs() -> bool:
    """This adds no proof. It shows that the game in the proof is the one that users can build."""
    game, step = MatrixGame.from_losses([["2/3", "1/5"], [0, "6/7"]]), Fraction(1, 2)
    return all(
        judge(partial(statements.theorem_3, each, each.alpha(), game, 3, 3, step, 3)).truth
        in (Truth.HOLDS, Truth.HOLDS_IF_EQUAL)
        for each in (Entropy(), Euclidean(), LogBarrier(), Tsallis("1/2"))
    )


def scores_alone(rule: Rule, actions: int = 4) -> bool:
    """Whether no operation from the losses to the scores of `choose` tells the actions apart."""
    player = TracedRule(rule, [Fraction(1, actions)] * actions)
    strategy, chosen = variable(actions), player.play(player.state)
    if chosen.op != "named":
        return False
    roots = [*player.opening, *player.update(strategy, variable(actions)), chosen.args[1]]
    return all(
        value is not strategy and (not value.args or OPERATIONS[value.op].shape == "entrywise")
        for value in ordered(roots, lambda value: value.args)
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


def _on_two_actions(F: Function, method: str, entry: int | None, scores: Entries) -> Entries:
    assert method == "choose"
    return (1 - F(*scores) if entry else F(*scores),)


def _on_blocks(F: Function, method: str, entry: int | None, scores: Entries) -> Entries:
    """The choice map that `_prove_block_weights` derives. Elsewhere nothing is known of it."""
    assert method == "choose"
    applies = reduce(and_, _blocks_agree(scores))
    first = block_weight(F, scores[0], scores[-1])
    weights = _repeated((first / n, (1 - first) / n), len(scores) // 2)
    return tuple(branch(applies, weight, Function("weight")(*scores)) for weight in weights)


def _repeated(pair: Sequence[Operand], copies: int) -> list[Operand]:
    return [each for each in pair for _ in range(copies)]


def _blocks_agree(entries: Sequence[Term]) -> list[Condition]:
    leaders = _repeated((entries[0], entries[-1]), len(entries) // 2)
    return [a == b for a, b in zip(entries, leaders, strict=True) if a is not b]


class Copies:
    """OFTRL on the duplicated game, beside the `small` run, whose choice map is F."""

    def __init__(self, small: Play, losses: Matrix, F: Function, traced: int = 2) -> None:
        # Each traced copy counts n/traced times in the opponent's losses. At n = traced this is
        # the duplicated game itself.
        entries = [[scale * to_term(a) * n / traced for a in row] for row in losses]
        self.small, self._traced = small, traced
        self.large = Play(
            duplicate(MatrixGame.from_losses(entries), traced, 0), _oftrl(partial(_on_blocks, F))
        )

    def prove(self, also: Sequence[Condition] = ()) -> Proof:
        """In every round the weights are shared out evenly, and the gap is scaled."""
        small, large = self.small, self.large
        invariant, weights = [], []
        for own, copied in ((small.state_x, large.state_x), (small.state_y, large.state_y)):
            for difference, parts in zip(own[1:3], copied[1:3], strict=True):
                invariant += [*_blocks_agree(parts), parts[0] - parts[-1] == scale * difference]
        for pair, copies in ((small.x, large.x), (small.y, large.y)):
            shared = zip(copies, _repeated(pair, self._traced), strict=True)
            weights += [copy == weight / n for copy, weight in shared]
        losses = [
            copy == scale * loss
            for own, copied in ((small.losses_x, large.losses_x), (small.losses_y, large.losses_y))
            for copy, loss in zip(copied, _repeated(own, self._traced), strict=True)
        ]
        best_losses = []
        for faced, by_copies in zip(small.losses, large.losses, strict=True):
            scaled = least(*(scale * loss for loss in faced))
            best_losses += [scaled == scale * least(*faced), least(*by_copies) == scaled]
        proof = prove_by_invariants(
            small.beside(large),
            [Stage("in step", invariant, hints=[*weights, *losses])],
            given=[n >= 1, scale > 0, eta > 0],
            conclusion=[*weights, *losses, *best_losses, large.gap == scale * small.gap, *also],
        )
        return replace(proof, trusts=(*proof.trusts, _ALIKE))
