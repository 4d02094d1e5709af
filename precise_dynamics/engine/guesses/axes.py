"""Axes along which a set of errors is long or thin. Any axes at all would be sound."""

from flint import arb, arb_mat, ctx


def principal_axes(sides: arb_mat, radii: list[arb]) -> arb_mat:
    """Return nearly orthonormal columns, by Gram–Schmidt with the longest vector first.

    The vectors are the columns of `sides`, and the edges of the box with these radii.
    """
    size = len(radii)
    # Every edge gets some length, so that the axes span the whole space.
    floor = max(*radii, *map(arb.abs_upper, sides.entries())) * arb((1, 32 - ctx.prec))
    floor = floor if floor > 0 else arb(1)
    edges = [[(r + floor) * int(i == j) for j in range(size)] for i, r in enumerate(radii)]
    vectors = arb_mat([*sides.transpose().tolist(), *edges]).mid()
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
    return arb_mat(axes).transpose()
