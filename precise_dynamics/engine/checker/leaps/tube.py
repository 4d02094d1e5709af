"""A proved leap: a polynomial curve, and how far the true state can be from it."""

from collections.abc import Sequence
from typing import NamedTuple

from flint import arb, arb_poly

from precise_dynamics.base.errors import Undecided
from precise_dynamics.engine.checker.balls import RealBalls, require_finite
from precise_dynamics.engine.checker.hints import Leap
from precise_dynamics.engine.checker.leaps.arithmetic import Models
from precise_dynamics.engine.checker.leaps.models import Model, ahead, size
from precise_dynamics.engine.checker.leaps.transport import Transport
from precise_dynamics.engine.checker.parallelepiped import Parallelepiped
from precise_dynamics.engine.guesses import curves, curves_series
from precise_dynamics.engine.programs.program import Program
from precise_dynamics.engine.programs.system import System

MAX_LENGTH = 2**512
MAX_CURVE_BITS = 2**28
"""A curve's coefficients may take this many bits in all."""
MAX_DIMENSION = 1200


def place(t: int, first: int, last: int) -> arb:
    """Return τ(t), which is −1 in the first round and 1 in the last."""
    if not first <= t <= last:
        raise Undecided("the round is outside the leap")
    return arb(2 * t - first - last) / (last - first)


class Tube(NamedTuple):
    """In round t, from `origin` to `end`, the state is within `error` of the curve at τ(t)."""

    origin: int
    end: int
    curve: list[arb_poly]
    error: list[arb]
    defect: list[arb]

    def state(self, t: int) -> list[arb]:
        at = place(t, self.origin, self.end)
        return [p(at) + arb(0, e) for p, e in zip(self.curve, self.error, strict=True)]

    def states(self, first: int, last: int) -> list[Model]:
        """Enclose the states of these rounds, with τ now running from `first` to `last`."""
        left, right = (place(t, self.origin, self.end) for t in (first, last))
        line = arb_poly([(right + left) / 2, (right - left) / 2])
        return [Model(p(line)).widened(e) for p, e in zip(self.curve, self.error, strict=True)]


class Leaper:
    """Proves leaps of one System. The precision of `balls` must be in force."""

    def __init__(self, system: System, balls: RealBalls) -> None:
        self.system, self.models = system, Models(balls)
        self.step = Program(system.state, [system.step])
        self.guesser = curves.CurveGuesser(self.step, balls)
        self.transport = Transport(system, self.models)

    def tube(self, t: int, state: Sequence[arb], leap: Leap) -> Tube:
        """Enclose the rounds from t on, given balls around the state of round t.

        Any curve P will do, and if the guess has balls, any selection of it is P. Its defect is
        step(P(τ)) − P(τ + h), where h is one round.
        """
        dimension, bits = self.system.dimension, self.models.bits
        if not (
            0 < leap.length <= MAX_LENGTH
            and 0 < leap.accuracy <= bits
            and 0 <= leap.least_degree <= leap.degree <= bits
            and 0 < dimension <= MAX_DIMENSION
            and dimension * (leap.degree + 1) * bits <= MAX_CURVE_BITS
        ):
            raise Undecided("the leap's length, degree or accuracy is out of range")
        require_finite(state)
        guess = self.guesser.curve(state, leap.length, leap.degree, leap.accuracy)
        curve = list(map(curves_series.centre, guess.polynomials))
        models = list(map(Model, curve))
        with curves_series.terms(max(guess.terms, leap.least_degree + 1)):
            (images,) = self.models.compile(self.step)(models)
            defect = [
                size(g.polynomial - ahead(p, leap.length))
                for g, p in zip(images, curve, strict=True)
            ]
        first = [(s - p(arb(-1))).abs_upper() for s, p in zip(state, curve, strict=True)]
        require_finite([*first, *defect])
        with curves_series.terms(leap.least_degree + 1):
            error = self.transport.error(models, first, defect, leap.length)
        return Tube(t, t + leap.length, curve, error, defect)

    def carry(self, tube: Tube, start: Parallelepiped, leap: Leap) -> Parallelepiped:
        """Move the set to the tube's end. Each side is followed by a guessed curve uⱼ."""
        guesses, terms = self.guesser.sides(
            start.centre, start.sides, leap.length, leap.degree, leap.accuracy
        )
        sides = [[Model(curves_series.centre(u)) for u in side] for side in guesses]
        first = [abs(c - p(arb(-1))) for c, p in zip(start.centre, tube.curve, strict=True)]
        for given, side in zip(start.sides, sides, strict=True):
            parts = zip(first, given, side, strict=True)
            first = [f + abs(g - u.polynomial(arb(-1))) for f, g, u in parts]
        with curves_series.terms(terms):
            region = tube.states(tube.origin, tube.end)
            stray = self.transport.stray(region, sides, first, tube.defect, leap.length)
        image = [p(arb(1)) + arb(0, f) for p, f in zip(tube.curve, stray, strict=True)]
        return Parallelepiped.around(image, [[u.polynomial(arb(1)) for u in s] for s in sides])
