"""Exact numbers that depend on parameters, and can stand wherever a Fraction can."""

import numbers
import operator
from collections.abc import Callable
from fractions import Fraction
from typing import Any, ClassVar, NoReturn, Self

from precise_dynamics.base.errors import InputError

Relation = Callable[[Any, Any], Any]
"""One of Python's six comparisons."""


def _arithmetic(function: Callable[[Any, Any], Any], is_reflected: bool = False) -> Any:
    def method(self: "Overloaded", other: Any) -> Any:
        if not isinstance(other, numbers.Real):
            return NotImplemented
        return self.computed(function, *((other, self) if is_reflected else (self, other)))

    return method


def _comparison(relation: Relation) -> Any:
    def method(self: "Overloaded", other: Any) -> Any:
        # Where neither side knows the other, Python calls them unequal. sympy's √2 may be equal.
        is_doubtful = relation in (operator.eq, operator.ne) and getattr(other, "is_number", False)
        is_numeral = isinstance(other, str) and any(map(str.isdigit, other))
        if isinstance(other, numbers.Real) or is_numeral or is_doubtful:
            return self.compared(relation, other)
        return NotImplemented

    return method


class Overloaded(Fraction):
    """A Fraction whose arithmetic and comparisons all go through `computed` and `compared`.

    It is made without a numerator or a denominator. Whatever else a Fraction can do needs those,
    and so ends in a subclass's `__getattr__`.
    """

    def computed(self, function: Callable[..., Any], *operands: Any) -> Any:
        """Apply an arithmetic function to real numbers, of which this is one."""
        raise NotImplementedError

    def compared(self, relation: Relation, other: Any) -> bool:
        raise NotImplementedError

    __add__, __radd__ = _arithmetic(operator.add), _arithmetic(operator.add, True)
    __sub__, __rsub__ = _arithmetic(operator.sub), _arithmetic(operator.sub, True)
    __mul__, __rmul__ = _arithmetic(operator.mul), _arithmetic(operator.mul, True)
    __truediv__, __rtruediv__ = _arithmetic(operator.truediv), _arithmetic(operator.truediv, True)
    __le__, __lt__ = _comparison(operator.le), _comparison(operator.lt)
    __ge__, __gt__ = _comparison(operator.ge), _comparison(operator.gt)
    __eq__, __ne__ = _comparison(operator.eq), _comparison(operator.ne)
    __hash__ = Fraction.__hash__

    def __pow__(self, exponent: Any) -> Any:
        if not (isinstance(exponent, numbers.Rational) and exponent.denominator == 1):
            return Fraction.__pow__(self, exponent)
        whole = int(exponent.numerator)
        return self.computed(lambda base: base**whole, self) if whole else Fraction(1)

    def __pos__(self) -> Self:
        return self

    def __neg__(self) -> Any:
        return self.computed(operator.neg, self)

    def __abs__(self) -> Any:
        return self.computed(abs, self)

    def __bool__(self) -> bool:
        return self.compared(operator.ne, 0)

    def __copy__(self) -> Self:
        return self

    def __deepcopy__(self, memo: object) -> Self:
        return self


class Parametric(Overloaded):
    """A function of parameters: of a range, a solver's unknown, or a number that a search varies.

    Games, step sizes and starts take it as they take any number, so a family of runs is described
    and traced by the same code as one run.
    """

    traced: Any
    """The function, as a traced value."""
    is_comparable: ClassVar[bool] = False
    """Whether its owner answers comparisons, so that a check such as 0 < δ needs no second version.
    An owner that does not must prove for itself that the run is defined."""

    @classmethod
    def of(cls, traced: Any) -> Self:
        number = object.__new__(cls)
        number.traced = traced
        return number

    def computed(self, function: Callable[..., Any], *operands: Any) -> Any:
        if not all(isinstance(operand, numbers.Rational) for operand in operands):
            self.refuse()
        traced = (each.traced if isinstance(each, Parametric) else each for each in operands)
        return self.of(function(*traced))

    def compared(self, relation: Relation, other: Any) -> bool:
        self.refuse()

    def refuse(self) -> NoReturn:
        """Raise an error, because something has asked for the number's digits."""
        raise InputError(
            "a solver's parameter has no value of its own, so it cannot be run, or be checked as "
            "a_delta checks δ; write the matrix out, and give it to a Play"
        )

    def __getattr__(self, name: str) -> NoReturn:
        if hasattr(Fraction, name):
            self.refuse()
        raise AttributeError(name)


def can_compare(number: Fraction) -> bool:
    return not isinstance(number, Parametric) or number.is_comparable
