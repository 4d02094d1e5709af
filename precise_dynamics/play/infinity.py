"""Quantities that are infinite in some rounds, as `kl` is where a weight is 0.

No arithmetic computes with infinity. Such a quantity is split into a test, a value and a sign.
"""

from fractions import Fraction
from typing import NamedTuple

from precise_dynamics.engine.programs.domains import Domain
from precise_dynamics.engine.programs.program import operands, ordered, substitute
from precise_dynamics.engine.programs.values import Value, constant, entrywise, maximum, where

_FINITE = Domain(">", "kl is infinite, which a measure of your own cannot compute with")
_SIGNED = Domain("!=", "kl is infinite, and the quantity is not plainly +inf or -inf there")
# It takes the place of infinity in what is computed and then dropped, and must be in its domain.
_HUGE = Fraction(10**30, 7)
_RISING = ("log", "sqrt", "root", "exp")


class Extended(NamedTuple):
    """It is `value` where `is_finite` > 0, and elsewhere infinity with the sign of `sign`."""

    is_finite: Value
    value: Value
    sign: Value


def or_infinity(is_finite: Value, value: Value) -> Value:
    """Return a number that is +∞ unless `is_finite` > 0. It is undefined there, until `split`."""
    return entrywise("provided", where(is_finite, value, _HUGE), is_finite, data=_FINITE)


def split(quantity: Value) -> Extended | None:
    """Return None unless exactly one number in it may be infinite."""
    sources = [v for v in ordered([quantity], operands) if v.op == "provided" and v.data == _FINITE]
    if len(sources) != 1:
        return None
    unmarked, is_finite = sources[0].args
    (value,) = substitute([quantity], {sources[0]: unmarked})
    sign = _sign_at_infinity(value, unmarked)
    checked = entrywise("provided", sign, where(is_finite, 1, sign), data=_SIGNED)
    return Extended(is_finite, value, checked)


def _sign_at_infinity(quantity: Value, source: Value) -> Value:
    """Return its sign if it is infinite where the source is +∞, and 0 if that is in doubt."""
    signs = {source: constant(1)}
    for value in ordered([quantity], operands):
        if value is source or signs.keys().isdisjoint(operands(value)):
            continue
        match value.op, [signs.get(arg) for arg in value.args]:
            case "provided", [None, _]:
                continue
            case ("add" | "sub", [Value() as a, None]) | ("add", [None, Value() as a]):
                signs[value] = a
            case "provided", [Value() as a, _]:
                signs[value] = a
            case ("neg", [Value() as a]) | ("sub", [None, Value() as a]):
                signs[value] = -a
            case ("mul", _) | ("truediv", [_, None]):
                first, second = (signs.get(arg, arg) for arg in value.args)
                signs[value] = first * second
            case op, [Value() as a] if op in _RISING:
                signs[value] = maximum(a, 0)
            case _:
                signs[value] = constant(0)
    return signs.get(quantity, constant(0))
