"""The error of a long run, kept as an ellipsoid so that rotating it costs no digits."""

from collections.abc import Sequence

import numpy as np
from flint import arb

from precise_dynamics.engine.tangents import ROUNDING, Jacobian
from precise_dynamics.numbers.balls import binary_exponent
from precise_dynamics.numbers.floats import Floats

# Keeps every size, and its square, far from underflow.
_FLOOR = 2.0**-200


class ErrorEllipsoid:
    """The error e, in units of 2^exponent, lies in a box and has (v·e)² ≤ vᵀ(shape)v for all v."""

    def __init__(self, state: Sequence[arb], bits: int) -> None:
        self.centre = [ball.mid() for ball in state]
        self.exponent = max([-bits, *(binary_exponent(ball.rad()) for ball in state)])
        self.box = self._radii(state)
        self.slack = 1 + (2 * len(state) + 32) * ROUNDING
        self.shape = np.diag(len(state) * self.box**2 * self.slack)
        self.blocks = 1

    def balls(self) -> list[arb]:
        unit = arb((1, self.exponent))
        return [arb(mid, unit * side) for mid, side in zip(self.centre, self.box, strict=True)]

    def blur(self, jacobian: Jacobian) -> float:
        """Return the part of the error that the Jacobian's width would add."""
        reach = max(self.box.max(), (np.abs(jacobian.middle) @ self.box).max())
        return float(jacobian.spread.max() / reach)

    def advance(self, jacobian: Jacobian, image: Sequence[arb]) -> bool:
        """Apply e ← Φe + r, where `image` encloses the centre's image. Fail on overflow."""
        middle, size, slack = jacobian.middle, np.abs(jacobian.middle), self.slack
        spill = (jacobian.spread + self._radii(image)) * slack
        reach = size @ np.sqrt(self.shape.diagonal())
        turned = middle @ self.shape @ middle.T
        # A symmetric matrix with entries below uᵢuⱼ is below d·diag(u²): so are the rounding
        # errors of that product, with u ∝ reach, and so is the box of what spills.
        rounding = 4 * (slack - 1) * len(spill) * reach**2
        # Any weight is sound. The block's number makes the total loss polynomial.
        weight = float(self.blocks)
        shape = (turned + turned.T) * ((1 + 1 / weight) / 2 * slack)
        shape += np.diag(rounding * 2 + (1 + weight) * len(spill) * spill**2 * slack)
        box = np.minimum(size @ self.box + spill, np.sqrt(shape.diagonal())) * slack
        if not (np.isfinite(shape).all() and np.isfinite(box).all()):
            return False
        shift = int(np.frexp(box.max())[1])
        self.box = np.maximum(np.ldexp(box, -shift), _FLOOR)
        self.shape = np.ldexp(shape, -2 * shift) + np.eye(len(box)) * _FLOOR**2
        self.centre = [ball.mid() for ball in image]
        self.exponent += shift
        self.blocks += 1
        return True

    def _radii(self, state: Sequence[arb]) -> Floats:
        per_unit = arb((1, -self.exponent))
        sides = [float((ball.rad() * per_unit).abs_upper()) for ball in state]
        return np.asarray(np.array(sides) * (1 + 4 * ROUNDING) + _FLOOR)
