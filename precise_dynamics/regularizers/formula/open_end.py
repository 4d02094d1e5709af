"""Enclosures that hold on all of (0, h], however an expression behaves as x → 0.

Each subexpression is carried as  constant + x^a·ℓ^b·[interval],  with ℓ = −log x. That form
is its germ, and x^a·ℓ^b is its scale. The constant and the exponents are exact. Products add
exponents, sums factor out the largest scale, and a function of an argument that has a limit is
bounded by the mean value theorem.
"""

from contextlib import suppress
from copy import copy
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import reduce
from typing import NamedTuple

import sympy
from flint import arb

from precise_dynamics.base.budget import check_deadline
from precise_dynamics.base.errors import Undecided
from precise_dynamics.base.numbers.balls import exact_value, to_ball
from precise_dynamics.regularizers.formula.algebra import X, at, derivative
from precise_dynamics.regularizers.formula.enclosing import enclose, sign_of
from precise_dynamics.regularizers.formula.intervals import INFINITY, Interval

WIDEST = Fraction(1, 4)
"""The largest h. It keeps ℓ above 1."""

_ZERO, _ONE = sympy.S.Zero, sympy.S.One
_NOTHING, _UNIT = Interval(arb(0), arb(0)), Interval(arb(1), arb(1))
# exp(1/x) has no scale, so it is bounded below by a multiple of 1/x^_STEEP. The power is high
# so that a product such as x^4·exp(1/x) is still seen to tend to infinity.
_STEEP = 16


class PowerLog(NamedTuple):
    """x^power·(−log x)^log_power."""

    power: sympy.Expr = _ZERO
    log_power: sympy.Expr = _ZERO

    def times(self, other: "PowerLog") -> "PowerLog":
        return PowerLog(self.power + other.power, self.log_power + other.log_power)

    def raised(self, exponent: sympy.Expr) -> "PowerLog":
        return PowerLog(self.power * exponent, self.log_power * exponent)

    def growth(self) -> int:
        """Return 1 if the scale tends to infinity, −1 if to zero, and 0 if it is 1."""
        return -sign_of(self.power) or sign_of(self.log_power)


@dataclass(frozen=True, eq=False)
class Germ:
    """constant + scale·factor. Beside a constant other than 0, the scale tends to zero."""

    constant: sympy.Expr
    scale: PowerLog
    factor: Interval

    @property
    def is_constant(self) -> bool:
        return self.factor.low.is_zero() and self.factor.high.is_zero()

    def limit(self) -> sympy.Expr | None:
        """Return the limit as x → 0, exact or ±oo, if the enclosure shows it."""
        low, high, growth = self.factor.low, self.factor.high, self.scale.growth()
        if self.is_constant or (growth < 0 and low.is_finite() and high.is_finite()):
            return self.constant
        if growth > 0 and (low > 0 or high < 0):
            return sympy.oo if low > 0 else -sympy.oo
        return None


