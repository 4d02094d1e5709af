"""Bounds the distance from the true state to a fitted curve, in every round of a leap."""

from collections.abc import Sequence

from flint import arb, arb_mat

from precise_dynamics.checker.balls import RealBalls
from precise_dynamics.engine.leaps.fit import Fit
from precise_dynamics.errors import Undecided

# A leap may multiply the error by the square of its length and this much more.
_GROWTH_ALLOWED = 2**16


def bound_error(
    fit: Fit, state: Sequence[arb], balls: RealBalls, tolerance: arb, shortest: int
) -> tuple[int, list[arb]] | None:
    """Return a length, and balls around 0 that hold the error throughout it.

    The error is first assumed to stay in a tube. If the bound that follows is inside the
    tube, the assumption holds, by induction on the rounds.
    """
    inherited = [around_zero(a - b) for a, b in zip(state, fit.curve.origin, strict=True)]
    length = fit.length
    while (found := _longest_in_regime(fit, length, shortest, balls, tolerance)) is not None:
        length, span, on_curve = found
        tube = [
            around_zero(256 * (e + length * d)) for e, d in zip(inherited, fit.defect, strict=True)
        ]
        for _ in range(3):
            region = [value + margin for value, margin in zip(span, tube, strict=True)]
            linear = _linearized(fit, region, on_curve, balls)
            if linear is None:
                break
            length, error = _accumulate(*linear, inherited, length)
            if length < shortest:
                return None
            if all(wide.contains(narrow) for wide, narrow in zip(tube, error, strict=True)):
                return length, error
            tube = [4 * a.union(b) for a, b in zip(tube, error, strict=True)]
        length //= 2
    return None


def bound_within(
    fit: Fit, span: list[arb], states: list[arb], inherited: list[arb], balls: RealBalls
) -> list[arb]:
    """Bound the error from a curve that stays in `span`, if the true state stays in `states`."""
    on_curve = _strays(fit, span, balls)
    region = [a.union(b) for a, b in zip(span, states, strict=True)]
    if on_curve is not None and (linear := _linearized(fit, region, on_curve, balls)):
        length, error = _accumulate(*linear, list(map(around_zero, inherited)), fit.length)
        if length == fit.length:
            return error
    raise Undecided("the error is not bounded over the whole leap")


def _longest_in_regime(
    fit: Fit, length: int, shortest: int, balls: RealBalls, tolerance: arb
) -> tuple[int, list[arb], list[arb]] | None:
    """Return nearly the most rounds in which no weight changes its role along the curve.

    With them come the curve's range, and θ − θ₀ on it.
    """
    found, too_long = None, length + 1
    while length >= shortest and (found is None or (too_long - found[0] - 1) << 10 > too_long):
        span = fit.curve.over(0, length)
        strays = _strays(fit, span, balls)
        if strays is not None and all(stray < 4 * tolerance for stray in strays):
            found = length, span, strays
        else:
            too_long = length
        length = ((found[0] if found else 0) + too_long) // 2
    return found


def _strays(fit: Fit, region: list[arb], balls: RealBalls) -> list[arb] | None:
    """Enclose θ − θ₀ in the region, if the removed clips are idle there."""
    pinned, idle = balls.compile(fit.regime.checks)(region)
    if not all(0 <= value <= 1 for value in idle):
        return None
    return [around_zero(weight - end) for weight, end in zip(pinned, fit.regime.ends, strict=True)]


def _linearized(
    fit: Fit, region: list[arb], on_curve: list[arb], balls: RealBalls
) -> tuple[arb_mat, arb_mat] | None:
    """Return J and r with e ← Je + r in the region, unless a weight changes its role there."""
    regime, dimension = fit.regime, len(region)
    if (strays := _strays(fit, region, balls)) is None:
        return None
    theta = [stray + end for stray, end in zip(strays, regime.ends, strict=True)]
    (entries,) = balls.compile(regime.slopes)([*region, *theta])
    slopes = arb_mat(dimension, dimension + len(theta), entries)
    jacobian = arb_mat([row[:dimension] for row in slopes.tolist()])
    negligible = arb((1, -2 * balls.bits))
    on_kink = [i for i, s in enumerate(strays) if not s.rad() <= 2 * on_curve[i].rad() + negligible]
    if on_kink:
        # These weights stray because the state does, so no tube could hold what they add.
        # Sizes replace the slopes: a ball from 0 to 1 has a rounded radius, whose powers explode.
        (rates,) = balls.compile(regime.sensitivity)(region)
        moves = [[arb(int(i == j)) for j in range(dimension)] for i in range(slopes.ncols())]
        for index in on_kink:
            row = rates[index * dimension : (index + 1) * dimension]
            if all(map(arb.is_finite, row)):
                moves[dimension + index], strays[index] = row, on_curve[index]
        jacobian = _sizes(slopes) * _sizes(arb_mat(moves))
    added = slopes * column([arb(0)] * dimension + strays)
    added += column([around_zero(defect) for defect in fit.defect])
    is_finite = all(map(arb.is_finite, [*entries, *jacobian.entries(), *added.entries()]))
    return (jacobian, added) if is_finite else None


def _accumulate(
    jacobian: arb_mat, added: arb_mat, inherited: list[arb], length: int
) -> tuple[int, list[arb]]:
    """Double the number of rounds covered until it reaches the length, or the error explodes.

    `power` encloses every product of that many Jacobians, and `added` what they add.
    """
    first = (jacobian * column(inherited) + added).entries()
    error = [a.union(b) for a, b in zip(inherited, first, strict=True)]
    ceiling = sum(e.abs_upper() for e in error) * _GROWTH_ALLOWED * length**2
    power, covered = jacobian, 1
    while covered < length:
        later = (power * column(error) + added).entries()
        if not all(entry.rad() <= ceiling for entry in later):
            return covered, error
        error = [a.union(b) for a, b in zip(error, later, strict=True)]
        # A copy, since Arb squares a matrix with shortcuts that assume both factors are equal.
        power, added, covered = power * arb_mat(power), power * added + added, 2 * covered
    return length, error


def around_zero(value: arb) -> arb:
    return arb(0, value.abs_upper())


def _sizes(matrix: arb_mat) -> arb_mat:
    return arb_mat(matrix.nrows(), matrix.ncols(), list(map(arb.abs_upper, matrix.entries())))


def column(entries: list[arb]) -> arb_mat:
    return arb_mat(len(entries), 1, entries)
