"""Results as mpmath numbers that know how many of their digits are right."""

import math
import operator
from collections.abc import Callable
from decimal import Decimal
from fractions import Fraction
from functools import lru_cache
from typing import Any, NamedTuple

import mpmath
from flint import arb, fmpq
from mpmath import libmp

from precise_dynamics.base.errors import InputError, Undecided
from precise_dynamics.base.numbers.balls import digits_to_bits, to_ball, working_precision
from precise_dynamics.base.numbers.decimals import Binary, Known, Spec, laid_out, rounded
from precise_dynamics.base.numbers.exact import to_fraction

MAX_DIGITS = 1_000_000
# Beyond the bits that are shown, so that the rounding of an error bound costs no digit.
_GUARD_BITS = 32
# A ball shows as many digits as a lemma is likely to need, unless a format asks for more.
_BALL_DIGITS = 20
# A format such as .3f needs the whole part exactly. A longer one gets an error bound instead.
_MAX_WHOLE_BITS = 2**15


class TooWide(Undecided):
    """A finite ball has too few digits. Unlike a tie, this yields to enough precision."""


class Accuracy(NamedTuple):
    """What a run promises of a number: so many places after the point, or significant digits."""

    digits: int
    significant: bool = False
    is_nonnegative: bool = False


def _carrying_error(function: Callable[..., Any], on_balls: Any = None) -> Callable[..., Any]:
    """Return an operator that gives mpmath's value, with a bound on how far that is from the truth.

    An operand of unknown accuracy, such as a plain mpf, makes the result a plain mpf.
    """

    def operate(*operands: Any) -> Any:
        try:
            plain = [mpmath.mp.convert(operand, strings=False) for operand in operands]
        except TypeError:
            return NotImplemented
        value = function(*plain)
        if not (isinstance(value, mpmath.mpf) and all(map(mpmath.isfinite, [value, *plain]))):
            return value
        with working_precision(mpmath.mp.prec + _GUARD_BITS):
            balls = list(map(_enclosure, operands))
            if any(ball is None for ball in balls):
                return value
            error = ((on_balls or function)(*balls) - arb(value)).abs_upper()
            return Digits.of(value._mpf_, None, _radius(arb(0, error)))

    return operate


def _exactly(relation: Callable[[Any, Any], Any]) -> Callable[[Any, Any], Any]:
    """Extend mpmath's comparison to a Fraction and a Decimal, without rounding either."""

    def compare(number: Any, other: Any) -> Any:
        if type(other) not in (Fraction, Decimal):
            return relation(number, other)
        numerator, denominator = to_fraction(other).as_integer_ratio()
        return relation(mpmath.fmul(number, denominator, exact=True), numerator)

    return compare


def _enclosure(number: Any) -> arb | None:
    if isinstance(number, Digits):
        return number.enclosure()
    try:
        return None if hasattr(number, "_mpf_") else to_ball(to_fraction(number))
    except InputError:
        return None


def _power(base: arb, exponent: arb) -> arb:
    """Arb's power of a ball around zero is NaN."""
    if base.contains(0) and exponent > 0:
        return arb(0, (base.abs_upper() ** exponent).abs_upper())
    return base**exponent


