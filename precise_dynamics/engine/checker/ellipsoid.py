"""The error of a long run, kept as an ellipsoid so that rotating it costs no digits."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from flint import arb

from precise_dynamics.base.errors import Undecided
from precise_dynamics.base.numbers.balls import binary_exponent
from precise_dynamics.base.numbers.floats import Floats
from precise_dynamics.engine.checker.tangents import ROUNDING, Jacobian, quiet_floats

# Keeps every size, and its square, far from underflow.
_FLOOR = 2.0**-200


@dataclass(frozen=True, eq=False)
class ErrorEllipsoid:
    """The true state is centre + 2^exponent·e, with |e| ≤ box and (v·e)² ≤ vᵀ(shape)v for all v."""

    centre: list[arb]
    exponent: int
    box: Floats
    shape: Floats
    blocks: int = 1
    blur: float = 0.0
    """The part of the error that the last Jacobian's width added. It proves nothing."""
    spill: int = 0
    """The exponent of the last image's radius. It proves nothing."""

    @classmethod
    def around(cls, state: Sequence[arb], bits: int) -> "ErrorEllipsoid":
        """Lemma (Cauchy–Schwarz): a box with sides b lies in the ellipsoid d·diag(b²)."""
        exponent = max([-bits, *(binary_exponent(ball.rad()) for ball in state)])
        box = _radii(state, exponent)
        shape = np.diag(len(state) * box**2 * _slack(len(state)))
        return cls([ball.mid() for ball in state], exponent, box, shape)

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
            # A symmetric matrix with entries below uᵢuⱼ is below d·diag(u²): so are the rounding
            # errors of that product, with u ∝ reach, and so is the box of what is added.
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
                [ball.mid() for ball in image],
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
    per_unit = arb((1, -exponent))
    sides = [float((ball.rad() * per_unit).abs_upper()) for ball in state]
    return np.asarray(np.array(sides) * (1 + 4 * ROUNDING) + _FLOOR)
