"""How long a block that tracks the error should be, judged by how the last one went."""

from typing import NamedTuple

from precise_dynamics.engine.checker.ellipsoid import ErrorEllipsoid
from precise_dynamics.engine.checker.parallelepiped import Parallelepiped
from precise_dynamics.engine.guesses.curves import bits_of
from precise_dynamics.engine.search.precision import Precision

SHORTEST_TRACKED, _SHORTEST_SHEARED = 4, 16
MOST_SHEARED = 32
"""Past this many numbers in the state, a parallelepiped costs more than the bits that it saves."""
Error = ErrorEllipsoid | Parallelepiped | None


class _Band(NamedTuple):
    """The next block is longer below `low` and shorter above `high`; `refused` redoes this one."""

    low: float
    high: float
    refused: float


_BLUR = _Band(2.0**-32, 2.0**-25, 2.0**-16)
BITS_LOST = _Band(24, 40, 56)
_SHEARED_BLUR_BITS = _Band(-36, -20, -8)


def is_sharp(error: Error) -> bool:
    """Whether the last Jacobian was narrow, as it is unless the box straddles a kink."""
    return not isinstance(error, ErrorEllipsoid) or error.blur < _BLUR.refused


def next_length(length: int, count: int, error: Error, precision: Precision) -> tuple[int, bool]:
    """After `count` rounds of a planned `length`, return the next, and whether to keep these."""
    if isinstance(error, Parallelepiped):
        return _next_sheared(length, count, error, precision)
    blur, lost = (error.blur, error.spill + precision.bits - precision.size) if error else (0, 0)
    if count > SHORTEST_TRACKED and not (is_sharp(error) and lost < BITS_LOST.refused):
        return max(count // 4, SHORTEST_TRACKED), False
    if blur > _BLUR.high or lost > BITS_LOST.high:
        return max(2 * count // 3, SHORTEST_TRACKED), True
    return (3 * length // 2 + 1 if blur < _BLUR.low and lost < BITS_LOST.low else length), True


def _next_sheared(
    length: int, count: int, error: Parallelepiped, precision: Precision
) -> tuple[int, bool]:
    """A slow stretch multiplies the blur by its rounds, and that must stay below the error."""
    widest, band = max(ball.rad() for ball in error.balls()), _SHEARED_BLUR_BITS
    blur = bits_of(error.blur) - bits_of(widest) + precision.size
    if blur > band.refused and count > _SHORTEST_SHEARED:
        return max(count // 4, _SHORTEST_SHEARED), False
    factor = 2 if blur < band.low else 0.7 if blur > band.high else 1
    return max(int(factor * length), _SHORTEST_SHEARED), True