class Digits(mpmath.mpf):  # type: ignore[misc]
    """An mpmath number that shows only digits that are right, and pickles with all its bits.

    >>> from precise_dynamics import OMWU, a_delta, simulate
    >>> gap = simulate(a_delta("1/100"), OMWU(), 100, digits=5).last.gap
    >>> print(gap, 100 * gap, f"{gap:.3f}", f"{gap:.12f}", sep=", ")
    0.01864, 1.864, 0.019, 0.01864 ± 1e-5
    """

    __slots__ = ("_accuracy", "_error")
    _accuracy: Accuracy | None
    """What was promised of it. A result of arithmetic has only an `_error`."""
    _error: Binary | None
    """A bound on its distance from the truth. It is None in a result of `to_digits`."""

    def __new__(cls, *arguments: Any, **options: Any) -> Any:
        """Libraries make numbers as `type(result)(0)`, and those have no accuracy."""
        return mpmath.mpf(*arguments, **options)

    @classmethod
    def of(cls, value: Binary, accuracy: Accuracy | None, error: Binary | None = None) -> "Digits":
        number: Digits = object.__new__(cls)
        number._mpf_, number._accuracy, number._error = value, accuracy, error
        return number

    def text(self, most: int) -> str:
        """Write at most so many significant digits, or a bound if the number is 0 to its digits."""
        accuracy = self._accuracy
        return self._known().text(
            min(most, accuracy.digits) if accuracy and accuracy.significant else most
        )

    def enclosure(self) -> arb:
        """Return a ball that holds the true value, if the run was proved."""
        if self._error:
            return arb(self, arb(mpmath.mp.make_mpf(self._error)))
        # `to_digits` is within 1/128 of the last place. An eighth keeps sums to as many places.
        return arb(self, _unit(int(self._known().places)) / 8)

    def __str__(self) -> str:
        return self.text(mpmath.mp.dps)

    __repr__ = __str__

    def __format__(self, text: str) -> str:
        spec = Spec.parsed(text)
        return spec.padded(str(self) if spec.digits is None else self._known().formatted(spec))

    __add__ = __radd__ = _carrying_error(operator.add)
    __mul__ = __rmul__ = _carrying_error(operator.mul)
    __sub__, __rsub__ = _carrying_error(operator.sub), _carrying_error(lambda a, b: b - a)
    __truediv__ = _carrying_error(operator.truediv)
    __rtruediv__ = _carrying_error(lambda a, b: b / a)
    __pow__ = _carrying_error(operator.pow, _power)
    _as_exponent = _carrying_error(lambda a, b: b**a, lambda a, b: _power(b, a))
    __neg__, __pos__ = _carrying_error(operator.neg), _carrying_error(operator.pos)
    __abs__ = _carrying_error(operator.abs)
    __lt__, __le__ = _exactly(mpmath.mpf.__lt__), _exactly(mpmath.mpf.__le__)
    __gt__, __ge__ = _exactly(mpmath.mpf.__gt__), _exactly(mpmath.mpf.__ge__)
    __eq__, __hash__ = _exactly(mpmath.mpf.__eq__), mpmath.mpf.__hash__

    def __rpow__(self, base: Any) -> Any:
        # In Python 3.11, a Fraction has been rounded to a float by now, so its error is unknown.
        return self._as_exponent(mpmath.mpf(base) if isinstance(base, float) else base)

    def __reduce__(self) -> tuple[Any, ...]:
        return self.of, (self._mpf_, self._accuracy, self._error)

    def __deepcopy__(self, memo: object) -> "Digits":
        return self

    def _known(self) -> Known:
        if self._accuracy is None:
            assert self._error
            return Known(self._mpf_, _places_within(self._error))
        places, significant, is_nonnegative = self._accuracy
        if significant:
            # Only probabilities have significant digits, so one that rounds to 1 has no fewer.
            places = max(places, rounded(self._mpf_, places, significant=True)[1])
        return Known(self._mpf_, places, is_nonnegative)


@lru_cache(maxsize=8)
def target_bits(digits: int) -> int:
    """Return bits enough that rounding a ball's midpoint to the digits stays within one unit."""
    return digits_to_bits(digits) + 8


