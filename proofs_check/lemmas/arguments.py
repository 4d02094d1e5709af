"""The numbers that a lemma is called with. They mean the same at a point as on a range."""

import math
import numbers
import operator
from collections.abc import Callable
from fractions import Fraction
from typing import Any, Self

from precise_dynamics.base.numbers.balls import to_fmpq
from precise_dynamics.base.numbers.exact import looks_rounded, to_fraction
from precise_dynamics.base.numbers.parametric import Overloaded, Parametric, Relation
from proofs_check.lemmas.reals import Ball
from proofs_check.lemmas.trials import NEARLY_EQUAL, current_trial


class Argument(Overloaded):
    """A Fraction that stays exact when it meets a float, which it reads as a ball does.

    So 0.1 means 1/10, but a comparison allows for the rounding that the float may have suffered.
    """

    exact: Fraction
    with_rounding: Ball | None
    """The same number as a ball, if a float went into it."""

    def __new__(cls, *given: Any) -> Self:
        """Libraries such as `statistics` make a result as `type(argument)(…)`."""
        return cls.of(Fraction(*given))

    @classmethod
    def of(cls, exact: Fraction, with_rounding: Ball | None = None) -> Self:
        argument = object.__new__(cls)
        argument.exact, argument.with_rounding = exact, with_rounding
        return argument

    def as_exact(self) -> Fraction:
        return self.exact

    def as_ball(self) -> Ball:
        return Ball(self.exact) if self.with_rounding is None else self.with_rounding

    def computed(self, function: Callable[..., Any], *operands: Any) -> Any:
        operands = tuple(map(_admitted, operands))
        exact = function(*map(_exact, operands))
        if not any(map(_may_be_rounded, operands)):
            return self.of(exact)
        return self.of(exact, function(*map(Ball, operands)))

    def compared(self, relation: Relation, other: Any) -> bool:
        if isinstance(other, float) and not math.isfinite(other):
            return bool(relation(0, other))
        if _may_be_rounded(other := _admitted(other)) or _may_be_rounded(self):
            return bool(relation(Ball(self), other))
        difference = self.exact - _exact(other)
        answer = bool(relation(difference, 0))
        # A cache tests its keys for equality only in a second call, which must look the same.
        may_be_a_lookup = relation is operator.eq and answer
        is_range = isinstance(difference, Parametric)  # It reports for itself.
        if may_be_a_lookup or is_range or (trial := current_trial()) is None:
            return answer
        if trial.has_rounded_input and 0 < abs(difference) <= abs(self.exact) * NEARLY_EQUAL:
            trial.note_floats(are_decisive=True)
        return trial.note(answer, to_fmpq(difference))

    def __float__(self) -> float:
        if (trial := current_trial()) is not None:
            trial.note_floats(are_decisive=False)
        return float(self.exact)

    def __getattr__(self, name: str) -> Any:
        if not hasattr(Fraction, name):
            raise AttributeError(name)
        return getattr(self.exact, name)

    def __reduce__(self) -> Any:
        return self.exact.__reduce__()

    def __repr__(self) -> str:
        return repr(self.exact)


def as_arguments(value: Any) -> Any:
    """Return the value with an Argument for each Fraction, also in lists, tuples and dicts."""
    if isinstance(value, Fraction):
        return Argument.of(to_fraction(value))
    if type(value) is dict:
        return {key: as_arguments(item) for key, item in value.items()}
    return type(value)(map(as_arguments, value)) if type(value) in (tuple, list) else value


def _exact(number: Any) -> Fraction:
    return Fraction(number) if isinstance(number, bool) else to_fraction(number, "a lemma's number")


def _admitted(number: Any) -> Any:
    """A ball refuses a float such as math.log(x). A call that is in floats anyway may use it."""
    trial = current_trial()
    return _exact(number) if trial and trial.used_floats and looks_rounded(number) else number


def _may_be_rounded(number: Any) -> bool:
    if isinstance(number, Argument):
        return number.with_rounding is not None
    return not isinstance(number, numbers.Rational | str)
