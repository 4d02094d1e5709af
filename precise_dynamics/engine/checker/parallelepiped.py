"""The error of many slow cycles, in a set far thinner than float64's ellipsoid could hold.

A box cannot tell an error in timing from one in amplitude, which the next slow stretch multiplies
by its length. This set keeps the two apart.
"""

from collections.abc import Sequence
from typing import NamedTuple

from flint import arb, arb_mat

from precise_dynamics.engine.checker.balls import require_finite
from precise_dynamics.engine.guesses.axes import principal_axes


class Parallelepiped(NamedTuple):
    """The true state is centre + Σ σⱼ·sidesⱼ, for some σⱼ in [−1, 1]."""

    centre: list[arb]
    sides: list[list[arb]]
    blur: arb
    """The widest radius among the last sides that were enclosed. It proves nothing."""

    @classmethod
    def around(cls, image: Sequence[arb], sides: Sequence[Sequence[arb]]) -> "Parallelepiped":
        """Enclose image + Wσ, where W has these columns.

        Lemma (Lohner): for any invertible Q, Wσ + r = Qz with z = Q⁻¹Wσ + Q⁻¹r.
        """
        require_finite([*image, *(entry for side in sides for entry in side)])
        columns, radii = arb_mat(sides).transpose(), [ball.rad() for ball in image]
        axes = principal_axes(columns, radii)
        inverse = axes.solve(arb_mat(len(radii), len(radii), 1), nonstop=True)
        spill = (inverse * arb_mat([[arb(0, radius)] for radius in radii])).entries()
        turned = (inverse * columns).tolist()
        lengths = [_reach([*row, more]) for row, more in zip(turned, spill, strict=True)]
        require_finite(lengths)
        pairs = zip(axes.transpose().tolist(), lengths, strict=True)
        centre, blur = [ball.mid() for ball in image], max(map(arb.rad, columns.entries()))
        return cls(centre, [[x * z for x in axis] for axis, z in pairs], blur)

    def balls(self) -> list[arb]:
        return [arb(mid, _reach(row)) for mid, *row in zip(self.centre, *self.sides, strict=True)]


def _reach(row: Sequence[arb]) -> arb:
    return sum(map(arb.abs_upper, row), arb(0)).abs_upper()
