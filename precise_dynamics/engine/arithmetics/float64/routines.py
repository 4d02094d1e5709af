"""The loops that a kernel's source calls.

A vector is an offset into `memory` and a size. It is padded to whole groups of lanes.
"""

import math
from typing import Any

from numba.extending import register_jitable

from precise_dynamics.engine.arithmetics.float64 import lanes
from precise_dynamics.engine.arithmetics.float64.lanes import (
    add,
    filled,
    first,
    is_finite,
    load,
    multiply_add,
    store,
    sub,
    total,
    where,
)
from precise_dynamics.engine.arithmetics.float64.source import LANES
from precise_dynamics.engine.guesses import newton

OPTIONS = {"error_model": "numpy"}
"""Dividing by 0 gives infinity or NaN, and raises nothing."""


def product(memory: Any, panel: int, vector: int, size: int) -> Any:
    """Multiply `LANES` rows of a matrix, stored column by column, by a vector."""
    # Four sums, so that each need not wait for the last.
    a = b = c = d = filled(0.0)
    j = 0
    while j + 4 <= size:
        at = panel + j * LANES
        a = multiply_add(load(memory, at), memory[vector + j], a)
        b = multiply_add(load(memory, at + LANES), memory[vector + j + 1], b)
        c = multiply_add(load(memory, at + 2 * LANES), memory[vector + j + 2], c)
        d = multiply_add(load(memory, at + 3 * LANES), memory[vector + j + 3], d)
        j += 4
    while j < size:
        a = multiply_add(load(memory, panel + j * LANES), memory[vector + j], a)
        j += 1
    return add(add(b, c), add(d, a))


def sparse(memory: Any, product: int, rows: int, table: Any, factors: int, vector: int) -> None:
    """Multiply by a matrix in CSR form. `table` has its rows' bounds, and then its columns."""
    for row in range(rows):
        amount = 0.0
        for k in range(table[row], table[row + 1]):
            amount += memory[factors + k] * memory[vector + table[rows + 1 + k]]
        memory[product + row] = amount


def water_level(memory: Any, vector: int, size: int) -> float:
    """Return the τ with Σ max(vᵢ − τ, 0) = 1, for a highest entry of 0, by Michelot's method."""
    level = -1.0
    while True:
        amount = count = filled(0.0)
        for i in range(0, size, LANES):
            entries = first(size - i, load(memory, vector + i), -math.inf)
            heights = sub(entries, level)
            amount = add(amount, where(heights, entries, 0.0))
            count = add(count, where(heights, 1.0, 0.0))
        higher = (total(amount) - 1) / total(count)
        if not higher > level:
            return level
        level = higher


def copy(target: Any, at: int, memory: Any, vector: int, size: int) -> bool:
    """Copy a vector with its padding, and return whether it is finite."""
    finite = True
    for i in range(0, size, LANES):
        entries = load(memory, vector + i)
        store(target, at + i, entries)
        finite &= is_finite(first(size - i, entries, 0.0))
    return finite


_ROUTINES = (product, sparse, water_level, copy, newton.begin_search, newton.continue_search)
for _routine in (*_ROUTINES, newton.next_guess):
    register_jitable(forceinline=_routine in (product, copy), **OPTIONS)(_routine)

SCOPE = {
    **{name: value for name, value in vars(lanes).items() if not name.startswith("_")},
    **lanes.FUNCTIONS,
    **{routine.__name__: routine for routine in _ROUTINES},
    "inf": math.inf,
}
"""The names that a kernel's source may use."""