def to_digits(number: Any, accuracy: Accuracy) -> Any:
    """Round to within 2^(1 − target_bits) of the number, relatively or absolutely.

    A ball too wide for that is Undecided. A float stays a float. The caller's mpmath
    precision plays no part.
    """
    digits, significant, _ = accuracy
    bits = target_bits(digits)
    if isinstance(number, arb):
        if not (number.is_finite() and is_narrow(number, bits, significant)):
            if number == arb.pos_inf():
                return Digits.of(libmp.finf, accuracy)
            doubt = TooWide if number.is_finite() else Undecided
            raise doubt("a result is not yet known to the digits asked for")
        whole, shift = number.mid().man_exp()
        mantissa, exponent = int(whole), int(shift)
    elif isinstance(number, float):
        return float(number)
    elif isinstance(number, fmpq):
        with working_precision(bits + number.height_bits() + 2):
            return to_digits(arb(number), accuracy)
    else:
        negative, mantissa, exponent, _ = number._mpf_
        mantissa = -mantissa if negative else mantissa
    kept = bits + 2 + (0 if significant else exponent + mantissa.bit_length())
    value = libmp.from_man_exp(mantissa, exponent, kept, "n") if kept > 2 else libmp.fzero
    return Digits.of(value, accuracy)


def to_text(number: Any) -> str:
    """Write a float, or a result of `to_digits` with all its digits, as JSON and CSV have it."""
    if isinstance(number, float):
        return repr(number)
    value, (digits, significant, _) = number._mpf_, number._accuracy
    units, places = rounded(value, digits, significant)
    return laid_out(value, units, places)


def from_text(text: str, zero: Accuracy) -> Digits:
    """Read what `to_text` wrote. Its last digit shows its accuracy, unless it is just 0."""
    if text == "inf":
        return Digits.of(libmp.finf, zero)
    digits, _, power = text.partition("e")
    places = len(digits.partition(".")[2]) - int(to_fraction(power or 0))
    places = zero.digits if text == "0" else places
    # A decimal digit needs under four bits. Arb parses the text, since it takes any exponent.
    with working_precision(4 * len(text) + 53):
        value, unit = _midpoint(arb(text)), _radius(arb(0, _unit(places)))
    return Digits.of(value, zero._replace(digits=places), unit)


def format_ball(enclose: Callable[[], arb], text: str = "", plain: str | None = None) -> str:
    """Format the number that `enclose` encloses at the working precision, as `Digits` are.

    Where the specification asks for no digits, write `plain`, or else up to 20 digits.
    """
    spec = Spec.parsed(text)
    if spec.digits is None and plain is not None:
        return spec.padded(plain)
    bits = digits_to_bits(spec.digits or _BALL_DIGITS) + _GUARD_BITS
    if spec.is_fixed:
        with working_precision(bits):
            bits += min(max(sum(_midpoint(enclose())[2:]), 0), _MAX_WHOLE_BITS)
    with working_precision(bits):
        ball = enclose()
    known = Known(_midpoint(ball), _places_within(_radius(ball)))
    return spec.padded(known.text(_BALL_DIGITS) if spec.digits is None else known.formatted(spec))


def is_narrow(ball: arb, bits: int, significant: bool) -> bool:
    """Whether the radius is at most 2^−bits, or that part of the ball's least size."""
    if significant:
        # Arb's count n means radius < 2^−n·|midpoint|, and one more bit covers the lower end.
        return ball.rel_accuracy_bits() > bits or ball.is_exact()
    return bool(ball.rad() <= _power_of_two(-bits))


def _places_within(error: Binary) -> int | float:
    """Rounding costs half a unit of the last place, so the error may cost the other half."""
    if not error[1]:
        return math.inf if error == libmp.fzero else -math.inf
    return rounded(libmp.mpf_shift(error, 1), 1, significant=True)[1] - 1


def _unit(places: int) -> arb:
    with working_precision(places.bit_length() + _GUARD_BITS):
        return arb(10) ** -places


def _midpoint(ball: arb) -> Binary:
    value: Binary = ball.mid()._mpf_
    return value


def _radius(ball: arb) -> Binary:
    return _midpoint(ball.rad()) if ball.is_finite() else libmp.finf


@lru_cache(maxsize=8)
def _power_of_two(exponent: int) -> arb:
    return arb((1, exponent))
