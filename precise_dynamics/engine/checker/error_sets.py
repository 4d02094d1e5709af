"""Two shapes for the error of a long run, which both avoid the wrapping effect.

A box that is rotated and then boxed again grows in every round. An ellipsoid rotates without
growing, and is cheap. A parallelepiped is dearer, but can be far thinner than float64 can describe.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from flint import arb, arb_mat

from precise_dynamics.base.errors import Undecided
from precise_dynamics.base.numbers.balls import binary_exponent
from precise_dynamics.base.numbers.floats import Floats
from precise_dynamics.engine.checker.asking import ask
from precise_dynamics.engine.checker.balls import require_finite
from precise_dynamics.engine.checker.tangents import ROUNDING, Jacobian, quiet_floats
from precise_dynamics.engine.guesses.axes import principal_axes

# Keeps every size, and its square, far from underflow.
_FLOOR = 2.0**-200


@dataclass(frozen=True, eq=False)
class ErrorEllipsoid:
    """The true state is centre + 2^exponent·e, with |e| ≤ box and (v·e)² ≤ vᵀ(shape)v for all v."""

    centre: Sequence[arb]
    exponent: int
    box: Floats
    shape: Floats
    blocks: int = 1
    overestimate: float = 0.0
    """For the search: the share of the error that the width of the last Jacobian added."""
    local_exponent: int = 0
    """For the search: the binary exponent of the last block's own rounding error."""

    def __post_init__(self) -> None:
        self.box.flags.writeable = self.shape.flags.writeable = False

    @classmethod
    def around(cls, state: Sequence[arb], bits: int) -> "ErrorEllipsoid":
        """Lemma (Cauchy–Schwarz): a box with sides b lies in the ellipsoid d·diag(b²)."""
        exponent = max([-bits, *(binary_exponent(ball.rad()) for ball in state)])
        box = _radii(state, exponent)
        shape = np.diag(len(state) * box**2 * _slack(len(state)))
        return cls(tuple(map(arb.mid, state)), exponent, box, shape)

    def balls(self) -> list[arb]:
        unit = arb((1, self.exponent))
        return [arb(mid, unit * side) for mid, side in zip(self.centre, self.box, strict=True)]

    def advance(self, jacobian: Jacobian, image: Sequence[arb]) -> "ErrorEllipsoid":
        """Apply e ← Φe + r, where `image` encloses the centre's image.

        Lemma (sum of ellipsoids): (a + c)² ≤ (1 + 1/k)a² + (1 + k)c² for any k > 0. With k the
        block's number, the factors 1 + 1/k multiply up to only k.
        """
        middle, size, slack = jacobian.middle, np.abs(jacobian.middle), _slack(len(image))
        with quiet_floats():
            added = (jacobian.spread + _radii(image, self.exponent)) * slack
            reach = size @ np.sqrt(self.shape.diagonal())
            turned = middle @ self.shape @ middle.T
            # If |Eᵢⱼ| ≤ uᵢuⱼ, then vᵀEv ≤ vᵀ(d·diag(u²))v. That covers the rounding errors of the
            # product above, where u is a multiple of `reach`, and also the box that is added.
            rounding = 4 * (slack - 1) * len(added) * reach**2
            weight = float(self.blocks)
            shape = (turned + turned.T) * ((1 + 1 / weight) / 2 * slack)
            shape += np.diag(rounding * 2 + (1 + weight) * len(added) * added**2 * slack)
            moved = size @ self.box
            box = np.minimum(moved + added, np.sqrt(shape.diagonal())) * slack
            if not (np.isfinite(shape).all() and np.isfinite(box).all()):
                raise Undecided("the error grows beyond float64's range within one block")
            shift = int(np.frexp(box.max())[1])
            return ErrorEllipsoid(
                tuple(map(arb.mid, image)),
                self.exponent + shift,
                np.maximum(np.ldexp(box, -shift), _FLOOR),
                np.ldexp(shape, -2 * shift) + np.eye(len(box)) * _FLOOR**2,
                self.blocks + 1,
                float(jacobian.spread.max() / max(self.box.max(), moved.max())),
                max(binary_exponent(ball.rad()) for ball in image),
            )


def _slack(dimension: int) -> float:
    """Return a factor that covers the roundings of a matrix product and a few more operations."""
    return 1 + (2 * dimension + 32) * ROUNDING


def _radii(state: Sequence[arb], exponent: int) -> Floats:
    """Bound the radii from above, in units of 2^exponent."""
    per_unit = arb((1, -exponent))
    sides = [float((ball.rad() * per_unit).abs_upper()) for ball in state]
    return np.asarray(np.array(sides) * (1 + 4 * ROUNDING) + _FLOOR)


class Parallelepiped(NamedTuple):
    """The true state is centre + Σ σⱼ·sidesⱼ, for some σⱼ in [−1, 1].

    In a slow cycle it keeps an error in timing apart from one in amplitude, which the next slow
    drift multiplies by its length.
    """

    centre: Sequence[arb]
    sides: Sequence[Sequence[arb]]
    overestimate: arb
    """For the search: the widest radius in the sides from which it was made."""

    @classmethod
    def around(cls, image: Sequence[arb], sides: Sequence[Sequence[arb]]) -> "Parallelepiped":
        """Enclose image + Wσ, where W has these columns and r is the image less its midpoint.

        Lemma (Lohner): for any invertible Q, Wσ + r = Qz with z = Q⁻¹Wσ + Q⁻¹r.
        """
        require_finite([*image, *(entry for side in sides for entry in side)])
        columns, radii = arb_mat(sides).transpose(), [ball.rad() for ball in image]
        axes = arb_mat(ask(principal_axes, sides, radii)).transpose()
        inverse = axes.solve(arb_mat(len(radii), len(radii), 1), nonstop=True)
        rests = (inverse * arb_mat([[arb(0, radius)] for radius in radii])).entries()
        turned = (inverse * columns).tolist()
        lengths = [_reach([*row, rest]) for row, rest in zip(turned, rests, strict=True)]
        require_finite(lengths)
        pairs = zip(axes.transpose().tolist(), lengths, strict=True)
        new_sides = tuple(tuple(x * length for x in axis) for axis, length in pairs)
        return cls(tuple(map(arb.mid, image)), new_sides, max(map(arb.rad, columns.entries())))

    def balls(self) -> list[arb]:
        return [arb(mid, _reach(row)) for mid, *row in zip(self.centre, *self.sides, strict=True)]


def _reach(row: Sequence[arb]) -> arb:
    return sum(map(arb.abs_upper, row), arb(0)).abs_upper()


ErrorSet = ErrorEllipsoid | Parallelepiped
