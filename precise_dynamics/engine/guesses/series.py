"""Runs programs on truncated power series in τ, which runs from −1 to 1 along a leap."""

from collections import deque
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from fractions import Fraction
from functools import partial
from typing import Any

from flint import arb, arb_mat, arb_poly, arb_series, ctx

from precise_dynamics.base.errors import Undecided
from precise_dynamics.base.numbers.balls import magnitude, midpoints, series_terms, to_ball
from precise_dynamics.engine.guesses.roots import Newton
from precise_dynamics.engine.programs.arithmetic import Arithmetic, HyperbolicByExp, Number
from precise_dynamics.engine.programs.primitives import Equation
from precise_dynamics.engine.programs.values import LinearMap

TAU_AT_START = arb(-1)
TERMS_PER_UNIT = 3
"""The series of e^r has converged only after about e·|r| terms."""
# A root is solved afresh if one Newton step from its last series is larger than this part of it.
_WARM = 2.0**-8
# The constant term of a root starts at half the bits and these, and one step then completes it.
_SPARE_BITS = 16
# More exponentials than one sweep usually leaves out. It only bounds the memory.
_MOST_DROPPED = 1000


def expansion(method: str, *operands: arb_poly) -> arb_poly:
    """Return the power series of a function, named as a method of Arb's series."""
    return to_polynomial(getattr(arb_series, method)(*map(arb_series, operands)))


def to_polynomial(value: Number) -> arb_poly:
    value = _plain(value)
    return arb_poly([value] if isinstance(value, arb) else value.coeffs())


def through(matrix: arb_mat, vector: Sequence[arb_poly]) -> list[list[arb]]:
    """Multiply a vector of polynomials by a matrix, and return the rows of coefficients."""
    rows = [polynomial.coeffs() for polynomial in vector]
    width = max(1, *map(len, rows))
    product: list[list[arb]] = (
        matrix * arb_mat([row + [0] * (width - len(row)) for row in rows])
    ).tolist()
    return product


class _ExpScaled:
    """e^power·factor, for a power that is too large, or varies too much, to expand at once."""

    def __init__(self, power: Number, factor: Number, series: "SeriesArithmetic") -> None:
        self.power, self.factor, self.series = power, factor, series

    def expanded(self) -> Number:
        """Return its series, or 0 if no series can follow it, in the hope that it is negligible."""
        power = to_polynomial(self.power)
        excess = magnitude(power.right_shift(1)) / max(self.series.expandable(), 1)
        if not excess > 1:
            return self.power.exp() * self.factor
        self.series.dropped.append((power(TAU_AT_START).mid(), excess.mid()))
        return arb(0)

    def _like(self, other: Number) -> "_ExpScaled":
        return other if isinstance(other, _ExpScaled) else _ExpScaled(arb(0), other, self.series)

    def __add__(self, other: Number) -> Number:
        if isinstance(other, arb) and other.is_zero():
            return self
        pair = self, self._like(other)
        small, large = sorted(pair, key=lambda part: to_polynomial(part.power)(TAU_AT_START).mid())
        factor = (
            large.factor
            + _ExpScaled(small.power - large.power, small.factor, self.series).expanded()
        )
        is_plain = large is pair[1] and not isinstance(other, _ExpScaled)
        return factor if is_plain else _ExpScaled(large.power, factor, self.series)

    def __mul__(self, other: Number) -> "_ExpScaled":
        other = self._like(other)
        return _ExpScaled(self.power + other.power, self.factor * other.factor, self.series)

    def __truediv__(self, other: Number) -> "_ExpScaled":
        other = self._like(other)
        return _ExpScaled(self.power - other.power, self.factor / other.factor, self.series)

    def __rtruediv__(self, other: Number) -> "_ExpScaled":
        return self._like(other) / self

    def __neg__(self) -> "_ExpScaled":
        return self * TAU_AT_START

    def __sub__(self, other: Number) -> Number:
        return self + -other

    def __rsub__(self, other: Number) -> Number:
        return -self + other

    __radd__, __rmul__ = __add__, __mul__


def _plain(value: Number) -> Number:
    return value.expanded() if isinstance(value, _ExpScaled) else value


