"""Arb's real balls: every result encloses the true value at every point of the operands."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from fractions import Fraction

from flint import arb, arb_mat, ctx

from precise_dynamics.base.errors import Undecided
from precise_dynamics.base.numbers.balls import is_at_least, to_ball, working_precision
from precise_dynamics.engine.guesses.roots import Newton
from precise_dynamics.engine.programs.arithmetic import Arithmetic, cleared
from precise_dynamics.engine.programs.operations import ELEMENTARY
from precise_dynamics.engine.programs.primitives import Equation
from precise_dynamics.engine.programs.values import LinearMap


def require_finite(balls: Sequence[arb]) -> None:
    if not all(map(arb.is_finite, balls)):
        raise Undecided("the rule may be undefined, as 1/0 and log(0) are")


class RealBalls(Arithmetic):
    maximum = staticmethod(arb.max)
    minimum = staticmethod(arb.min)
    point = staticmethod(arb.mid)
    infinity = staticmethod(arb.pos_inf)
    from_float = arb

    def __init__(self, bits: int) -> None:
        super().__init__(bits)
        for name in (*ELEMENTARY, "root", "pi"):
            setattr(self, name, getattr(arb, name))

    def number(self, exact: Fraction) -> arb:
        return to_ball(exact)

    def power_of_two(self, exponent: int) -> arb:
        return arb((1, exponent))

    def precision(self, bits: int) -> AbstractContextManager[object]:
        return working_precision(bits)

    def multiplier(self, matrix: LinearMap) -> Callable[[Sequence[arb]], Sequence[arb]]:
        rows, denominator = cleared(matrix, self.bits)
        factors = arb_mat([[v if isinstance(v, int) else to_ball(v) for v in row] for row in rows])
        divisor = arb(denominator)
        return lambda vector: (factors * arb_mat(len(vector), 1, vector) / divisor).entries()

    def solver(self, equation: Equation) -> "_EnclosedRoot":
        return _EnclosedRoot(self, equation)

    def is_positive(self, value: arb) -> bool:
        if value > self.zero:
            return True
        require_finite([value])
        return not is_at_least(self.zero, value)

    def where_midpoint(self, test: arb, if_positive: arb, otherwise: arb) -> arb:
        return if_positive if test.mid() > self.zero else otherwise

    def either(self, test: arb, if_positive: arb, otherwise: arb) -> arb:
        """A test that is exactly 0 on the whole ball crosses no kink, so one side serves."""
        if test > self.zero:
            return if_positive
        is_other = test < self.zero or test.is_zero()
        return otherwise if is_other else if_positive.union(otherwise)

    def ramp(self, value: arb, power: arb) -> arb:
        """It never decreases, so around 0 it lies between 0 and its value at the upper end."""
        if value > self.zero or not value.is_finite():
            return (value.log() * power).exp()
        top = value.upper()
        return arb(0).union((top.log() * power).exp()) if top > self.zero else arb(0)

    def leaders(self, vector: Sequence[arb]) -> list[arb]:
        """Enclose the slopes of `least`."""
        lowest = self.least(vector)
        beaten = [entry > lowest for entry in vector]
        share = self.one if beaten.count(False) == 1 else arb(0.5, 0.5)
        return [self.zero if is_beaten else share for is_beaten in beaten]

    def heights(self, vector: Sequence[arb]) -> list[arb]:
        """Solve at the midpoints, then add the radii: subtracting would count them twice."""
        centres, radii = list(map(arb.mid, vector)), list(map(arb.rad, vector))
        if not all(map(arb.is_finite, vector)):
            return [arb.nan()] * len(vector)
        # Any set of entries gives a level at or below the true one, and the true one is
        # higher by at most the amount by which entries lie on the wrong side.
        level, above, below = self._flood(centres)
        wrong = [level - entry for entry in above if not entry > level]
        wrong += [entry - level for entry in below if not entry < level]
        if wrong:
            level += self.zero.union(self.sum([side.max(self.zero) for side in wrong]))
        heights, widest = [centre - level for centre in centres], max(radii)
        reaches = [arb(0, radius + widest) for radius in radii]
        rough = [height + reach for height, reach in zip(heights, reaches, strict=True)]
        # The level moves by the mean move of the entries above it, so at least 1/k of the
        # move of such an entry cancels, where k entries may be above.
        most_above = sum(not height < self.zero for height in rough)
        kept = arb(most_above - 1) / most_above
        return [
            height + reach * kept if wide > self.zero else wide
            for height, reach, wide in zip(heights, reaches, rough, strict=True)
        ]


class _EnclosedRoot(Newton):
    """Encloses the root for every target and parameter in the balls given."""

    def __call__(self, target: arb, at_low: arb, at_high: arb, parameters: list[arb]) -> arb:
        if target <= at_low or target >= at_high:
            return arb(self.low if target <= at_low else self.high)
        if not all(ball.is_finite() for ball in (target, *parameters)):
            return arb.nan()
        bits = ctx.prec
        # Approximate at the midpoints: a wide ball's own midpoint drifts.
        aim, centres = target.mid(), [parameter.mid() for parameter in parameters]
        if not at_low < aim < at_high:
            return self._between_signs(self.guess, target, parameters, edge=aim < at_high)
        # The interval Newton step doubles the accuracy, so half of it is enough here.
        guess = self.approximate(aim, centres, bits // 2 + 24)
        root, is_sharp = self._newton_step(guess, target, parameters)
        if not is_sharp:
            guess = self.refine(guess, aim, centres, bits)
            root, _ = self._newton_step(guess, target, parameters)
        return root if root is not None else self._between_signs(guess, target, parameters)

    def _newton_step(
        self, guess: arb, target: arb, parameters: list[arb]
    ) -> tuple[arb | None, bool]:
        """Return the enclosure, if the step proves one, and whether a better guess is futile."""
        ((value, slope),) = self.function([guess, *parameters])
        excess = value - target
        floor = (1 + abs(guess)) * arb((1, 8 - ctx.prec))
        around = guess + arb(0, (2 * excess / slope).abs_upper() + floor)
        if not self.low < around < self.high:
            return None, False
        with working_precision(ctx.prec // 2 + 32):
            slopes = self.function([around, *parameters])[0][1]
        root = guess - excess / slopes
        if not (slopes > 0 and root.is_finite() and around.contains(root)):
            return None, False
        return root, bool(root.rad() < 8 * excess.rad() / slope.mid() + floor)

    def _between_signs(
        self, guess: arb, target: arb, parameters: list[arb], edge: bool | None = None
    ) -> arb:
        """Walk outwards until the function is surely below the target, and surely above it."""
        if edge is not None:
            guess = self.low if edge else self.high
        first = (1 + abs(guess)) * arb((1, 8 - ctx.prec))
        ends = []
        for side, limit in ((-1, self.low), (1, self.high)):

            def end_at(doublings: int, side: int = side, limit: arb = limit) -> arb | None:
                end: arb = (guess + side * first * arb((1, doublings))).mid()
                if not self.low < end < self.high:
                    return limit
                is_past = side * (self.function([end, *parameters])[0][0] - target) > 0
                return end if is_past else None

            # Bisect on the exponent of the distance; only an end that passed the test is kept.
            near, far = -1, ctx.prec + 64
            found = end_at(far)
            while far - near > 1:
                middle = (near + far) // 2
                if (end := end_at(middle)) is None:
                    near = middle
                else:
                    far, found = middle, end
            ends.append(limit if found is None else found)
        return ends[0].union(ends[1])
