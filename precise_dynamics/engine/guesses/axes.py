"""The orthogonal axes of Lohner's QR method. Any axes at all would be sound."""

from flint import arb, arb_mat, ctx

# The shortest vector stays this many bits above the rounding errors of the longest.
_FLOOR_BITS = 32


def principal_axes(sides: list[list[arb]], radii: list[arb]) -> list[list[arb]]:
    """Return nearly orthonormal axes, by Gram–Schmidt with the longest vector first.

    The vectors are the `sides`, and the edges of the box with these radii.
    """
    size = len(radii)
    # Every edge gets some length, so that the axes span the whole space.
    floor = max(*radii, *(entry.abs_upper() for side in sides for entry in side))
    floor *= arb((1, _FLOOR_BITS - ctx.prec))
    floor = floor if floor > 0 else arb(1)
    edges = [[(r + floor) * int(i == j) for j in range(size)] for i, r in enumerate(radii)]
    vectors = arb_mat([*sides, *edges]).mid()
    axes: list[list[arb]] = []
    for _ in range(size):
        rows = vectors.tolist()
        longest = max(rows, key=lambda row: max(abs(entry) for entry in row))
        axis = arb_mat([longest])
        for other in axes:
            axis = (axis - axis * arb_mat([other]).transpose() * arb_mat([other])).mid()
        axis = (axis * (1 / (axis * axis.transpose())[0, 0].sqrt())).mid()
        axes.append(axis.entries())
        vectors = (vectors - vectors * axis.transpose() * axis).mid()
    return axes
