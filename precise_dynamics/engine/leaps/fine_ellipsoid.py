"""The error ellipsoid in balls, for shapes far thinner than float64 can hold."""

from collections.abc import Sequence

from flint import arb, arb_mat

from precise_dynamics.engine.leaps.transport import around_zero, column
from precise_dynamics.numbers.balls import working_precision


class FineEllipsoid:
    """The error e from `centre` lies in `box`, and has (v·e)² ≤ vᵀ(shape)v for all v."""

    def __init__(self, state: Sequence[arb], bits: int) -> None:
        self.bits, self.steps = bits, 1
        self.centre = [ball.mid() for ball in state]
        self.box = [around_zero(ball.rad()) for ball in state]
        self.shape = _around_box(self.box)

    def balls(self) -> list[arb]:
        return [arb(mid, side.rad()) for mid, side in zip(self.centre, self.box, strict=True)]

    def advance(self, jacobian: arb_mat, image: Sequence[arb]) -> None:
        """Apply e ← Φe + r, where `image` encloses the centre's image."""
        middle, sides = jacobian.mid(), column(self.box)
        blurred = ((jacobian - middle) * sides).entries()
        spill = [around_zero(abs(b) + ball.rad()) for b, ball in zip(blurred, image, strict=True)]
        # The shape holds squares, so it needs twice the bits.
        with working_precision(2 * self.bits):
            turned = middle * self.shape * middle.transpose() * (1 + arb(1) / self.steps)
            shape = turned + _around_box(spill) * (1 + self.steps)
            rounding = sum(entry.rad() for entry in shape.entries())
            self.shape = shape.mid() + _diagonal([arb(rounding)] * len(spill))
        boxed = (middle * sides + column(spill)).entries()
        self.box = [
            around_zero(min(side.abs_upper(), self.shape[i, i].abs_upper().sqrt().abs_upper()))
            for i, side in enumerate(boxed)
        ]
        self.centre, self.steps = [ball.mid() for ball in image], self.steps + 1


def _around_box(box: Sequence[arb]) -> arb_mat:
    return _diagonal([len(box) * side.abs_upper() ** 2 for side in box])


def _diagonal(entries: Sequence[arb]) -> arb_mat:
    span = range(len(entries))
    return arb_mat([[entries[i].abs_upper() if i == j else 0 for j in span] for i in span])
