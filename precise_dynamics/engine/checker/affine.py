"""Affine forms: they enclose numbers that depend on parameters u in the cube [−1, 1]ᵏ."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from flint import arb, arb_mat

from precise_dynamics.engine.checker.balls import RealBalls, require_finite
from precise_dynamics.engine.checker.enclosure import Checker
from precise_dynamics.engine.checker.error_sets import ErrorEllipsoid
from precise_dynamics.engine.checker.tangents import Jacobian
from precise_dynamics.engine.programs.derivatives import Differential
from precise_dynamics.engine.programs.stepping import play

# An ellipsoid's unit is at least 2^−this, which keeps its sizes within float64's range.
_UNIT_BITS = 256


@dataclass(frozen=True, eq=False)
class AffineForm:
    """For each u, the number lies in centre + Σ slopes[j]·u[j], and also in `ball`."""

    centre: arb
    slopes: Sequence[arb]
    ball: arb

    @classmethod
    def within(cls, ball: arb, parameters: int) -> Self:
        require_finite([ball])
        return cls(ball, [arb(0)] * parameters, ball)

    @classmethod
    def between(cls, low: arb, high: arb, index: int, parameters: int) -> Self:
        """The parameter that goes from low to high while u[index] goes from −1 to 1."""
        slopes = [(high - low) / 2 if j == index else arb(0) for j in range(parameters)]
        return cls((low + high) / 2, slopes, low.union(high))

    @classmethod
    def of(cls, centre: arb, slopes: Sequence[arb], bound: arb) -> Self:
        """Lemma (intersection): the number is in both enclosures. A finite bound shows it real."""
        hull = centre + _either_way(slopes)
        if not (hull.is_finite() and bound.is_finite()):
            return cls.within(bound, len(slopes))
        return cls(centre, slopes, bound if hull.contains(bound) else bound.intersection(hull))

    @property
    def region(self) -> arb:
        """A ball that holds the segment from the centre's midpoint to the number, for every u."""
        middle = self.centre.mid()
        return self.ball if self.ball.contains(middle) else self.ball.union(middle)


def image(
    balls: RealBalls, function: Differential, numbers: Sequence[AffineForm]
) -> list[AffineForm]:
    """Lemma (mean value): g(c + e) ∈ g(c) + g′·e, if g′ holds g's slopes from c to c + e.

    Here c is the midpoints, and g′ is applied to each term of e = (centre − c) + Σ slopes[j]·u[j].
    """
    values, rates = balls.compile(function.values), balls.compile(function.rates)
    with balls.active():
        regions = [number.region for number in numbers]
        (bounds,), (middles,) = values(regions), values([n.centre.mid() for n in numbers])
        terms = zip(*((n.centre - n.centre.mid(), *n.slopes) for n in numbers), strict=True)
        moves = zip(*(rates([*regions, *term])[0] for term in terms), strict=True)
        return [
            AffineForm.of(middle + rest, slopes, bound)
            for middle, (rest, *slopes), bound in zip(middles, moves, bounds, strict=True)
        ]


@dataclass(frozen=True, eq=False)
class AffineRound:
    """For each u, the state of round t lies in `numbers`. The System must have no tallies.

    If there is an `error`, the numbers have its centre, and exact slopes S. For each u, the true
    state less S·u then lies in it.
    """

    checker: Checker
    t: int
    numbers: Sequence[AffineForm]
    error: ErrorEllipsoid | None = None

    @classmethod
    def first(cls, checker: Checker, start: Differential, parameters: Sequence[AffineForm]) -> Self:
        return cls(checker, 1, image(checker.balls, start, parameters))

    def plainly(self, rounds: int) -> "AffineRound":
        """Lemma (balls): each operation encloses its result at all points of its operands."""
        balls, system = self.checker.balls, self.checker.system
        ends = play(balls, system, self.t, [n.ball for n in self.numbers], rounds).numbers
        numbers = [AffineForm.within(ball, len(self.numbers[0].slopes)) for ball in ends]
        return AffineRound(self.checker, self.t + rounds, numbers)

    def tracked(self, rounds: int) -> tuple["AffineRound", Sequence[arb]]:
        """Lemma (mean value): F(c + S·u + w) ∈ F(c) + M·S·u + M·w ± spread, for the block F.

        M is the middle of F's slopes on the regions. M·S is rounded to the next S, and the error
        takes in all else. Also return what plain balls give, by which to judge the block's length.
        """
        balls, system, tangents = self.checker.balls, self.checker.system, self.checker.tangents
        state = self.numbers
        with balls.active():
            error = self.error or ErrorEllipsoid.around([n.centre for n in state], _UNIT_BITS)
            regions = [n.region for n in state]
            box = play(balls, system, self.t, regions, rounds, extras=tangents.slopes)
            ends = play(balls, system, self.t, error.centre, rounds).numbers
            offsets = [_either_way([n.region - n.centre.mid()]) for n in state]
            reach = ErrorEllipsoid.around(offsets, _UNIT_BITS)
            middle, spread = tangents.of_block(box.extras, rounds, reach.box)
            turned = (arb_mat(middle.tolist()) * arb_mat([n.slopes for n in state])).tolist()
            spreads = [_either_way([arb((1, reach.exponent)) * side]) for side in spread]
            # The next slopes are exact, so their widths go into the error.
            centres = [
                end + more + _either_way([slope.rad() for slope in row])
                for end, more, row in zip(ends, spreads, turned, strict=True)
            ]
            error = error.advance(Jacobian(middle, 0 * spread), centres)
            slopes = (list(map(arb.mid, row)) for row in turned)
            state = list(map(AffineForm.of, error.balls(), slopes, box.numbers))
        return AffineRound(self.checker, self.t + rounds, state, error), box.numbers


def _either_way(sizes: Sequence[arb]) -> arb:
    """Enclose Σ sizes[j]·u[j] over the cube."""
    return arb(0, sum(map(abs, sizes), arb(0)).abs_upper())