class OpenEnd:
    """The arithmetic of germs on (0, h], at the working precision. It raises Undecided."""

    def __init__(self, h: Fraction) -> None:
        if not 0 < h <= WIDEST:
            raise Undecided("the open end reaches to 1/4 at most")
        self.depth = -to_ball(h).log()  # The least ℓ.
        self.known = {X: Germ(_ZERO, PowerLog(_ONE), _UNIT)}

    def germ(self, node: sympy.Expr) -> Germ:
        if node not in self.known:
            check_deadline()
            self.known[node] = self._build(node)
        return self.known[node]

    def values(self, germ: Germ) -> Interval:
        """Enclose all values on (0, h]."""
        return Interval.around(enclose(germ.constant)) + self._range(germ.scale) * germ.factor

    def is_positive(self, germ: Germ) -> bool:
        return bool(self._merged(germ).factor.low > 0)

    def _build(self, node: sympy.Expr) -> Germ:
        if node.is_number:
            return _constant(node)
        for steep in sympy.ordered(node.atoms(sympy.exp)) if node.is_Add else ():
            # exp(1/x) has no upper bound, so a·exp(1/x) − b·exp(1/x) would have no sign.
            # Factor it out first.
            multiples = [term for term in node.args if _is_multiple(term, steep)]
            if len(multiples) > 1:
                cofactor = sympy.Add(*(term.xreplace({steep: _ONE}) for term in multiples))
                rest = sympy.Add(*(term for term in node.args if term not in multiples))
                product = self._multiply(self.germ(steep), self.germ(cofactor))
                return self._add(product, self.germ(rest))
        if node.is_Add or node.is_Mul:
            return reduce(self._add if node.is_Add else self._multiply, map(self.germ, node.args))
        if node.is_Pow:
            base, exponent = map(self.germ, node.args)
            result = self._power(base, exponent.constant)
            if exponent.is_constant:
                return result
            rest = self._multiply(replace(exponent, constant=_ZERO), self._apply(sympy.log, base))
            return self._multiply(result, self._apply(sympy.exp, rest))
        if len(node.args) != 1:
            raise Undecided(f"{type(node).__name__} has no enclosure")
        return self._apply(node.func, self.germ(node.args[0]))

    def _range(self, scale: PowerLog) -> Interval:
        growth = scale.growth()
        if growth == 0:
            return _UNIT
        if growth > 0:
            return Interval((1 / self._range(scale.raised(-_ONE)).high).lower(), INFINITY)
        a, b, peak = enclose(scale.power), enclose(scale.log_power), self.depth
        if sign_of(scale.log_power) > 0:  # Then e^(−aℓ)·ℓ^b rises until ℓ = b/a.
            peak = peak.max(b / a)
        return Interval.around(arb(0), (b * peak.log() - a * peak).exp())

    def _merged(self, germ: Germ) -> Germ:
        """Return the germ with a constant of 0, by moving the constant into the interval."""
        return germ if germ.constant == 0 else Germ(_ZERO, PowerLog(), self.values(germ))

    def _add(self, first: Germ, second: Germ) -> Germ:
        constant = first.constant + second.constant
        if first.is_constant or second.is_constant:
            term = second if first.is_constant else first
        else:
            term = self._add_terms(first, second)
        if constant == 0 or term.is_constant or term.scale.growth() < 0:
            return replace(term, constant=constant)
        return self._add_terms(term, self._merged(_constant(constant)))

    def _add_terms(self, first: Germ, second: Germ) -> Germ:
        """Add the parts beside the constants."""
        ratio = second.scale.times(first.scale.raised(-_ONE))
        if ratio.growth() > 0:
            first, second, ratio = second, first, ratio.raised(-_ONE)
        return Germ(_ZERO, first.scale, first.factor + self._range(ratio) * second.factor)

    def _multiply(self, first: Germ, second: Germ) -> Germ:
        # (c + s)(d + t) = cd + s·(d + t) + c·t
        whole = self._merged(second)
        product = Germ(_ZERO, first.scale.times(whole.scale), first.factor * whole.factor)
        if first.constant == 0:
            return product
        factor = second.factor * Interval.around(enclose(first.constant))
        return self._add(product, Germ(first.constant * second.constant, second.scale, factor))

    def _power(self, base: Germ, exponent: sympy.Expr) -> Germ:
        if exponent == 0:
            return _constant(_ONE)
        if base.constant != 0:
            with suppress(Undecided):
                return self._mean_value(X**exponent, base)
            base = self._merged(base)
        factor, power = base.factor, enclose(exponent)
        if exponent.is_Integer and factor.low < 0:
            odd = exponent.is_odd
            if factor.high <= 0:
                size = (-factor).power(power)
                factor = -size if odd else size
            else:
                reach = Interval.around(arb(0), -factor.low, factor.high).power(power)
                factor = reach + -reach if odd else reach
        else:
            factor = factor.power(power)
        return Germ(_ZERO, base.scale.raised(exponent), factor)

    def _mean_value(self, function: sympy.Expr, argument: Germ) -> Germ:
        """f(c + t) = f(c) + t·f′(ξ), with ξ between c and c + t."""
        between = self.values(argument).ball().union(enclose(argument.constant))
        enclose(function, between)  # The derivative alone may be real where f is not.
        slope = Interval.around(enclose(derivative(function), between))
        return Germ(at(function, argument.constant), argument.scale, argument.factor * slope)

    def _apply(self, function: sympy.FunctionClass, argument: Germ) -> Germ:
        if argument.is_constant or argument.scale.growth() < 0:
            with suppress(Undecided):
                return self._mean_value(function(X), argument)
        if function == sympy.log:
            return self._log(self._merged(argument))
        if function == sympy.exp:
            return self._exp(self._merged(argument))
        if function in _IDENTITIES:
            inner = copy(self)
            inner.known = {X: argument}
            return inner.germ(_IDENTITIES[function])
        values = self.values(argument)
        with suppress(Undecided):
            return Germ(_ZERO, PowerLog(), Interval.around(enclose(function(X), values.ball())))
        if function in (sympy.sin, sympy.cos):
            return Germ(_ZERO, PowerLog(), Interval(arb(-1), arb(1)))
        if function == sympy.atan and (values.low > 0 or values.high < 0):
            small = self._apply(sympy.atan, self._power(argument, -_ONE))
            corner = _constant(sympy.pi / 2 if values.low > 0 else -sympy.pi / 2)
            return self._add(corner, self._multiply(_constant(-_ONE), small))
        raise Undecided(f"{function} has no enclosure near the end")

    def _log(self, term: Germ) -> Germ:
        if not term.factor.low > 0:
            raise Undecided("the argument of a logarithm may not be positive")
        result = Germ(_ZERO, PowerLog(), term.factor.monotone(arb.log))
        if term.scale.power != 0:
            depth = Germ(_ZERO, PowerLog(_ZERO, _ONE), _UNIT)
            log_depth = Germ(_ZERO, PowerLog(_ZERO, _ONE / 2), Interval(arb(0), arb(1)))
            result = self._add(result, self._multiply(_constant(-term.scale.power), depth))
        else:
            log_depth = Germ(_ZERO, PowerLog(), Interval(self.depth.log().lower(), INFINITY))
        return self._add(result, self._multiply(_constant(term.scale.log_power), log_depth))

    def _exp(self, term: Germ) -> Germ:
        is_steep, is_logarithm = sign_of(term.scale.power) < 0, term.scale == PowerLog(_ZERO, _ONE)
        if (is_steep or is_logarithm) and term.factor.high < 0:
            return self._power(self._exp(replace(term, factor=-term.factor)), -_ONE)
        if is_logarithm and term.factor.low > 0:  # exp(cℓ) = x^−c.
            excess = _UNIT if term.factor.low == term.factor.high else Interval(arb(1), INFINITY)
            return Germ(_ZERO, PowerLog(-sympy.Rational(exact_value(term.factor.low))), excess)
        if is_steep and term.factor.low > 0:
            order = sympy.ceiling(-_STEEP / term.scale.power)  # exp t ≥ tⁿ/n! for t ≥ 0.
            least = term.factor.low ** int(order) / arb(int(order) + 1).gamma()
            return Germ(_ZERO, term.scale.raised(order), Interval(least.lower(), INFINITY))
        return Germ(_ZERO, PowerLog(), self.values(term).monotone(arb.exp))