class SeriesArithmetic(HyperbolicByExp):
    """Its numbers are series, or balls for constants.

    Kinks are decided at τ = 0. But a `taped` program repeats the decisions of its first run, which
    is on the leap's first state. The curve so continues that smooth piece of the step past a kink.
    """

    pi, infinity = staticmethod(arb.pi), staticmethod(arb.pos_inf)

    def __init__(self, balls: Arithmetic) -> None:
        self.balls = balls
        super().__init__(balls.bits)
        self.widest_power = 0
        """The largest power of an exponential that the curve's final degree can follow."""
        self.dropped: deque[tuple[arb, arb]] = deque(maxlen=_MOST_DROPPED)
        """For each exponential left out: its first power, and by what factor it varies too much."""
        self._tape: list[Any] | None = None
        self._position = 0
        self._roots: dict[Equation, _SeriesNewton] = {}
        for name in ("sin", "cos", "tan", "asin", "acos", "atan"):
            setattr(self, name, partial(_by_name, name))

    def expandable(self) -> int:
        """Return the largest power whose exponential is expanded."""
        return max(self.widest_power, ctx.cap // TERMS_PER_UNIT)

    def taped(self, run: Callable[[Any], Any], tape: list[Any] | None, inputs: Any) -> list[Number]:
        outer = self._tape, self._position
        self._tape, self._position = tape, 0
        try:
            return list(map(_plain, run(inputs)[0]))
        finally:
            self._tape, self._position = outer

    def _next(self, first_time: Callable[[], Any]) -> Any:
        if self._tape is None:
            return first_time()
        if self._position == len(self._tape):
            self._tape.append(first_time())
        self._position += 1
        return self._tape[self._position - 1]

    def point(self, value: Number) -> Any:
        return self._next(lambda: to_polynomial(value)[0].mid())

    def number(self, exact: Fraction) -> arb:
        return to_ball(exact)

    def precision(self, bits: int) -> AbstractContextManager[object]:
        return self.balls.precision(bits)

    def multiplier(self, matrix: LinearMap) -> Callable[[Sequence[Number]], list[Number]]:
        factors = arb_mat([list(map(to_ball, row)) for row in matrix.rows])
        return lambda vector: list(map(arb_series, through(factors, [*map(to_polynomial, vector)])))

    def is_positive(self, value: Number) -> bool:
        return bool(self.point(value) > 0)

    def step_size(self, size: Number, t: Number) -> Number:
        return size

    def power_base(self, value: Number) -> Number:
        return value

    def maximum(self, a: Number, b: Number) -> Number:
        return a if self.point(a) > self.point(b) else b

    def minimum(self, a: Number, b: Number) -> Number:
        return a if self.point(a) < self.point(b) else b

    def least(self, vector: Sequence[Number]) -> Number:
        return min(vector, key=self.point)

    def exp(self, value: Number) -> Number:
        value = _plain(value)
        is_tame = ctx.cap == 1 or magnitude(to_polynomial(value)) < self.expandable()
        return value.exp() if is_tame else _ExpScaled(value, self.one, self)

    def log(self, value: Number) -> Number:
        return value.power + value.factor.log() if isinstance(value, _ExpScaled) else value.log()

    def sqrt(self, value: Number) -> Number:
        return self.root(value, 2)

    def root(self, value: Number, degree: int) -> Number:
        """Arb's square root of a series is slower than this."""
        if isinstance(value, arb) and value.is_zero():
            return value
        power = self.log(value) / degree
        return self.exp(power) if isinstance(value, _ExpScaled) else power.exp()

    def asinh(self, value: Number) -> Number:
        return self.log(value + self.sqrt(value * value + 1))

    def atanh(self, value: Number) -> Number:
        return self.log((1 + value) / (1 - value)) / 2

    def solver(self, equation: Equation) -> Callable[..., Number]:
        root = self._root(equation)

        def solve(target: Number, at_low: arb, at_high: arb, parameters: list[Number]) -> Number:
            aim, last = self.point(target), self._next(list)
            at_low, at_high = _plain(at_low), _plain(at_high)
            if not at_low < aim < at_high:
                return arb(equation.high if aim > at_low else equation.low)
            last[:] = [root.near(last[0] if last else None, _plain(target), parameters)[0]]
            return arb_series(last[0])

        return solve

    def root_of(
        self, equation: Equation, target: arb_poly, parameters: list[arb_poly]
    ) -> tuple[arb_poly, arb]:
        """Return a root's polynomial, and about the equation's slope there."""
        return self._root(equation).afresh(arb_series(target), list(map(arb_series, parameters)))

    def _root(self, equation: Equation) -> "_SeriesNewton":
        if equation not in self._roots:
            self._roots[equation] = _SeriesNewton(self, equation)
        return self._roots[equation]


def _by_name(name: str, value: Number) -> Number:
    return getattr(_plain(value), name)()


class _SeriesNewton:
    """Newton's method on series. Each step doubles the number of correct coefficients."""

    def __init__(self, series: SeriesArithmetic, equation: Equation) -> None:
        self.series, self.function = series, series.compile(equation.program)
        self.newton = Newton(series.balls, equation)

    def near(
        self, last: arb_poly | None, target: Number, parameters: list[Number]
    ) -> tuple[arb_poly, arb]:
        if last is not None:
            root, slope = self._step(last, target, parameters)
            if ctx.cap <= 2 or magnitude(root - last) < _WARM * (1 + abs(root[0])):
                return root, slope
        return self.afresh(target, parameters)

    def afresh(self, target: Number, parameters: list[Number]) -> tuple[arb_poly, arb]:
        aim, *given = (to_polynomial(number)[0].mid() for number in (target, *parameters))
        if not all(map(arb.is_finite, (aim, *given))):
            raise Undecided("no root was found")
        root = arb_poly([self.newton.approximate(aim, given, ctx.prec // 2 + _SPARE_BITS)])
        full, slope = ctx.cap, arb(1)
        before, self.series.widest_power = self.series.widest_power, self.series.expandable()
        # The first step also completes the constant's digits.
        for halvings in [None, *range((full - 1).bit_length() - 1, -1, -1)]:
            with series_terms(1 if halvings is None else -(-full >> halvings)):
                root, slope = self._step(root, target, parameters)
        self.series.widest_power = before
        return root, slope

    def _step(
        self, root: arb_poly, target: Number, parameters: list[Number]
    ) -> tuple[arb_poly, arb]:
        guess = arb_series(root)
        value, slope = self.series.taped(self.function, None, [guess, *parameters])
        return midpoints(guess - (value - target) / slope), to_polynomial(slope)[0].mid()
