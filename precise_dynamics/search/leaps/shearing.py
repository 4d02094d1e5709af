"""How many rounds to play at a time while the error is kept in a parallelepiped."""

from precise_dynamics.checker.parallelepiped import Parallelepiped
from precise_dynamics.guesses.curves import bits_of
from precise_dynamics.search.precision import Precision

MOST_SHEARED = 32
"""Past this many numbers in the state, a parallelepiped costs more than the bits that it saves."""
_SHORTEST = 16
# In bits of blur: the next block is longer below the first, and shorter above the second.
_LOW, _HIGH, _REFUSED = -36, -20, -8


def next_sheared_length(
    length: int, played: int, error: Parallelepiped, precision: Precision
) -> tuple[int, bool]:
    """Return the next block's length, and whether to keep this block.

    A slow stretch multiplies the blur by its rounds, and the product must stay below the error.
    """
    widest = max(ball.rad() for ball in error.balls())
    blur = bits_of(error.blur) - bits_of(widest) + precision.size
    if blur > _REFUSED and played > _SHORTEST:
        return max(played // 4, _SHORTEST), False
    factor = 2 if blur < _LOW else 0.7 if blur > _HIGH else 1
    return max(int(factor * length), _SHORTEST), True
