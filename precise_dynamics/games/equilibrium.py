"""Exact equilibria, each verified to have a gap of 0."""

import math
from fractions import Fraction

from flint import fmpq_mat, fmpz_mat

from precise_dynamics.base.errors import LimitError
from precise_dynamics.games.entries import Matrix, Strategy
from precise_dynamics.games.simplex import Basis, guess_basis, optimal_basis

MAX_WORKING_BITS = 8 * 10**9

# Below this much work, exact pivoting ends before NumPy and HiGHS could be imported.
_SMALL_WORK = 10**6


def solve(losses: Matrix) -> tuple[Strategy, Strategy]:
    """Return optimal strategies x and y."""
    whole = positive_integers(losses)
    matrix = fmpz_mat(whole)
    m, n = len(whole), len(whole[0])
    # About the size of a full tableau, whose cells are minors of the matrix.
    bits = m * n * min(m, n) * (max(map(max, whole)).bit_length() + 4)
    basis: Basis = [], []
    if bits > _SMALL_WORK:
        basis = guess_basis(whole)
        if strategies := _verified(matrix, basis):
            return strategies
    _check_size(bits)
    if strategies := _verified(matrix, optimal_basis(matrix, basis)):
        return strategies
    raise AssertionError("the simplex method ended on a basis that is no equilibrium")


def positive_integers(losses: Matrix) -> list[list[int]]:
    """Return a game with the same equilibria, whose largest loss is under twice its least."""
    common, count = 1, len(losses) * len(losses[0])
    for denominator in {entry.denominator for row in losses for entry in row}:
        common = math.lcm(common, denominator)
        _check_size(count * common.bit_length())
    whole = [[v.numerator * (common // v.denominator) for v in row] for row in losses]
    least, most = min(map(min, whole)), max(map(max, whole))
    _check_size(count * (most - least).bit_length())
    shift = most - 2 * least + 1
    return [[entry + shift for entry in row] for row in whole]


def _verified(matrix: fmpz_mat, basis: Basis) -> tuple[Strategy, Strategy] | None:
    """Return the strategies of a basis, if they are an equilibrium."""
    rows, columns = basis
    if not rows or len(rows) != len(columns):
        return None
    square = fmpq_mat([[matrix[i, j] for j in columns] for i in rows])
    try:
        x = _equaliser(square.transpose(), rows, matrix.nrows())
        y = _equaliser(square, columns, matrix.ncols())
    except ZeroDivisionError:
        return None
    if min(x) < 0 or min(y) < 0:
        return None
    most = max((fmpz_mat([x]) * matrix).entries())
    least = min((matrix * fmpz_mat(len(y), 1, y)).entries())
    total_x, total_y = sum(x), sum(y)
    if most * total_y != least * total_x:
        return None
    return tuple(Fraction(w, total_x) for w in x), tuple(Fraction(w, total_y) for w in y)


def _equaliser(square: fmpq_mat, support: list[int], actions: int) -> list[int]:
    """Return whole weights on the support that give every row of `square` the same total."""
    solution, _ = square.solve(fmpq_mat([[1]] * len(support))).numer_denom()
    weights = dict(zip(support, map(int, solution.entries()), strict=True))
    return [weights.get(action, 0) for action in range(actions)]


def _check_size(bits: int) -> None:
    if bits > MAX_WORKING_BITS:
        raise LimitError(
            f"an exact equilibrium needs more than {MAX_WORKING_BITS // (8 * 10**9)} GB of "
            "integers, the limit; use a smaller game or shorter entries"
        )
