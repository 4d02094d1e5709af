"""Encloses the Jacobian of a block of rounds, in float64, from the slopes of each operation.

The Jacobian is a polynomial in the slopes. It is evaluated three times at once: at their
midpoints, at the midpoints' sizes, and at upper bounds of their sizes. The third less the
second bounds the effect of the slopes' widths, and the third bounds that of rounding.
"""

from collections.abc import Sequence
from fractions import Fraction
from typing import NamedTuple

import numpy as np
from flint import arb

from precise_dynamics.engine.dynamics import Dynamics
from precise_dynamics.engine.record import Floats
from precise_dynamics.numbers.balls import to_ball
from precise_dynamics.tracing.derivatives import linearize
from precise_dynamics.tracing.program import width
from precise_dynamics.tracing.values import Value, is_constant

ROUNDING = 2.0**-52
"""At least the relative error of one float64 operation or conversion, in any rounding mode."""
_UNDERFLOW = 2.0**-500
# Up to this dimension, NumPy's overhead outweighs multiplying whole Jacobians.
_SMALL = 24
_REDUCTIONS = ("sum", "least", "matvec")


class Jacobian(NamedTuple):
    middle: Floats
    radius: Floats


class Tangents:
    """Arrays here have the axes (evaluation, round, entry, direction)."""

    def __init__(self, dynamics: Dynamics) -> None:
        self.dynamics = dynamics
        self.steps = linearize(dynamics.driving, dynamics.next_driving)
        slopes = dict.fromkeys(slope for _, terms in self.steps for _, slope in terms)
        self.slopes = tuple(slope for slope in slopes if slope.op != "constant")
        """The values to enclose in every round."""
        self.constants = {s: _exact([[s.data]]) for s in slopes if s.op == "constant"}
        self.matrices = {v: _exact(v.data.rows) for v, _ in self.steps if v.op == "matvec"}
        # No path through a round is rounded more often than this.
        self.roundings = sum(
            2 + (width(arg for arg, _ in terms) if value.op in _REDUCTIONS else len(terms))
            for value, terms in self.steps
        )

    def of_block(self, slopes: Sequence[arb], rounds: int) -> Jacobian:
        dimension = self.dynamics.dimension
        table = _enclosed(slopes).reshape(3, rounds, width(self.slopes), 1)
        product = np.broadcast_to(np.eye(dimension), (3, 1, dimension, dimension))
        if dimension > _SMALL:
            for index in range(rounds):
                product = self._push(product, table[:, index : index + 1])
            product = _recentred(product, self.roundings * rounds)
        else:
            product = _recentred(self._push(product, table), self.roundings)
            while (count := product.shape[1]) > 1:
                pairs = _padded(product[:, 1::2] @ product[:, : count - 1 : 2])
                pairs = _recentred(pairs, dimension)
                product = np.concatenate([pairs, product[:, count - count % 2 :]], axis=1)
        middle, inner, size = product[:, 0]
        return Jacobian(middle, (size - inner) * (1 + 4 * ROUNDING))

    def _push(self, directions: Floats, table: Floats) -> Floats:
        """Carry directions through each round of the table, side by side."""
        factors = self.constants | _split(table, self.slopes)
        tangents = _split(directions, self.dynamics.driving)
        rounds, dimension = table.shape[1], self.dynamics.dimension
        zero = np.zeros(1)

        def whole(value: Value, tangent: Floats | None = None) -> Floats:
            tangent = tangents.get(value, zero) if tangent is None else tangent
            shape = (3, rounds, value.size or 1, dimension)
            return tangent if tangent.shape == shape else np.broadcast_to(tangent, shape)

        for value, terms in self.steps:
            if value.op == "element":
                tangents[value] = whole(value.args[0])[:, :, value.data, None]
            elif value.op == "stack":
                tangents[value] = np.concatenate([whole(arg) for arg in value.args], axis=2)
            elif value.op == "matvec":
                tangents[value] = _padded(self.matrices[value] @ whole(value.args[0]))
            else:
                first, *rest = (
                    tangents[arg]
                    if is_constant(slope, 1)
                    else _padded(factors[slope] * tangents[arg])
                    for arg, slope in terms
                )
                total = sum(rest, first)
                if value.op in _REDUCTIONS:
                    total = whole(value.args[0], total).sum(axis=2, keepdims=True)
                tangents[value] = total
        return np.concatenate([whole(value) for value in self.dynamics.next_driving], axis=2)


def _split(array: Floats, values: Sequence[Value]) -> dict[Value, Floats]:
    parts, start = {}, 0
    for value in values:
        parts[value] = array[:, :, start : (start := start + (value.size or 1))]
    return parts


def _recentred(product: Floats, roundings: int) -> Floats:
    """Make the three evaluations a midpoint, its size and a bound again, to keep what cancelled."""
    middle, inner, size = product
    radius = np.abs(size - inner) + (8 * ROUNDING * (roundings + 1)) * size
    return _ball(middle, radius)


def _ball(middle: Floats, radius: Floats) -> Floats:
    inner = np.abs(middle)
    return np.array([middle, inner, (inner + radius + _UNDERFLOW) * (1 + 8 * ROUNDING)])


def _padded(product: Floats) -> Floats:
    """Add to the upper bound more than underflow can have taken from any of the three."""
    product[2] += _UNDERFLOW
    return product


def _exact(rows: Sequence[Sequence[Fraction]]) -> Floats:
    return _enclosed([to_ball(v) for row in rows for v in row]).reshape(3, 1, len(rows), -1)


def _enclosed(balls: Sequence[arb]) -> Floats:
    middle = np.fromiter(map(float, balls), float, len(balls))
    radius = np.fromiter(map(float, map(arb.rad, balls)), float, len(balls))
    return _ball(middle, radius)
