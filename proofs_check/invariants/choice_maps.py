"""Every regularizer at once, as a choice map of which only Assumption 1 is known."""

from collections.abc import Iterable
from fractions import Fraction

from precise_dynamics.for_proofs.basics import InputError
from precise_dynamics.forgetfulness import HALF
from proofs_check.invariants.functions import Function, KnownFunction, arguments
from proofs_check.invariants.terms import Condition, Operand, Term, to_term, variables
from proofs_check.invariants.translation import Entries

_TINY = Fraction(1, 10**9)


class AnyChoiceMap(Function):
    """F(E) = argmin over [0, 1] of xE + R(x), for any R that meets Assumption 1 of Cai et al.

    So F(0) = 1/2, F falls from 1 to 0 and never rises, and F is `lipschitz`-Lipschitz.
    `F.inverse(p)` is a point at which F is p, for 0 < p < 1. For example, a constant of 1/4 covers
    entropy, and `Play(losses, OFTRL("entropy", eta.traced), choice_map=F)` is OFTRL with F.
    """

    trusts = "that a choice map never rises, which is Lemma 1 of Cai et al."

    def __init__(self, lipschitz: Operand) -> None:
        super().__init__("F")
        self.lipschitz = to_term(lipschitz)
        if any(free.op != "parameter" for free in variables([self.lipschitz])):
            raise InputError(f"the Lipschitz constant {lipschitz} may mention only parameters")
        self.inverse = KnownFunction(
            "F.inverse",
            lambda p, u: [((p > 0) & (p < 1)).implies(self(u) == p)],
            "the intermediate value theorem: by its limits, F takes every value between 0 and 1",
        )
        self.requires = [self.lipschitz > 0]
        self.far_points = [self.inverse(_TINY), self.inverse(1 - _TINY)]
        self._settled = KnownFunction(
            "settled",
            lambda u, v: (self(v) == self(u), ((self(u) > 0) & (self(u) < 1)).implies(v == u)),
            "that mirror descent keeps its score, unless its weight is 0 or 1",
        )

    def __call__(self, *scores: Operand) -> Term:
        if len(scores) != 1:
            raise InputError(f"F takes one number, not {len(scores)}")
        return super().__call__(*scores)

    def facts_at(self, value: Term) -> Iterable[Condition]:
        return *self.requires, value >= 0, value <= 1, self(0) == HALF

    def facts_between(self, first: Term, second: Term) -> Iterable[Condition]:
        for left, right in ((first, second), (second, first)):
            (u,), (v,) = arguments(left), arguments(right)
            yield (u <= v).implies((right <= left) & (left - right <= self.lipschitz * (v - u)))

    def result_of(self, method: str, entry: int | None, scores: Entries) -> Entries:
        """Return what stands for a regularizer's `choose` or `settle` of these scores."""
        if method not in ("choose", "settle"):
            raise InputError(f"an AnyChoiceMap cannot stand for a regularizer's {method}")
        if len(scores) != 1:
            raise InputError("an AnyChoiceMap is for players with two actions")
        if method == "settle":
            return (self._settled(*scores),)
        return (1 - self(*scores) if entry else self(*scores),)
