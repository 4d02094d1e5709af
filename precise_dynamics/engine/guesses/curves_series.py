"""Runs programs on truncated power series in τ. Nothing here is proved."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from fractions import Fraction
from functools import partial
from typing import Any

from flint import arb, arb_mat, arb_poly, arb_series, ctx

from precise_dynamics.base.errors import Undecided
from precise_dynamics.base.numbers.balls import to_ball
from precise_dynamics.engine.guesses.roots import Newton
from precise_dynamics.engine.programs.arithmetic import HyperbolicByExp, Number
from precise_dynamics.engine.programs.primitives import Equation
from precise_dynamics.engine.programs.values import LinearMap

UNIT, LEFT = arb(0, 1), arb(-1)
# A root is solved afresh if one Newton step from its last series is larger than this part of it.
_WARM = 2.0**-8


@contextmanager
def terms(count: int) -> Iterator[None]:
    """Keep this many coefficients of each series. A failure of any of them is Undecided."""
    before, ctx.cap = ctx.cap, count
    try:
        yield
    except (ValueError, ZeroDivisionError, OverflowError) as error:
        raise Undecided("no power series was found") from error
    finally:
        ctx.cap = before


def centre(polynomial: arb_poly | arb_series) -> arb_poly:
    return arb_poly(list(map(arb.mid, polynomial.coeffs())))


def expansion(function: Callable[..., arb_series], *operands: arb_poly) -> arb_poly:
    return centre(function(*map(arb_series, operands)))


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


class _Steep:
    """e^power·factor, for a power that is too large, or varies too much, to expand at once."""

    def __init__(self, power: Number, factor: Number, series: "Series") -> None:
        self.power, self.factor, self.series = power, factor, series

    def expanded(self) -> Number:
        """If no series can follow it, the only hope is that it is negligible."""
        power = to_polynomial(self.power)
        excess = power.right_shift(1)(UNIT).abs_upper() / max(self.series.reach, ctx.cap // 3, 1)
        if not excess > 1:
            return self.power.exp() * self.factor
        self.series.dropped.append((power(LEFT).mid(), excess.mid()))
        return arb(0)

    def _like(self, other: Number) -> "_Steep":
        return other if isinstance(other, _Steep) else _Steep(arb(0), other, self.series)

    def __add__(self, other: Number) -> Number:
        if isinstance(other, arb) and other.is_zero():
            return self
        pair = self, self._like(other)
        small, large = sorted(pair, key=lambda part: to_polynomial(part.power)(LEFT).mid())
        factor = (
            large.factor + _Steep(small.power - large.power, small.factor, self.series).expanded()
        )
        is_plain = large is pair[1] and not isinstance(other, _Steep)
        return factor if is_plain else _Steep(large.power, factor, self.series)

    def __mul__(self, other: Number) -> "_Steep":
        other = self._like(other)
        return _Steep(self.power + other.power, self.factor * other.factor, self.series)

    def __truediv__(self, other: Number) -> "_Steep":
        other = self._like(other)
        return _Steep(self.power - other.power, self.factor / other.factor, self.series)

    def __rtruediv__(self, other: Number) -> "_Steep":
        return self._like(other) / self

    def __neg__(self) -> "_Steep":
        return self * LEFT

    def __sub__(self, other: Number) -> Number:
        return self + -other

    def __rsub__(self, other: Number) -> Number:
        return -self + other

    __radd__, __rmul__ = __add__, __mul__


def _plain(value: Number) -> Number:
    return value.expanded() if isinstance(value, _Steep) else value


class Series(HyperbolicByExp):
    """Its numbers are series, or balls for constants.

    Kinks are decided at τ = 0. But a `taped` program decides them as it did in its first run, on
    the leap's first state, so that the curve goes on smoothly where the true path would turn.
    """

    pi, infinity = staticmethod(arb.pi), staticmethod(arb.pos_inf)

    def __init__(self, balls: Any) -> None:
        self.balls = balls
        super().__init__(balls.bits)
        self.reach = 0
        """How far the power of an exponential may vary, if the series will later be longer."""
        self.dropped: deque[tuple[arb, arb]] = deque(maxlen=1000)
        """For the latest exponentials left out: the first power, and how many reaches it varied."""
        self._tape: list[Any] | None = None
        self._position = 0
        self._roots: dict[Equation, _Root] = {}
        for name in ("sin", "cos", "tan", "asin", "acos", "atan"):
            setattr(self, name, partial(_by_name, name))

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
        context: AbstractContextManager[object] = self.balls.precision(bits)
        return context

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
        value, reach = _plain(value), max(self.reach, ctx.cap // 3)
        is_tame = ctx.cap == 1 or to_polynomial(value)(UNIT).abs_upper() < reach
        return value.exp() if is_tame else _Steep(value, self.one, self)

    def log(self, value: Number) -> Number:
        return value.power + value.factor.log() if isinstance(value, _Steep) else value.log()

    def sqrt(self, value: Number) -> Number:
        return self.root(value, 2)

    def root(self, value: Number, degree: int) -> Number:
        """Arb's square root of a series is slower than this."""
        if isinstance(value, arb) and value.is_zero():
            return value
        power = self.log(value) / degree
        return self.exp(power) if isinstance(value, _Steep) else power.exp()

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

    def _root(self, equation: Equation) -> "_Root":
        if equation not in self._roots:
            self._roots[equation] = _Root(self, equation)
        return self._roots[equation]


def _by_name(name: str, value: Number) -> Number:
    return getattr(_plain(value), name)()


class _Root:
    """Newton's method on series. Each step doubles the number of correct coefficients."""

    def __init__(self, series: Series, equation: Equation) -> None:
        self.series, self.function = series, series.compile(equation.program)
        self.newton = Newton(series.balls, equation)

    def near(
        self, last: arb_poly | None, target: Number, parameters: list[Number]
    ) -> tuple[arb_poly, arb]:
        if last is not None:
            root, slope = self._step(last, target, parameters)
            if ctx.cap <= 2 or (root - last)(UNIT).abs_upper() < _WARM * (1 + abs(root[0])):
                return root, slope
        return self.afresh(target, parameters)

    def afresh(self, target: Number, parameters: list[Number]) -> tuple[arb_poly, arb]:
        aim, *given = (to_polynomial(number)[0].mid() for number in (target, *parameters))
        if not all(map(arb.is_finite, (aim, *given))):
            raise Undecided("no root was found")
        root = arb_poly([self.newton.approximate(aim, given, ctx.prec // 2 + 16)])
        full, slope = ctx.cap, arb(1)
        reach, self.series.reach = self.series.reach, max(self.series.reach, full // 3)
        # The first step also completes the constant's digits.
        for halvings in [None, *range((full - 1).bit_length() - 1, -1, -1)]:
            with terms(1 if halvings is None else -(-full >> halvings)):
                root, slope = self._step(root, target, parameters)
        self.series.reach = reach
        return root, slope

    def _step(
        self, root: arb_poly, target: Number, parameters: list[Number]
    ) -> tuple[arb_poly, arb]:
        guess = arb_series(root)
        value, slope = self.series.taped(self.function, None, [guess, *parameters])
        return centre(guess - (value - target) / slope), to_polynomial(slope)[0].mid()
