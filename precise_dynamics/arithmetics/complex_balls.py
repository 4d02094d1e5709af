"""Complex balls, in which a finite result proves a program analytic on the operands' box.

Every function refuses a box that touches its branch cut, and a pole gives no finite result.
"""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from fractions import Fraction
from typing import NoReturn

from flint import acb, arb

from precise_dynamics.checker.balls import RealBalls
from precise_dynamics.errors import Undecided
from precise_dynamics.guesses.roots import Newton
from precise_dynamics.numbers.balls import to_ball, working_precision
from precise_dynamics.programs.arithmetic import Arithmetic
from precise_dynamics.programs.operations import ELEMENTARY, OPERATIONS
from precise_dynamics.programs.primitives import Equation
from precise_dynamics.programs.values import LinearMap, Value

_ANALYTIC = frozenset(
    {*ELEMENTARY, "root", "invert", "lean", "add", "sub", "mul", "truediv", "neg"}
    | {"input", "constant", "pi", "infinity", "fixed", "with_derivative", "named"}
    | {"ramp", "power_base", "step_size"}
)


def is_analytic(value: Value) -> bool:
    """Whether this arithmetic can run the value's operation, and any equation that it solves."""
    inner = value.data.program.nodes if value.op == "invert" else ()
    return value.size is None and value.op in _ANALYTIC and all(map(is_analytic, inner))


def square_around(centre: arb, radius: arb) -> acb:
    """Return a box that holds every disc of this radius with its centre in the ball."""
    spread = arb(0, radius.abs_upper())
    return acb(centre + spread, spread)


class ComplexBalls(Arithmetic):
    pi = staticmethod(acb.pi)

    def __init__(self, bits: int) -> None:
        super().__init__(bits)
        for name in (*ELEMENTARY, "root"):
            setattr(self, name, _analytic(name))

    def number(self, exact: Fraction) -> acb:
        return acb(to_ball(exact))

    def precision(self, bits: int) -> AbstractContextManager[object]:
        return working_precision(bits)

    def multiplier(self, matrix: LinearMap) -> NoReturn:
        raise TypeError("complex balls run only programs without vectors")

    def infinity(self) -> acb:
        return acb(arb.pos_inf())

    def is_positive(self, value: acb) -> bool:
        if not (value.real > 0 or value.real < 0):
            raise Undecided("a sign may change inside the box")
        return value.real > 0

    def point(self, value: acb) -> arb:
        return value.real.mid()

    def solver(self, equation: Equation) -> Callable[[acb, acb, acb, Sequence[acb]], acb]:
        real, function = Newton(RealBalls(self.bits), equation), self.compile(equation.program)

        def solve(target: acb, at_low: acb, at_high: acb, parameters: Sequence[acb]) -> acb:
            """Prove by Rouché's theorem one simple root in a disc, hence analytic in the operands.

            The function is compared with the line through the centre that has slope 1/inverse.
            """
            aim, centres = self.point(target), [self.point(p) for p in parameters]
            if not at_low.real < aim < at_high.real:
                raise Undecided("the root is clipped")
            centre = real.approximate(aim, centres, 64)
            inverse = (1 / real.function([centre, *centres])[0][1]).mid()
            ((value, slope),) = function([acb(centre), *parameters])
            shift = ((value - target) * inverse).abs_upper()
            tilt = (slope * inverse - 1).abs_upper()
            for stretch in (1.1, 1.3, 1.6, 2.0, 3.0):
                radius = (shift * stretch + 2.0**-60).mid()
                box = square_around(centre, radius)
                if not real.low < box.real < real.high:
                    break
                ((values, slopes),) = function([box, *parameters])
                if not (values.is_finite() and slopes.is_finite()):
                    break
                # By Schwarz's lemma the slope strays at most linearly, so on average half as far.
                bend = ((slopes - slope) * inverse).abs_upper() / 2
                if shift + radius * (tilt + bend) < radius:
                    return box
            raise Undecided("the root may branch inside the box")

        return solve


def _sqrt(value: acb) -> acb:
    """For the right half-plane, where Arb's own root of a wide box is many times too wide."""
    real, imag = value.real, value.imag
    modulus = real.union((real.abs_upper() ** 2 + imag.abs_upper() ** 2).sqrt())
    root = ((modulus + real) / 2).sqrt()
    return acb(root, imag / root / 2)


def _analytic(name: str) -> Callable[..., acb]:
    function = _sqrt if name == "sqrt" else getattr(acb, name)
    is_clear = OPERATIONS[name].is_analytic_on or acb.is_finite

    def checked(value: acb, *degree: int) -> acb:
        if not (value.is_finite() and is_clear(value)):
            raise Undecided(f"{name} may be singular inside the box")
        result: acb = function(value, *degree)
        return result

    return checked
