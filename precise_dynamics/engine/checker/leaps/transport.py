"""Bounds the distance from the true state to a curve, in every round of a leap."""

from collections.abc import Sequence
from functools import reduce

from flint import arb, arb_mat, arb_poly

from precise_dynamics.base.errors import Undecided
from precise_dynamics.engine.checker.leaps.arithmetic import Models
from precise_dynamics.engine.checker.leaps.models import UNIT, Model, ahead, size
from precise_dynamics.engine.programs.derivatives import tangent_programs
from precise_dynamics.engine.programs.system import System

_TRIALS = 4


class Transport:
    def __init__(self, system: System, models: Models) -> None:
        self.models = models
        self.slopes, self.tangent = tangent_programs(system.state, system.step)

    def error(
        self, curve: Sequence[Model], first: list[arb], defect: list[arb], length: int
    ) -> list[arb]:
        """Bound |e(t)| up to t = length, where e is the state less the curve.

        While e stays in a trial tube, the mean value theorem gives e(t + 1) ∈ J·e(t) ± defect,
        where J encloses the Jacobians on the tube. If the bound that follows lies inside the
        tube, then it holds, by induction on t.
        """
        bound = [e + length * d for e, d in zip(first, defect, strict=True)]
        for _ in range(_TRIALS):
            trial = [(256 * side).abs_upper() for side in bound]
            bound = self._bound(list(map(Model.widened, curve, trial)), first, defect, length)
            if all(side <= allowed for side, allowed in zip(bound, trial, strict=True)):
                return bound
            if not all(side < 1 for side in bound):
                break
        raise Undecided("the error bound grows too fast")

    def stray(
        self,
        region: list[Model],
        sides: list[list[Model]],
        first: list[arb],
        defect: list[arb],
        length: int,
    ) -> list[arb]:
        """Bound f = e − Σ σⱼuⱼ for the curves uⱼ in `sides`, if the state stays in the region.

        f(t + 1) ∈ J·f(t) + Σ σⱼ(J·uⱼ(t) − uⱼ(t + 1)) ± defect, for any σⱼ in [−1, 1].
        """
        branches = self.models.branches(self.slopes, region)
        for side in sides:
            images = [self._image(slopes, side) for slopes in branches]
            later = [ahead(u.polynomial, length) for u in side]
            missed = [
                reduce(arb.max, (size(J[i] - u) for J in images)) for i, u in enumerate(later)
            ]
            defect = [d + more for d, more in zip(defect, missed, strict=True)]
        return self._bound(region, first, defect, length)

    def _image(self, slopes: list[Model], change: list[Model]) -> list[arb_poly]:
        """Enclose J·u on the branch with these slopes."""
        tangent = self.models.compile(self.tangent)
        return [entry.polynomial for entry in tangent([*slopes, *change])[0]]

    def _bound(
        self, region: list[Model], first: list[arb], defect: list[arb], length: int
    ) -> list[arb]:
        """J may be the hull of the branches, or their greatest sizes, since |Je| ≤ |J||e|.

        The hull keeps signs. But the ball from 0 to 1 has a rounded radius, whose powers explode.
        """
        span = range(len(region))
        axes = [[self.models.one if i == j else self.models.zero for i in span] for j in span]
        # The slopes' program also computes the step, which proves it defined and free of jumps.
        branches = [
            [p(UNIT) for axis in axes for p in self._image(slopes, axis)]
            for slopes in self.models.branches(self.slopes, region)
        ]
        entries = list(zip(*branches, strict=True))
        bound = accumulated([reduce(arb.union, e) for e in entries], first, defect, length)
        if len(branches) == 1:
            return bound
        sizes = [reduce(arb.max, map(arb.abs_upper, entry)) for entry in entries]
        pairs = zip(bound, accumulated(sizes, first, defect, length), strict=True)
        return [a if a < b else b for a, b in pairs]


def accumulated(jacobian: list[arb], first: list[arb], defect: list[arb], length: int) -> list[arb]:
    """Bound |e(t)| for t ≤ length, given |e(0)| ≤ first and e(t + 1) ∈ J·e(t) ± defect.

    If `power` encloses every product of n Jacobians, and `added` what n rounds add, then a bound
    on n rounds gives one on the next n.
    """
    count = len(first)
    power = arb_mat(count, count, jacobian).transpose()
    added, error = arb_mat([[UNIT * d] for d in defect]), [UNIT * e for e in first]
    for _ in range(length.bit_length()):
        later = power * arb_mat(count, 1, error) + added
        error = list(map(arb.union, error, later.entries()))
        # A copy, since Arb squares a matrix with shortcuts that assume both factors are equal.
        power, added = power * arb_mat(power), power * added + added
    return list(map(arb.abs_upper, error))
