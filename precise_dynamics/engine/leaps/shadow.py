"""Follows a run through its leaps with Jacobians, so that a cycle costs no digits.

In a box, an error in timing passes for an error in amplitude, which the next slow stage
multiplies by its length. An ellipsoid keeps the two apart.
"""

from dataclasses import replace

from flint import arb, arb_mat

from precise_dynamics.arithmetics.complex_balls import square_around
from precise_dynamics.engine.leaps.curve import Curve
from precise_dynamics.engine.leaps.fine_ellipsoid import FineEllipsoid
from precise_dynamics.engine.leaps.fit import LeapFitter
from precise_dynamics.engine.leaps.leap import Leap
from precise_dynamics.engine.leaps.transport import around_zero, bound_within, column
from precise_dynamics.errors import Undecided
from precise_dynamics.programs.derivatives import jacobian

_BLOCK = 128
# A shadow catches up with plain rounds worth this many leaps. A cycle's fast turn takes up to 150.
_MAX_BEHIND = 500
# The map is shown analytic this far around the curve, which bounds its second derivatives.
_MARGIN = arb(2.0**-20)


class Shadow:
    """Holds the true state of round `t`, and catches up whenever a leap has ended."""

    def __init__(self, fitter: LeapFitter, t: int, state: list[arb]) -> None:
        self.fitter, self.t = fitter, t
        self.error = FineEllipsoid(state, fitter.balls.bits)
        driving, following = fitter.dynamics.driving, fitter.dynamics.next_driving
        self._step = fitter.dynamics.step(record=False, watch=None)
        self._sloped = fitter.dynamics.step(
            record=False, watch=None, also=tuple(jacobian(driving, following))
        )

    def follow(self, leap: Leap) -> list[arb]:
        """Enclose the state at the leap's end. After Undecided, this shadow is of no more use."""
        start = leap.origin - leap.fit.lead
        most = _MAX_BEHIND * self.fitter.cost(leap.fit.radius)
        if not (leap.fit.lead and 0 <= start - self.t <= most):
            raise Undecided("the leap is out of the shadow's reach")
        while self.t < start:
            count = min(_BLOCK, start - self.t)
            self._advance(count, *self._block(count))
        self._advance(leap.end - start, *self._across(leap))
        return self.error.balls()

    def _advance(self, rounds: int, slopes: arb_mat, image: list[arb]) -> None:
        if not all(map(arb.is_finite, [*slopes.entries(), *image])):
            raise Undecided("a slope is not finite")
        self.error.advance(slopes, image)
        self.t += rounds

    def _block(self, rounds: int) -> tuple[arb_mat, list[arb]]:
        """Enclose the next plain rounds' Jacobian on the error's box, and the centre's image."""
        step, sloped = map(self.fitter.balls.compile, (self._step, self._sloped))
        image, state, size = self.error.centre, self.error.balls(), len(self.error.centre)
        product = arb_mat(size, size, 1)
        for _ in range(rounds):
            state, _, _, slopes = sloped(state)
            image, product = step(image)[0], arb_mat(size, size, slopes) * product
        return product, image

    def _across(self, leap: Leap) -> tuple[arb_mat, list[arb]]:
        """Do the same for a leap and the rounds that lead up to it.

        With P the centre's curve, and Pⱼ that of the centre moved by hⱼ along axis j, the true
        state is near S = P + Σ (eⱼ/hⱼ)(Pⱼ − P), which is linear in the error e.
        """
        fitter, fit, length = self.fitter, leap.fit, leap.end - leap.origin
        centre, box = self.error.centre, self.error.box
        moves = [(side.rad() + fitter.tolerance).abs_upper() for side in box]
        curve = fitter.curve(centre, fit.regime, fit.radius)
        moved = [
            fitter.curve([*centre[:j], centre[j] + h, *centre[j + 1 :]], fit.regime, fit.radius)
            for j, h in enumerate(moves)
        ]

        def secants(t: int) -> arb_mat:
            here = column(curve.over(t, t))
            rises = [(column(c.over(t, t)) - here) / h for c, h in zip(moved, moves, strict=True)]
            return arb_mat([rise.entries() for rise in rises]).transpose()

        reach = sum((curve.distance(other, fit.radius + 1) for other in moved), arb(0))
        lead_slopes, lead_image = self._block(fit.lead)
        missed = column(lead_image) - column(curve.origin)
        missed += (lead_slopes - secants(0)) * column(box)
        span = [value + around_zero(reach) for value in curve.over(0, length)]
        family = replace(fit, length=length, defect=self._defect(leap, curve, reach))
        errors = bound_within(
            family, span, leap.enclose(leap.origin, leap.end), missed.entries(), fitter.balls
        )
        ends = zip(curve.over(length, length), errors, strict=True)
        return secants(length), [value + error for value, error in ends]

    def _defect(self, leap: Leap, curve: Curve, reach: arb) -> list[arb]:
        """Bound the defect of S: those of its curves, and by Cauchy's estimate the map's bend."""
        fit, ratio, margin = leap.fit, reach / _MARGIN, square_around(arb(0), _MARGIN)
        boxes = [box + margin for box in curve.on_disc(fit.radius + 1)]
        bounds = self.fitter.defect_bounds(boxes, fit.regime)
        if bounds is None or not 2 * ratio < 1:
            raise Undecided("the map may be singular near the curve")
        each = (arb(leap.end - leap.origin + curve.degree) / fit.radius) ** curve.degree
        return [bound * ((1 + 2 * len(bounds)) * each + 4 * ratio * ratio) for bound in bounds]
