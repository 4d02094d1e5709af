"""Every regularizer at once: one that a proof knows only by its choice map."""

from collections.abc import Callable, Iterable, Mapping
from fractions import Fraction
from typing import Any, NoReturn, TypeAlias

from flint import arb

from precise_dynamics.base.errors import InputError
from precise_dynamics.engine.programs.primitives import named
from precise_dynamics.engine.programs.values import (
    Parameter,
    Value,
    constant,
    parameter,
    two_weights,
)
from precise_dynamics.games.forgetfulness import HALF
from precise_dynamics.regularizers import Regularizer
from proofs_check.invariants.functions import Function, KnownFunction, arguments
from proofs_check.invariants.terms import Condition, Entries, Operand, Term, mentions_only, to_term

Meanings: TypeAlias = Mapping[Any, Callable[..., Any]]
"""What each of some functions is, on balls."""
Examples: TypeAlias = Mapping[str, tuple[Condition, Meanings]]
"""Real regularizers by name: when each is covered, and what the functions then are."""
Model: TypeAlias = Callable[[str, int | None, Entries], Entries]
"""From a method's name, the entry of its result and the scores, to what the solver is told."""

# A law is tried where F is this near to 0 and to 1, in case it contradicts those limits.
_NEAR_THE_LIMIT = Fraction(1, 10**9)


class UnknownRegularizer(Regularizer):
    """It has `choose` and `settle`, and the scores of the uniform strategy, which are 0.

    It computes nothing: each result is only marked with the method, for the model to explain.
    """

    name = formula = "F"
    model: Model
    examples: Examples
    _is_steep: bool
    _result: Value

    def __init__(self, model: Model, examples: Examples, *, is_steep: bool = False) -> None:
        result = parameter(Parameter(self, self._refuse_run))
        self._initialise(model=model, examples=examples, _is_steep=is_steep, _result=result)

    @property
    def is_steep(self) -> bool:
        return self._is_steep

    def gradient(self, x: Value) -> NoReturn:
        raise InputError("a choice map does not determine the regularizer's gradient")

    def check_start(self, strategy: tuple[Fraction, ...]) -> None:
        if len(set(strategy)) > 1:
            raise InputError("with an unknown regularizer, a player must start uniformly")

    def refuse_subclass(self) -> None:
        """It is marked as itself, and not by a name that a real regularizer has."""

    def _named(self, result: Value, operand: Value, method: str, entry: int | None = None) -> Value:
        return named(result, operand, method, self, entry)

    def _pair(self, score: Value) -> Value:
        return two_weights(self._result, self._result)

    def _many(self, scores: Value) -> tuple[Value, Value]:
        return self._like(scores), self._like(scores)

    def _settled(self, scores: Value) -> Value:
        return scores if self.is_steep else self._like(scores)

    def _scores_of(self, strategy: Value) -> Value:
        scores = super()._scores_of(constant(0, strategy.size))
        if strategy.op == "constant":
            return scores
        return self._named(self._like(scores), strategy, "scores_of")

    def _like(self, scores: Value) -> Value:
        return self._result + constant(0, scores.size)

    def _refuse_run(self) -> NoReturn:
        raise InputError("an unknown regularizer cannot be run, so only a Play can use it")

    __eq__, __hash__ = object.__eq__, object.__hash__


class AnyChoiceMap(Function):
    """F(E) = argmin over [0, 1] of xE + R(x), for any R that meets Assumption 1 of Cai et al.

    So F(0) = 1/2, F falls from 1 to 0 and never rises, and F is `lipschitz`-Lipschitz.
    `F.inverse(p)` is a point at which F is p, for 0 < p < 1. For example, a constant of 1/4 covers
    entropy, and `Play(losses, OFTRL("entropy", eta.traced), choice_map=F)` is OFTRL with F.

    A rule of your own takes `F.regularizer`, or `F.steep_regularizer` for those with r′(0+) = −∞.
    """

    trusts = "that a choice map never rises, which is Lemma 1 of Cai et al."

    def __init__(self, lipschitz: Operand) -> None:
        super().__init__("F")
        self.lipschitz = to_term(lipschitz)
        if not mentions_only(self.lipschitz, "parameter"):
            raise InputError(f"the Lipschitz constant {lipschitz} may mention only parameters")
        self.inverse = KnownFunction(
            "F.inverse",
            lambda p, u: [((p > 0) & (p < 1)).implies(self(u) == p)],
            "the intermediate value theorem: by its limits, F takes every value between 0 and 1",
        )
        self.requires = [self.lipschitz > 0]
        self.far_points = [self.inverse(_NEAR_THE_LIMIT), self.inverse(1 - _NEAR_THE_LIMIT)]
        self._settled = KnownFunction(
            "settled",
            lambda u, v: (self(v) == self(u), ((self(u) > 0) & (self(u) < 1)).implies(v == u)),
            "that mirror descent keeps its score, unless its weight is 0 or 1",
        )
        examples = self._examples()
        self.regularizer = UnknownRegularizer(self._result_of, examples)
        steep = {"entropy": examples["entropy"]}
        self.steep_regularizer = UnknownRegularizer(self._result_of, steep, is_steep=True)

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

    def _result_of(self, method: str, entry: int | None, scores: Entries) -> Entries:
        if method not in ("choose", "settle"):
            raise InputError(f"F does not determine {method}, unless the strategy is uniform")
        if len(scores) != 1:
            raise InputError("an AnyChoiceMap is for players with two actions")
        if method == "settle":
            return (self._settled(*scores),)
        return (1 - self(*scores) if entry else self(*scores),)

    def _examples(self) -> Examples:
        """These come from the definition of F, so that a run on them also tests the simulator's."""
        entropy: Meanings = {
            self: lambda u: 1 / (1 + u.exp()),
            self.inverse: lambda p: (1 / p - 1).log(),
            self._settled: lambda u: u,
        }
        euclidean: Meanings = {
            self: lambda u: ((1 - u) / 2).max(arb(0)).min(arb(1)),
            self.inverse: lambda p: 1 - 2 * p if 0 < p < 1 else arb.nan(),
            self._settled: lambda u: u.max(arb(-1)).min(arb(1)),
        }
        return {
            "entropy": (self.lipschitz >= HALF / 2, entropy),
            "euclidean": (self.lipschitz >= HALF, euclidean),
        }
