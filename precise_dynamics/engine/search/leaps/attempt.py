"""One attempt at a leap: finds a length that the checker accepts and that costs few digits."""

import math
from dataclasses import dataclass

from flint import arb, arb_poly

from precise_dynamics.base.budget import check_deadline
from precise_dynamics.base.errors import Undecided
from precise_dynamics.engine.checker import Enclosure
from precise_dynamics.engine.checker.hints import Leap
from precise_dynamics.engine.checker.leaps.flight import Flight
from precise_dynamics.engine.checker.leaps.tube import MAX_LENGTH
from precise_dynamics.engine.guesses.curves import Curve, bits_of
from precise_dynamics.engine.guesses.curves_series import LEFT, UNIT
from precise_dynamics.engine.programs.program import Program
from precise_dynamics.engine.search.leaps.kinks import crossing_test
from precise_dynamics.engine.search.precision import Precision

TOO_QUICK = "the state changes too quickly for a polynomial to follow it"
UNSETTLED = "the state is still circling, or settling on its slow path"
KINKED = "the path meets a kink of the rule too often"
UNSTABLE = "an error would grow too fast along the path"

_MAX_TRIES, _MAX_REFUSALS = 16, 5
_FIRST_DEGREE, _SECOND_DEGREE = 4, 16
# The bits by which a curve, its first value, its defect and its error's growth may exceed the plan.
_SPARE_FIT, _SPARE_START, _SPARE_DEFECT, _SPARE_GROWTH = 6, 12, 16, 16
# A length is planned so that its curve needs this part of the degree.
_FILL = 0.92


@dataclass
class Plan:
    """What one leap teaches the next."""

    degree: int
    sides: Program
    least_degree: int = _FIRST_DEGREE
    ceiling: int = MAX_LENGTH
    """The checker has lately refused a leap that was not much longer than this."""