def _is_multiple(node: sympy.Expr, factor: sympy.Expr) -> bool:
    """Whether the node is the factor times something that is free of it."""
    if node.is_Add:
        return all(_is_multiple(term, factor) for term in node.args)
    if node.is_Mul:
        holders = [part for part in node.args if part.has(factor)]
        return len(holders) == 1 and _is_multiple(holders[0], factor)
    return bool(node == factor)


def _constant(value: sympy.Expr) -> Germ:
    return Germ(value, PowerLog(_ONE), _NOTHING)


_ARCSINE = 2 * sympy.atan(X / (1 + sympy.sqrt(1 - X) * sympy.sqrt(1 + X)))
# For arguments that are unbounded, or tend to the edge of the function's domain.
_IDENTITIES = {
    sympy.tan: sympy.sin(X) / sympy.cos(X),
    sympy.cot: sympy.cos(X) / sympy.sin(X),
    sympy.sinh: (sympy.exp(X) - sympy.exp(-X)) / 2,
    sympy.cosh: (sympy.exp(X) + sympy.exp(-X)) / 2,
    sympy.tanh: 1 - 2 / (sympy.exp(2 * X) + 1),
    sympy.asin: _ARCSINE,
    sympy.acos: sympy.pi / 2 - _ARCSINE,
    sympy.asinh: sympy.log(X + sympy.sqrt(X**2 + 1)),
    sympy.atanh: (sympy.log(1 + X) - sympy.log(1 - X)) / 2,
}
