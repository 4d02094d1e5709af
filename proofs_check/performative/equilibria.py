"""Solutions of x = proj(x − F(x)): exact for an affine F, numerical otherwise."""

import numpy as np
import sympy

from precise_dynamics.base.numbers.floats import Floats
from precise_dynamics.performative import Ball, Simplex
from precise_dynamics.performative.formulas import BatchFormula
from precise_dynamics.performative.sets import JointSet
from proofs_check.performative.symbolic import Matrix

# Both methods end far sooner on a monotone field, and may never end on another.
_MAX_PIVOTS, _MAX_ITERATIONS = 2000, 20_000
# A relative move this small is rounding.
_AT_REST = 1e-13


def solve_exactly(slope: Matrix, offset: Matrix, actions: JointSet) -> Matrix | None:
    """Return a rational solution for F(x) = slope·x + offset, or None if none was found.

    Murty's rule holds or frees the first coordinate that is wrong. It ends for a strongly monotone
    F, and only at a point that meets every optimality condition. A ball must hold it inside.
    """
    size = actions.size
    lower, upper = ([sympy.Rational(bound) for bound in corner] for corner in actions.bounds())
    pieces = list(zip(actions.sets, actions.blocks, strict=True))
    sums = [block for piece, block in pieces if isinstance(piece, Simplex)]
    balls = [block for piece, block in pieces if isinstance(piece, Ball)]
    totals = sympy.Matrix(len(sums), size, lambda row, k: int(_within(k, sums[row])))
    capped = [not any(_within(k, block) for block in sums) for k in range(size)]
    free_system = slope.row_join(totals.T).col_join(totals.row_join(sympy.zeros(len(sums))))
    free_right = (-offset).col_join(sympy.ones(len(sums), 1))
    held = {k: lower[k] for k in range(size) if capped[k] and lower[k] == upper[k]}
    for _ in range(_MAX_PIVOTS):
        system, right = free_system.copy(), free_right.copy()
        for k, bound in held.items():
            system[k, :], right[k] = sympy.eye(system.rows)[k, :], bound
        exact = system.to_DM().to_field()
        if not exact.det():
            return None
        solution = exact.inv().to_Matrix() * right
        x, push = solution[:size, :], free_system * solution - free_right
        for k in range(size):
            if k in held and (upper[k] + lower[k] - 2 * held[k]) * push[k] < 0:
                del held[k]
                break
            if k not in held and (x[k] < lower[k] or (capped[k] and x[k] > upper[k])):
                held[k] = lower[k] if x[k] < lower[k] else upper[k]
                break
        else:
            # A solution on the boxes around the balls solves the problem if the balls contain it.
            offsets = [x[k] - (lower[k] + upper[k]) / 2 for k in range(size)]
            inside = all(
                4 * sum(gap**2 for gap in offsets[b]) <= (upper[b.start] - lower[b.start]) ** 2
                for b in balls
            )
            return x if inside else None
    return None


def solve_numerically(field: BatchFormula, actions: JointSet, lipschitz: float) -> Floats | None:
    """Return the limit of the extragradient method from the centre, or None if it has none."""
    x, scales = actions.moments()
    step = 1 / (2 * lipschitz) if lipschitz else float(scales.max())
    for _ in range(_MAX_ITERATIONS):
        ahead = actions.project(x - step * field(x))
        if (np.abs(ahead - x) <= _AT_REST * (scales + np.abs(x))).all():
            return ahead[:, 0]
        x = actions.project(x - step * field(ahead))
    return None


def _within(k: int, block: slice) -> bool:
    return bool(block.start <= k < block.stop)
