"""Assumption 7's constants, for uniform exploration of a box."""

from dataclasses import dataclass

import sympy

from precise_dynamics.base.errors import InputError, LimitError
from precise_dynamics.performative import Box, Game
from proofs_check.performative.algebra import Expression, extreme_eigenvalues

MAX_COORDINATES = 60


@dataclass(frozen=True)
class Exploration:
    """The sharp constants in E uuᵀ ⪰ l1·I, E‖u‖² ≤ l2 and E[‖u‖² uuᵀ] ⪯ R·E uuᵀ."""

    l1: Expression
    l2: Expression
    R: Expression


def exploration_constants(space: Box | Game) -> Exploration:
    """Return the exact constants for the uniform law on a box, or on a game's boxes."""
    boxes = space.actions.sets if isinstance(space, Game) else (space,)
    if not all(isinstance(box, Box) for box in boxes):
        raise InputError("Assumption 7's constants are derived for boxes only; give your own")
    sides = [side for box in boxes for side in zip(*box.bounds(), strict=True)]
    check_size(len(sides))
    m1, m2, m3, m4 = (
        [sympy.Rational(sum(a**k * b ** (n - k) for k in range(n + 1)) / (n + 1)) for a, b in sides]
        for n in (1, 2, 3, 4)
    )
    l2, size = sum(m2), len(sides)

    def weighted(i: int, j: int) -> Expression:
        if i == j:
            return m4[i] + m2[i] * (l2 - m2[i])
        return m3[i] * m1[j] + m1[i] * m3[j] + m1[i] * m1[j] * (l2 - m2[i] - m2[j])

    second = sympy.Matrix(size, size, lambda i, j: m2[i] if i == j else m1[i] * m1[j])
    l1, _ = extreme_eigenvalues(second)
    if l1 == 0:
        raise InputError("Assumption 7 fails: E uuᵀ is singular, as the box has sides of length 0")
    return Exploration(l1, l2, extreme_eigenvalues(sympy.Matrix(size, size, weighted), second)[1])


def check_size(coordinates: int) -> None:
    if coordinates > MAX_COORDINATES:
        raise LimitError(
            f"exact constants are derived for up to {MAX_COORDINATES} coordinates, "
            f"not {coordinates}"
        )
