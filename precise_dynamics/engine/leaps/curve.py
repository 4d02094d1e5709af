"""The polynomial through the last few points of an orbit."""

import math
from collections.abc import Sequence
from functools import lru_cache

from flint import acb, arb, arb_mat, arb_poly, fmpz_mat, fmpz_poly

from precise_dynamics.arithmetics.complex_balls import square_around
from precise_dynamics.numbers.balls import working_precision


class Curve:
    """Encloses the polynomials P with P(−j) = orbit[−1 − j], one for each number of the state."""

    def __init__(self, orbit: Sequence[Sequence[arb]], orbit_bits: int, bits: int) -> None:
        self.degree = degree = len(orbit) - 1
        # The differences cancel, so they alone need all of the orbit's bits.
        with working_precision(orbit_bits):
            differences = _differencing(degree) * arb_mat(orbit[::-1])
        with working_precision(bits):
            coefficients = (_to_powers(degree, bits) * (differences * 1)).transpose().tolist()
            self.origin: list[arb] = [row[0] for row in coefficients]
            self._polynomials = [arb_poly(row) for row in coefficients]
            self._slopes = [polynomial.derivative() for polynomial in self._polynomials]
            self._spreads = [arb_poly([0, *map(arb.abs_upper, row[1:])]) for row in coefficients]

    def over(self, first: int, last: int) -> list[arb]:
        """Enclose P on the real interval [first, last], by the mean value theorem."""
        middle = arb(first + last) / 2
        values = [polynomial(middle) for polynomial in self._polynomials]
        if first == last:
            return values
        reach = arb(0, arb(last - first) / 2)
        span = middle + reach
        return [v + slope(span) * reach for v, slope in zip(values, self._slopes, strict=True)]

    def distance(self, other: "Curve", radius: int) -> arb:
        """Bound every |P(t) − Q(t)| on the complex disc |t| ≤ radius."""
        pairs = zip(self._polynomials, other._polynomials, strict=True)
        sizes = [arb_poly(list(map(arb.abs_upper, (p - q).coeffs()))) for p, q in pairs]
        return max(size(arb(radius)).abs_upper() for size in sizes)

    def on_disc(self, radius: int) -> list[acb]:
        """Enclose P on the complex disc |t| ≤ radius."""
        pairs = zip(self.origin, self._spreads, strict=True)
        return [square_around(centre, spread(arb(radius))) for centre, spread in pairs]


@lru_cache(maxsize=8)
def _differencing(degree: int) -> arb_mat:
    """Row j takes the j-th backward difference of values listed latest first."""
    span = range(degree + 1)
    return arb_mat(fmpz_mat([[(-1) ** i * math.comb(j, i) for i in span] for j in span]))


@lru_cache(maxsize=8)
def _to_powers(degree: int, bits: int) -> arb_mat:
    """Column j holds the coefficients of t(t + 1)…(t + j − 1)/j!, Newton's backward basis."""
    rising, columns = fmpz_poly([1]), []
    for j in range(degree + 1):
        columns.append([arb(rising[i]) / math.factorial(j) for i in range(degree + 1)])
        rising *= fmpz_poly([j, 1])
    return arb_mat(columns).transpose()
