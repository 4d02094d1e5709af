"""Bounds the distance from the true state to a curve, in every round of a leap."""

from collections.abc import Sequence

from flint import arb, arb_mat

from precise_dynamics.checker.leaps.arithmetic import Models
from precise_dynamics.checker.leaps.models import UNIT, Model
from precise_dynamics.errors import Undecided
from precise_dynamics.programs.derivatives import tangent_programs
from precise_dynamics.programs.system import System

_TRIALS = 4


class Transport:
    def __init__(self, system: System, models: Models) -> None:
        self.models = models
        self._slopes, self._tangent = tangent_programs(system.state, system.step)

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
            jacobians = self.jacobians(list(map(Model.widened, curve, trial)))
            bound = _over_branches(jacobians, first, defect, length)
            if all(side <= allowed for side, allowed in zip(bound, trial, strict=True)):
                return bound
            if not all(side < 1 for side in bound):
                break
        raise Undecided("the error bound grows too fast")

    def jacobians(self, region: Sequence[Model]) -> list[list[arb]]:
        """Enclose the Jacobian of each branch of the step, column after column.

        The program also computes the step, so this proves it defined and free of jumps here.
        """
        models, span = self.models, range(len(region))
        tangent = models.compile(self._tangent)
        axes = [[models.one if i == j else models.zero for i in span] for j in span]
        return [
            [entry.polynomial(UNIT) for axis in axes for entry in tangent([*slopes, *axis])[0]]
            for slopes in list(models.branches(self._slopes, region))
        ]


def _over_branches(
    jacobians: list[list[arb]], first: list[arb], defect: list[arb], length: int
) -> list[arb]:
    """J may be the hull of the branches, or their greatest sizes, since |Je| ≤ |J||e|.

    The hull keeps signs. But the ball from 0 to 1 has a rounded radius, whose powers explode.
    """
    hull = sizes = jacobians[0]
    for other in jacobians[1:]:
        hull = list(map(arb.union, hull, other))
        sizes = [a.abs_upper().max(b.abs_upper()) for a, b in zip(sizes, other, strict=True)]
    by_hull = accumulated(hull, first, defect, length)
    if len(jacobians) == 1:
        return by_hull
    by_sizes = accumulated(sizes, first, defect, length)
    return [a if a < b else b for a, b in zip(by_hull, by_sizes, strict=True)]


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