class Attempt:
    """Each failure shortens the length, down to `shortest`."""

    def __init__(
        self, precision: Precision, plan: Plan, here: Enclosure, shortest: int, longest: int
    ) -> None:
        self.precision, self.plan, self.here = precision, plan, here
        self.shortest, self.longest = shortest, min(longest, MAX_LENGTH)
        self.accuracy, self.leaper = precision.leap_accuracy, precision.checker.leaper
        self.state = here.balls[: precision.checker.system.dimension]
        self.reason = TOO_QUICK
        self.work = 0.0
        """About how many whole leaps it has cost."""
        self.dearness = 1.0
        """The same for the last length alone, had it been proved."""
        self.room = 0.0
        """The bits by which the last curve could have been longer."""
        self.ends_at_kink = self.was_refused = self._is_resting = False
        self._refusals = 0
        self._ceiling = max(min(self.longest, plan.ceiling), min(shortest, self.longest))

    def fly(self, length: int) -> Flight | None:
        for _ in range(_MAX_TRIES):
            check_deadline()
            length = min(max(length, self.shortest), self._ceiling)
            try:
                outcome = self._try(length)
            except Undecided:
                outcome = length // 8
            if isinstance(outcome, Flight):
                return outcome
            if outcome < length:
                if length <= self.shortest or not outcome or self._is_resting:
                    return None
                self._ceiling = max(outcome, self.shortest)
            length = outcome
        return None

    def _try(self, length: int) -> Flight | int:
        """Return a leap, or the next length to try, which is 0 if there is no hope."""
        degree, self.reason = self.plan.degree, TOO_QUICK
        self.work += 0.15
        curve = self.leaper.guesser.curve(self.state, length, degree, self.accuracy)
        self.work += curve.effort / (6 * degree)
        self.dearness = 0.55 + curve.effort / (6 * degree)
        self.room = curve.bits_per_term - curve.accuracy / (_FILL * degree - 2)
        if curve.missing_bits > _SPARE_FIT:
            return scaled(length, max(-16, min(self.room - 0.25, -1)))
        starts_on = self._starts_on(curve, self.accuracy - _SPARE_START)
        smooth = self._smooth_length(curve, length) if starts_on else 0
        # A shorter curve can follow a faint weight that this one had to leave out.
        tame = scaled(length, -curve.overreach_bits - 0.2)
        if curve.overreach_bits and tame > max(2 * smooth, self.shortest):
            return tame
        if not starts_on:
            # A run that has come to rest needs no spare digits for later leaps.
            self.reason = UNSETTLED
            if not self._starts_on(curve, self.precision.rest_bits):
                return 0
            if length < self.longest:
                is_first, self._is_resting = not self._is_resting, True
                return self.longest if is_first and self._ceiling == self.longest else 0
            smooth = self._smooth_length(curve, length)
        if smooth < length:
            # A kink that moves with each new curve is only the end of that curve's accuracy.
            is_again, self.reason, self.ends_at_kink = self.ends_at_kink, KINKED, True
            return max(min(smooth, 3 * length // 4) if is_again else smooth, 1)
        if self.room > 2 and 2 * length < self._ceiling:
            return scaled(length, min(self.room, 512))
        return self._prove(curve, length)

    def _prove(self, curve: Curve, length: int) -> Flight | int:
        plan, self.reason = self.plan, UNSTABLE
        self.work += 0.4
        least_degree = min(plan.least_degree, plan.degree)
        try:
            flight = self.here.launch(
                Leap(length, length, plan.degree, self.accuracy, least_degree)
            )
        except Undecided:
            # A refusal may have listed many ties, and a shorter leap has the same ones.
            flight, self.work, self._refusals = None, self.work + 4, self._refusals + 1
            if self._refusals == _MAX_REFUSALS:
                return 0
        excess = flight and self._excess_bits(curve, flight.tube.defect, length) - _SPARE_DEFECT
        if flight and excess and excess > 0 and not self._adds_little(flight, curve):
            # The step's own values may need more terms than the state does.
            self.reason, terms = TOO_QUICK, max(curve.terms, least_degree)
            if terms < plan.degree:
                plan.least_degree = 2 * terms
                return length
            self.was_refused = True
            return scaled(length, -min(4, 0.2 + 2 * excess / terms))
        if flight and self._keeps_digits(flight, curve):
            return flight
        if least_degree < min(plan.degree, _SECOND_DEGREE):
            plan.least_degree = _SECOND_DEGREE
            return length
        self.was_refused = True
        return max(1, min(length // 8, math.isqrt(length * max(self.here.t, self.shortest))))

    def _starts_on(self, curve: Curve, bits: int) -> bool:
        """Whether the quick motions, which the curve leaves out, have died down."""
        noise = 256 * max(ball.rad() for ball in self.state)
        return all(
            abs(p(LEFT) - ball.mid()) < noise + scale * arb((1, -bits))
            for p, ball, scale in zip(curve.polynomials, self.state, curve.scales, strict=True)
        )

    def _excess_bits(self, curve: Curve, defects: list[arb], length: int) -> float:
        """Return by how many bits these defects would spoil a leap of this length."""
        unit, rounding = arb((1, -self.accuracy)), arb((1, -self.precision.bits))
        parts = zip(defects, curve.polynomials, curve.scales, curve.is_slow, strict=True)
        return max(
            bits_of(defect / (scale * unit / (length if is_slow else 1) + rounding * _size(p)))
            for defect, p, scale, is_slow in parts
        )

    def _adds_little(self, flight: Flight, curve: Curve) -> bool:
        """A defect may be large for its own number, yet harmless beside the largest one."""
        allowed = max(curve.scales) * arb((1, _SPARE_START - self.accuracy))
        pairs = zip(flight.tube.error, self.state, strict=True)
        return all(error < 16 * ball.rad() + allowed for error, ball in pairs)

    def _smooth_length(self, curve: Curve, length: int) -> int:
        """Return for how many rounds the curve obeys the step, as up to a kink."""
        step = self.precision.checker.balls.compile(self.leaper.step)
        has_crossed = crossing_test(self.precision.checker, self.plan.sides, self.state)

        def excess(t: int, rounds: int) -> float:
            now, then = (arb(2 * time - length) / length for time in (t, t + 1))
            try:
                (images,) = step([p(now).mid() for p in curve.polynomials])
            except (Undecided, ValueError, ZeroDivisionError):
                return math.inf
            defects = [(g - p(then)).mid() for g, p in zip(images, curve.polynomials, strict=True)]
            return self._excess_bits(curve, defects, rounds)

        def obeys(t: int, spare: float) -> bool:
            if not excess(t, max(t, 1)) < spare:
                return False
            at = arb(2 * t - length) / length
            pairs = zip(curve.polynomials, self.state, strict=True)
            return not has_crossed([p(at) + arb(0, 256 * ball.rad()) for p, ball in pairs])

        # A weight that is still fading spoils a long leap more than a short one.
        if (at_start := excess(0, length)) > _SPARE_DEFECT - 2:
            return scaled(length, -min(at_start - _SPARE_FIT, 1000))
        low = 0
        for high in (length // 3, 2 * length // 3, length):
            if not obeys(high, _SPARE_DEFECT - 2):
                break
            low = high
        spare = max(_SPARE_FIT, at_start + 2)
        while high - low > 1:
            middle = math.isqrt(high * max(low, 1)) + 1 if high > 4 * low + 4 else (low + high) // 2
            low, high = (middle, high) if obeys(middle, spare) else (low, middle)
        # One round of margin keeps the tube clear of the kink.
        return low if low == length else low - 1

    def _keeps_digits(self, flight: Flight, curve: Curve) -> bool:
        """An error may truly grow like the square of the time, as a speed's does in a distance."""
        tube, worst = flight.tube, max(flight.tube.error)
        if not self._starts_on(curve, self.accuracy - _SPARE_START):
            widest = max(ball.rad() for ball in flight.numbers(tube.end))
            return bool(widest < arb((1, -self.precision.target - 4)))
        length = tube.end - tube.origin
        given = max(ball.rad() for ball in self.state) + arb((1, -self.accuracy))
        return bool(worst < given * (length**2 << _SPARE_GROWTH))


def _size(polynomial: arb_poly) -> arb:
    return 1 + polynomial(UNIT).abs_upper()


def scaled(count: int, bits: float) -> int:
    """Multiply a count, which may be beyond float64's range, by 2^bits."""
    numerator, denominator = (2.0**bits).as_integer_ratio()
    return int(count * numerator // denominator)
