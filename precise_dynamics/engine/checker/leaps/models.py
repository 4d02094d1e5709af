"""Taylor models: numbers that vary along a leap, as τ runs from −1 to 1.

A model is a polynomial whose coefficients are balls. It means: for each τ, the number is the value
at τ of some *selection*, a polynomial with one point of each ball. So a remainder is a radius on
the constant coefficient. Products keep `ctx.cap` coefficients, which affects only their width.
"""

from flint import arb, arb_poly, arb_series, ctx

from precise_dynamics.base.errors import Undecided
from precise_dynamics.base.immutable import cached_property
from precise_dynamics.engine.checker.balls import require_finite
from precise_dynamics.engine.guesses import curves_series

UNIT = arb(0, 1)
_HALVINGS = 6


def size(polynomial: arb_poly) -> arb:
    """Bound |p(τ)| by Σ|pᵢ|."""
    return polynomial(UNIT).abs_upper()


def ahead(polynomial: arb_poly, rounds: int) -> arb_poly:
    """Return p(τ + h), where h is one of so many rounds."""
    return polynomial(arb_poly([arb(2) / rounds, 1]))


class Model:
    def __init__(self, polynomial: arb_poly) -> None:
        self.polynomial = polynomial

    @property
    def is_constant(self) -> bool:
        return self.polynomial.degree() < 1

    def widened(self, radius: arb) -> "Model":
        return Model(self.polynomial + arb(0, radius.abs_upper()))

    def shortened(self) -> "Model":
        """Since |τ| ≤ 1, the terms that are cut off add at most their size."""
        whole, terms = self.polynomial, ctx.cap
        if whole.length() <= terms:
            return Model(whole)
        return Model(whole.truncate(terms)).widened(size(whole.right_shift(terms)))

    def ends(self) -> tuple[arb, arb]:
        """Return exact numbers below and above every value. One ball could not hold [1, 10¹⁰]."""
        polynomial = self.polynomial
        balls = _cover(polynomial, polynomial.derivative(), arb(0), arb(1), _HALVINGS)
        require_finite(balls)
        return min(map(arb.lower, balls)), max(map(arb.upper, balls))

    def sign(self) -> int:
        """Return 1 or −1 if every value has that sign, and else 0."""
        low = high = self.polynomial(UNIT)
        if 0 in low:
            low, high = self.ends()
        return 1 if low > 0 else -1 if high < 0 else 0

    def __neg__(self) -> "Model":
        return Model(-self.polynomial)

    def __add__(self, other: "Model") -> "Model":
        return Model(self.polynomial + other.polynomial)

    def __sub__(self, other: "Model") -> "Model":
        return self + -other

    def __mul__(self, other: "Model") -> "Model":
        if self.is_constant or other.is_constant:
            return Model(self.polynomial * other.polynomial)
        return Model(self.shortened().polynomial * other.shortened().polynomial).shortened()

    def __truediv__(self, other: "Model | int") -> "Model":
        """For any q, |a/b − q| ≤ |a − qb| / min|b|. If the series is of no use, q is 0."""
        divisor = constant(arb(other)) if isinstance(other, int) else other.shortened()
        low, high = divisor.ends()
        if not (nearest := low.max(-high)) > 0:
            raise Undecided("a divisor may be zero")
        if divisor.is_constant:
            return self * constant(1 / divisor.polynomial[0])
        a, b = self.shortened().polynomial, divisor.polynomial
        q = curves_series.expansion(arb_series.__truediv__, a, b)
        missed = size(a - q * b)
        if not missed < size(a):
            q, missed = arb_poly([]), size(a)
        return Model(q).widened(missed / nearest)


def constant(ball: arb) -> Model:
    return Model(arb_poly([ball]))


def _cover(p: arb_poly, slope: arb_poly, middle: arb, half: arb, halvings: int) -> list[arb]:
    """Return balls whose hull holds p on middle ± half. A monotone p is extreme at the ends."""
    slopes = slope(middle + half * UNIT)
    if slopes >= 0 or slopes <= 0:
        return [p(middle - half), p(middle + half)]
    if not halvings:
        return [p(middle) + slopes * half * UNIT]
    parts = (middle - half / 2, middle + half / 2)
    return [ball for part in parts for ball in _cover(p, slope, part, half / 2, halvings - 1)]


def exponential(power: Model) -> Model:
    """With r = p − p(0) and any q, the derivative of q·e^−r is (q′ − r′q)·e^−r. Therefore

    |q − e^r| ≤ (|q(0) − 1| + max|q′ − r′q|)·e^Σ|rᵢ|.
    """
    p = power.shortened().polynomial
    r = p.right_shift(1).left_shift(1)
    if r.degree() < 0 or not 3 * size(r) < ctx.cap:
        low, high = power.ends()
        return constant(low.exp().union(high.exp()))
    q = curves_series.expansion(arb_series.exp, r)
    missed = abs(q[0] - 1) + size(q.derivative() - r.derivative() * q)
    return Model(q).widened(missed * size(r).exp()) * constant(p[0].exp())


class Scaled(Model):
    """The number e^power·factor. No polynomial follows e^(10¹²τ), but a quotient may cancel it."""

    is_constant = False

    def __init__(self, power: Model, factor: Model) -> None:
        self.power, self.factor = Model(power.polynomial), Model(factor.polynomial)

    @cached_property
    def polynomial(self) -> arb_poly:  # type: ignore[override]
        return (exponential(self.power) * self.factor).polynomial

    def sign(self) -> int:
        return self.factor.sign()

    def __neg__(self) -> Model:
        return Scaled(self.power, -self.factor)

    def __add__(self, other: Model) -> Model:
        """Either power may be factored out. The greater one leaves the tamer factor."""
        if not isinstance(other, Scaled) and other.polynomial.degree() < 0:
            return self
        small, large = sorted((self, scaled(other)), key=lambda x: x.power.polynomial[0].mid())
        factor = large.factor + Model(Scaled(small.power - large.power, small.factor).polynomial)
        return Scaled(large.power, factor) if large.power.polynomial.length() else factor

    def __mul__(self, other: Model) -> Model:
        other = scaled(other)
        return Scaled(self.power + other.power, self.factor * other.factor)

    def __truediv__(self, other: Model | int) -> Model:
        other = scaled(constant(arb(other)) if isinstance(other, int) else other)
        return Scaled(self.power - other.power, self.factor / other.factor)

    def __rtruediv__(self, other: Model) -> Model:
        return scaled(other) / self

    __radd__, __rmul__ = __add__, __mul__


def scaled(value: Model) -> Scaled:
    return value if isinstance(value, Scaled) else Scaled(Model(arb_poly([])), value)
