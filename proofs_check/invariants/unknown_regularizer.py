"""A regularizer that a proof knows only by what its methods return."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from fractions import Fraction
from typing import Any, NoReturn, TypeAlias

from precise_dynamics.base.errors import InputError
from precise_dynamics.engine.programs.primitives import named
from precise_dynamics.engine.programs.values import (
    Parameter,
    Value,
    constant,
    parameter,
    two_weights,
)
from precise_dynamics.regularizers import Regularizer
from proofs_check.invariants.terms import Condition, Term

Entries: TypeAlias = tuple[Term, ...]
"""A vector's entries, or a number alone."""
Meanings: TypeAlias = Mapping[Any, Callable[..., Any]]
"""What each of some functions is, on balls."""


class ChoiceMapModel(ABC):
    """What the solver is told about an unknown regularizer."""

    @abstractmethod
    def result_of(self, method: str, entry: int | None, scores: Entries) -> Entries:
        """Return what stands for the regularizer's `choose` or `settle` of these scores."""

    def examples(self) -> Mapping[str, tuple[Condition, Meanings]]:
        """Name real regularizers. Say when each is covered, and what the functions then are."""
        return {}


class UnknownRegularizer(Regularizer):
    """It has `choose` and `settle`, and the scores of the uniform strategy, which are 0.

    It computes nothing: each result is only marked with the method, for the model to explain.
    """

    name = formula = "F"
    model: ChoiceMapModel
    _is_steep: bool
    _result: Value

    def __init__(self, model: ChoiceMapModel, *, is_steep: bool = False) -> None:
        result = parameter(Parameter(self, self._refuse_run))
        self._initialise(model=model, _is_steep=is_steep, _result=result)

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
