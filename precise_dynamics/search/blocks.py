"""How long a block that tracks the error should be, judged by how the last one went."""

from typing import NamedTuple

from precise_dynamics.checker.ellipsoid import ErrorEllipsoid
from precise_dynamics.search.precision import Precision

SHORTEST_TRACKED = 4


class _Band(NamedTuple):
    """The next block is longer below `low` and shorter above `high`; `refused` redoes this one."""

    low: float
    high: float
    refused: float


_BLUR = _Band(2.0**-32, 2.0**-25, 2.0**-16)
BITS_LOST = _Band(24, 40, 56)


def is_sharp(error: ErrorEllipsoid | None) -> bool:
    """Whether the last Jacobian was narrow, as it is unless the box straddles a kink."""
    return error is None or error.blur < _BLUR.refused


def next_length(
    length: int, count: int, error: ErrorEllipsoid | None, precision: Precision
) -> tuple[int, bool]:
    """After `count` rounds of a planned `length`, return the next, and whether to keep these."""
    blur, lost = (error.blur, error.spill + precision.bits - precision.size) if error else (0, 0)
    if count > SHORTEST_TRACKED and not (is_sharp(error) and lost < BITS_LOST.refused):
        return max(count // 4, SHORTEST_TRACKED), False
    if blur > _BLUR.high or lost > BITS_LOST.high:
        return max(2 * count // 3, SHORTEST_TRACKED), True
    return (3 * length // 2 + 1 if blur < _BLUR.low and lost < BITS_LOST.low else length), True
