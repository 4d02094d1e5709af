"""Runs programs on Taylor models. Where an operand may leave a domain, it raises Undecided."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from fractions import Fraction
from functools import partial, reduce

from flint import arb, arb_poly, arb_series, ctx

from precise_dynamics.base.errors import Undecided
from precise_dynamics.base.numbers.balls import to_ball
from precise_dynamics.engine.checker.balls import RealBalls, require_finite
from precise_dynamics.engine.checker.leaps.models import (
    UNIT,
    Model,
    Scaled,
    constant,
    exponential,
    scaled,
    size,
)
from precise_dynamics.engine.guesses import curves_series
from precise_dynamics.engine.programs.arithmetic import HyperbolicByExp
from precise_dynamics.engine.programs.domains import Domain
from precise_dynamics.engine.programs.operations import ELEMENTARY, OPERATIONS
from precise_dynamics.engine.programs.primitives import Equation
from precise_dynamics.engine.programs.program import Program
from precise_dynamics.engine.programs.values import LinearMap, entrywise, variable

_INTEGRALS = ("asin", "acos", "atan", "asinh", "atanh")
_MAX_BRANCHES = 256
_SLOPE_TERMS = 5


class _Branch:
    """Takes the given sides at the first kinks, and notes the other ways to go on from there.

    Every kink is counted, since a guess may make a tie of it in one run and not in the next.
    """

    def __init__(self, given: list[int]) -> None:
        self._given, self._taken, self._sides = given, list[int](), dict[object, int]()
        self.others: list[list[int]] = []

    def side(self, test: object, possible: list[int]) -> int:
        if len(self._taken) < len(self._given):
            self._sides[test] = self._given[len(self._taken)]
        elif test not in self._sides:
            self._sides[test] = possible[0]
            self.others += [[*self._taken, other] for other in possible[1:]]
        self._taken.append(self._sides[test])
        return self._sides[test]


class Models(HyperbolicByExp):
    def __init__(self, balls: RealBalls) -> None:
        self.balls = balls
        super().__init__(balls.bits)
        self.guesses = curves_series.Series(balls)
        self._branch: _Branch | None = None
        for name in ELEMENTARY:
            if not hasattr(self, name):
                setattr(self, name, partial(self._function, name))

    def number(self, exact: Fraction) -> Model:
        return constant(to_ball(exact))

    def precision(self, bits: int) -> AbstractContextManager[object]:
        return self.balls.precision(bits)

    def pi(self) -> Model:
        return constant(arb.pi())

    def infinity(self) -> Model:
        return constant(arb.pos_inf())

    def point(self, value: Model) -> arb:
        return value.polynomial[0].mid()

    def multiplier(self, matrix: LinearMap) -> Callable[[Sequence[Model]], list[Model]]:
        """A matrix acts on each coefficient by itself."""
        times = self.balls.multiplier(matrix)

        def multiply(vector: Sequence[Model]) -> list[Model]:
            terms = max(1, *(entry.polynomial.length() for entry in vector))
            columns = [times([entry.polynomial[i] for entry in vector]) for i in range(terms)]
            return [Model(arb_poly(list(row))) for row in zip(*columns, strict=True)]

        return multiply

    # Elementary functions.

    def exp(self, value: Model) -> Model:
        return exponential(value) if size(value.polynomial) < ctx.cap else Scaled(value, self.one)

    def log(self, value: Model) -> Model:
        if isinstance(value, Scaled):
            return value.power + self.log(value.factor)
        p = value.shortened().polynomial
        return _integral(p[0].log(), Model(p.derivative()) / Model(p))

    def sqrt(self, value: Model) -> Model:
        return self.root(value, 2)

    def root(self, value: Model, degree: int) -> Model:
        if value.is_constant:
            return _finite(
                value.polynomial[0].root(degree) if value.polynomial.length() else arb(0)
            )
        return self.exp(self.log(value) / degree)

    def ramp(self, value: Model, power: Model) -> Model:
        if value.sign() > 0:
            return self.exp(self.log(value) * power)
        return _finite(self.balls.ramp(value.ends()[1], power.polynomial[0]).union(0))

    def sin(self, value: Model) -> Model:
        """With any z = c + is, |z − e^ip| ≤ |z(0) − e^ip(0)| + max|z′ − ip′z|, as for exp."""
        p = value.shortened().polynomial
        c, s = (curves_series.expansion(f, p) for f in (arb_series.cos, arb_series.sin))
        missed = abs(c[0] - p[0].cos()) + abs(s[0] - p[0].sin())
        slope = p.derivative()
        missed += size(c.derivative() + slope * s) + size(s.derivative() - slope * c)
        return Model(s).widened(missed)

    def cos(self, value: Model) -> Model:
        return self.sin(value + self.pi() / 2)

    def tan(self, value: Model) -> Model:
        return self.sin(value) / self.cos(value)

    def _function(self, name: str, value: Model) -> Model:
        """f(p) = f(p(0)) + ∫f′(p)p′, if f′ is algebraic. Any other f is bounded by a constant."""
        p = value.shortened().polynomial
        if name not in _INTEGRALS or value.is_constant:
            return _finite(getattr(p(UNIT), name)())
        ((slope,),) = self.compile(_SLOPE_PROGRAMS[name])([Model(p)])
        return _integral(getattr(p[0], name)(), slope * Model(p.derivative()))

    # Kinks and jumps.

    def is_positive(self, value: Model) -> bool:
        if (sign := value.sign()) or value.ends()[1] <= 0:
            return sign > 0
        raise Undecided("a test changes its sign")

    def step_size(self, size: Model, t: Model) -> Model:
        if size.sign() <= 0:
            raise Undecided("a step size may not be positive")
        return size

    def power_base(self, value: Model) -> Model:
        if value.sign() <= 0 and not value.ends()[0] >= 0:
            raise Undecided("the base of a power may be negative")
        return value

    def provided(self, value: Model, test: Model, domain: Domain) -> Model:
        sign = abs(test.sign()) if domain.relation == "!=" else test.sign()
        if sign <= 0 and not (domain.relation == ">=" and test.ends()[0] >= 0):
            raise Undecided("a formula may be undefined")
        return value

    def maximum(self, a: Model, b: Model) -> Model:
        """Unless one side is greater throughout, max(a, b) = b + [0, max(a − b)], or its twin."""
        lead = a - b
        if sign := lead.sign():
            return a if sign > 0 else b
        low, high = lead.ends()
        base, excess = (b, high) if high < -low else (a, -low)
        return base + constant(excess.union(0))

    def minimum(self, a: Model, b: Model) -> Model:
        return -self.maximum(-a, -b)

    def least(self, vector: Sequence[Model]) -> Model:
        return reduce(self.minimum, sorted(vector, key=self.point))

    def where_midpoint(self, test: Model, if_positive: Model, otherwise: Model) -> Model:
        """An equation for a level has false roots where a score is negative. A model that holds a
        score of at least 0 cannot reach them, as it would pass a pole. So both shifts go by
        a value that their results hold, which the middle of a Scaled's bound need not be."""
        return if_positive if self.point(scaled(test).factor) > 0 else otherwise

    def subtract_least(self, vector: Sequence[Model]) -> list[Model]:
        return super().subtract_least([Model(entry.polynomial) for entry in vector])

    def heights(self, vector: Sequence[Model]) -> list[Model]:
        """The true level exceeds that of any set by at most what lies on the wrong side of it."""
        level, above, below = self._flood(vector)
        sides = [*(level - entry for entry in above), *(entry - level for entry in below)]
        wrong = sum((side.ends()[1].max(0) for side in sides if side.sign() >= 0), arb(0))
        return [entry - level - constant(wrong.union(0)) for entry in vector]

    def either(self, test: Model, if_positive: Model, otherwise: Model) -> Model:
        sign = test.sign()
        if self._branch is not None:
            sign = self._branch.side(test, [sign] if sign else [1, -1])
        if sign:
            return if_positive if sign > 0 else otherwise
        return constant(if_positive.polynomial(UNIT).union(otherwise.polynomial(UNIT)))

    def leaders(self, vector: Sequence[Model]) -> list[Model]:
        """An entry that lies above another one throughout is never the least."""
        lowest = min(vector, key=self.point)
        tied = [i for i, entry in enumerate(vector) if (entry - lowest).sign() <= 0]
        assert self._branch is not None
        leader = self._branch.side(tuple(vector), tied)
        return [self.one if i == leader else self.zero for i in range(len(vector))]

    def branches(self, slopes: Program, inputs: Sequence[Model]) -> list[list[Model]]:
        """Return the program's first group once for each way to take sides at its ties.

        Almost everywhere on a segment, a piecewise smooth map has the slopes of one such branch.
        """
        run, pending, found = self.compile(slopes), [list[int]()], list[list[Model]]()
        while pending:
            if len(found) + len(pending) > _MAX_BRANCHES:
                raise Undecided("the state lies on too many kinks")
            self._branch = branch = _Branch(pending.pop())
            try:
                found.append(run(inputs)[0])
            finally:
                self._branch = None
            pending += branch.others
        return found

    # Roots.

    def solver(self, equation: Equation) -> Callable[[Model, Model, Model, list[Model]], Model]:
        """If F′ ≥ m on q ± ρ and |F(q) − target| < mρ, the root is within |F(q) − target|/m."""
        inputs, (parts,) = equation.program.inputs, equation.program.groups
        value_at, slope_at = (self.compile(Program(inputs, [[part]])) for part in parts)
        in_balls = self.balls.solver(equation)

        def solve(target: Model, at_low: Model, at_high: Model, parameters: list[Model]) -> Model:
            (low, high), given = target.ends(), [p.polynomial for p in parameters]
            floor, ceiling = at_low.polynomial(UNIT), at_high.polynomial(UNIT)
            if high <= floor or low >= ceiling:
                return constant(arb(equation.low if high <= floor else equation.high))
            if not floor < low <= high < ceiling:
                return _finite(in_balls(low.union(high), floor, ceiling, [p(UNIT) for p in given]))
            q, slope_guess = self.guesses.root_of(equation, target.polynomial, given)
            branch, self._branch = self._branch, None
            excess = size((value_at([Model(q), *parameters])[0][0] - target).polynomial)
            reach = (4 * (excess + arb((1, -self.bits))) / slope_guess).abs_upper()
            around = Model(q).widened(reach)
            with curves_series.terms(min(ctx.cap, _SLOPE_TERMS)):
                least_slope = slope_at([around, *parameters])[0][0].ends()[0]
            self._branch, (low, high) = branch, around.ends()
            is_inside = equation.low < low and high < equation.high
            if not (is_inside and excess < least_slope * reach):
                raise Undecided("a root is not enclosed")
            return Model(q).widened(excess / least_slope)

        return solve


def _finite(ball: arb) -> Model:
    require_finite([ball])
    return constant(ball)


def _integral(at_zero: arb, slope: Model) -> Model:
    """The integral of c(s)·sⁱ from 0 to τ is τⁱ⁺¹/(i + 1) times a mean of c, so in c's ball."""
    return _finite(at_zero) + Model(slope.polynomial.integral())


def _slope_program(name: str) -> Program:
    operand, slopes = variable(), OPERATIONS[name].slopes
    assert slopes is not None
    return Program([operand], [slopes(entrywise(name, operand), operand)])


_SLOPE_PROGRAMS = {name: _slope_program(name) for name in _INTEGRALS}
