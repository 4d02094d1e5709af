"""A symbolic game's mean gradients, with the noise integrated out, and exact algebra on them."""

import math
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, TypeAlias

import sympy

from precise_dynamics.base.errors import InputError, LimitError, Undecided
from precise_dynamics.performative import Game
from precise_dynamics.performative.formulas import BatchFormula, Expression
from precise_dynamics.performative.game import check_game
from precise_dynamics.performative.seat import Seat
from precise_dynamics.regularizers.formula.enclosing import sign_of

Matrix: TypeAlias = Any

# Eigenvalues are exact roots of a polynomial of this degree.
MAX_COORDINATES = 60


class SymbolicPlayer:
    """A player whose loss is an expression and whose response is `Normal`."""

    def __init__(self, seat: Seat) -> None:
        if not isinstance(seat.loss, BatchFormula) or not isinstance(seat.response, BatchFormula):
            raise InputError(f"{seat.label}: a derivation needs a sympy loss and a Normal response")
        self.label, self.actions = seat.label, seat.response.symbols
        self.own, self.data = self.actions[seat.block], seat.loss.symbols[len(self.actions) :]
        self.loss, self.response = seat.loss.expressions[0], seat.response.expressions
        self.deviations = [sympy.Rational(deviation) for deviation in seat.deviations]

    def mean(self, expression: Expression) -> Expression:
        """Return the expectation over the data, as a function of the joint action."""
        noise = [sympy.Dummy(real=True) for _ in self.data]
        samples = zip(self.data, self.deviations, noise, strict=True)
        noisy = expression.xreplace({z: z + deviation * e for z, deviation, e in samples})
        if not noisy.is_polynomial(*noise):
            raise InputError(
                f"{self.label}: the mean over the noise is derived only for a loss that is a "
                "polynomial in the data"
            )
        averaged = normal_mean(noisy, noise)
        return averaged.xreplace(dict(zip(self.data, self.response, strict=True)))

    def may_jump(self, loss: Expression) -> bool:
        """Whether a loss may have a step or a pole in the own action, which no gradient shows."""
        terms = [term for term in sympy.Add.make_args(loss.expand()) if term.has(*self.own)]
        return BatchFormula(terms, self.actions).may_be_undefined()


def check_size(coordinates: int) -> None:
    if coordinates > MAX_COORDINATES:
        raise LimitError(
            f"exact constants are derived for up to {MAX_COORDINATES} coordinates, "
            f"not {coordinates}"
        )


def symbolic_players(game: Game) -> list[SymbolicPlayer]:
    check_game(game)
    check_size(game.actions.size)
    return [SymbolicPlayer(seat) for seat in game.seats]


def gradient_fields(players: list[SymbolicPlayer]) -> tuple[Matrix, Matrix]:
    """Return H, and the field without the response's derivative, whose zero is the stable point."""
    full, direct = [], []
    for player in players:
        cost = player.mean(player.loss)
        full += [cost.diff(x) for x in player.own]
        direct += [player.mean(player.loss.diff(x)) for x in player.own]
    return sympy.Matrix(full).expand(), sympy.Matrix(direct).expand()


def extreme_eigenvalues(form: Matrix, metric: Matrix = None) -> tuple[Expression, Expression]:
    """Return the extremes of vᵀ·form·v / vᵀ·metric·v, for symmetric rational matrices."""
    matrix = form.to_DM().to_field()
    if metric is not None:
        matrix = metric.to_DM().to_field().inv() * matrix
    coefficients = [matrix.domain.to_sympy(coefficient) for coefficient in matrix.charpoly()]
    roots = sympy.Poly(coefficients, sympy.Symbol("x")).real_roots()
    return roots[0], roots[-1]


def is_positive(constant: Expression, *, or_zero: bool = False) -> bool | None:
    """Decide it exactly or in balls, or return None. sympy's own answer comes from floats."""
    with suppress(Undecided):
        return sign_of(constant) >= (0 if or_zero else 1)
    return None


def normal_mean(polynomial: Expression, variables: Sequence[Expression]) -> Expression:
    """Return the mean over independent standard normal variables."""
    return sympy.Add(
        *(
            coefficient * math.prod(sympy.factorial2(power - 1) for power in powers)
            for powers, coefficient in sympy.Poly(polynomial, *variables).terms()
            if not any(power % 2 for power in powers)
        )
    )


def approximately(value: Expression) -> str:
    """Return a short fraction, or six digits after ≈."""
    short = value.is_Integer or (value.is_Rational and len(str(value)) <= 5)
    return str(value) if short else f"≈{float(value):.6g}"
