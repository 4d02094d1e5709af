"""The zero-sum matrix game."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, fields
from fractions import Fraction
from typing import TYPE_CHECKING, Any, Self

from precise_dynamics.display import Cell, Displayed, latex_number
from precise_dynamics.errors import InputError
from precise_dynamics.games.entries import (
    Labels,
    Matrix,
    Strategy,
    check_constant_sum,
    check_player,
    checked_labels,
    exact_matrix,
    labelled_rows,
    negated,
)
from precise_dynamics.games.rounding import exact_strategy, float_bits
from precise_dynamics.games.scale import Scale
from precise_dynamics.immutable import cached_property
from precise_dynamics.numbers.exact import Exact, fraction_text, short_fraction
from precise_dynamics.text import abbreviate

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

    from precise_dynamics.games.distance import EquilibriumSet
    from precise_dynamics.numbers.floats import Floats


_HALF = Fraction(1, 2)


@dataclass(frozen=True)
class Equilibrium:
    """Exact strategies with a gap of 0, and the row player's loss or payoff, as the game was given.

    The value is a Fraction, or a sympy number if the game's scale makes it irrational.

    >>> MatrixGame.from_payoffs([[3, -1], [-2, 4]]).equilibrium().value
    Fraction(1, 1)
    """

    value: Exact
    x: Strategy
    y: Strategy

    def __repr__(self) -> str:
        value = short_fraction(self.value) if isinstance(self.value, Fraction) else self.value
        x, y = (", ".join(map(short_fraction, strategy)) for strategy in (self.x, self.y))
        return f"<Equilibrium value {value}, x ({x}), y ({y})>"


@dataclass(frozen=True, repr=False)
class MatrixGame(Displayed):
    """A zero-sum game with exact entries. Make one with `from_losses` or `from_payoffs`.

    The row player x minimises scale·xᵀ(losses)y, and the column player y maximises it. A rational
    scale is folded into the losses, so `scale` is `Scale()` or irrational. Games with the same
    losses and scale are equal, however they were labelled or given.

    >>> MatrixGame.from_payoffs([[3, -1], ["-1/2", 0.1]])
    <MatrixGame 2×2, payoffs [[3, -1], [-1/2, 1/10]]>
    """

    losses: Matrix
    scale: Scale = field(default_factory=Scale)
    row_labels: Labels = field(default=None, compare=False)
    column_labels: Labels = field(default=None, compare=False)
    given_as_payoffs: bool = field(default=False, compare=False)

    def __post_init__(self) -> None:
        losses = exact_matrix(self.losses)
        if (factor := self.scale.rational) is not None:
            object.__setattr__(self, "scale", Scale())
            if factor != 1:
                losses = exact_matrix([entry * factor for entry in row] for row in losses)
        object.__setattr__(self, "losses", losses)
        for name, count in zip(("row_labels", "column_labels"), self.shape, strict=True):
            object.__setattr__(self, name, checked_labels(getattr(self, name), count, name))

    @classmethod
    def from_losses(cls, rows: Any, *, row_labels: Any = None, column_labels: Any = None) -> Self:
        """Make the game in which the row player minimises this matrix."""
        if hasattr(rows, "payoff_matrices"):
            raise InputError("a Nashpy game holds payoffs; use MatrixGame.from_payoffs")
        return cls(rows, Scale(), row_labels, column_labels)

    @classmethod
    def from_payoffs(cls, rows: Any, *, row_labels: Any = None, column_labels: Any = None) -> Self:
        """Make the game in which the row player maximises this matrix, or a Nashpy game's."""
        matrices = getattr(rows, "payoff_matrices", [rows])
        losses, *others = (negated(exact_matrix(matrix)) for matrix in matrices)
        if others:
            first, second = ([v for row in own for v in row] for own in (losses, *others))
            check_constant_sum(first, second, len(losses[0]), True, min(map(float_bits, matrices)))
        return cls(losses, Scale(), row_labels, column_labels, given_as_payoffs=True)

    @classmethod
    def from_dict(cls, data: Any) -> Self:
        """Invert `to_dict`. Only the matrix, under `losses` or `payoffs`, is required."""
        if not isinstance(data, Mapping) or ("losses" in data) == ("payoffs" in data):
            raise InputError('a game must have exactly one of the keys "losses" and "payoffs"')
        scale = data.get("scale", {"base": 1, "exponent": 0})
        if not isinstance(scale, Mapping) or set(scale) != {"base", "exponent"}:
            raise InputError('a game\'s "scale" must look like {"base": 2, "exponent": "1/2"}')
        as_payoffs = "payoffs" in data
        losses = negated(exact_matrix(data["payoffs"])) if as_payoffs else data["losses"]
        labels = data.get("row_labels"), data.get("column_labels")
        return cls(losses, Scale(**scale), *labels, as_payoffs)

    def to_dict(self) -> dict[str, Any]:
        """Return the whole game in JSON's types, with its numbers as exact text."""
        name, matrix = self._as_given()
        data: dict[str, Any] = {name: [list(map(fraction_text, row)) for row in matrix]}
        if self.scale != Scale():
            exponent = fraction_text(self.scale.exponent)
            data["scale"] = {"base": self.scale.base, "exponent": exponent}
        for key in ("row_labels", "column_labels"):
            if labels := getattr(self, key):
                data[key] = list(labels)
        return data

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.losses), len(self.losses[0])

    @property
    def labels(self) -> tuple[Labels, Labels]:
        """The names of each player's actions, or None."""
        return self.row_labels, self.column_labels

    def loss_matrix(self, player: int) -> Matrix:
        """Return A for player 0 and −Aᵀ for player 1, without the scale."""
        check_player(player, 2)
        return negated(tuple(zip(*self.losses, strict=True))) if player else self.losses

    @property
    def delta(self) -> Fraction | None:
        """The δ for which this game is A_δ, or None."""
        delta = self.losses[0][0] - _HALF
        is_a_delta = (
            self.losses == ((_HALF + delta, _HALF), (Fraction(0), Fraction(1)))
            and self.scale == Scale()
        )
        return delta if is_a_delta and 0 < delta < _HALF else None

    def duality_gap(self, x: Iterable[Exact], y: Iterable[Exact]) -> Exact:
        """Return max(Aᵀx) − min(Ay): a Fraction, or a sympy number if it is irrational."""
        rows, columns = self.shape
        p, q = exact_strategy(x, rows, "x"), exact_strategy(y, columns, "y")
        most = max(_mean(column, p) for column in zip(*self.losses, strict=True))
        least = min(_mean(row, q) for row in self.losses)
        return self.scale.times(most - least)

    def equilibrium(self) -> Equilibrium:
        """Return one exact equilibrium, verified to have a gap of 0."""
        x, y = self._optimal_strategies
        loss = _mean(next(row for row, p in zip(self.losses, x, strict=True) if p), y)
        return Equilibrium(self.scale.times(-loss if self.given_as_payoffs else loss), x, y)

    def distance_to_equilibrium(self, x: "ArrayLike", y: "ArrayLike") -> "Floats":
        """Return the Euclidean distance from (x, y) to the nearest equilibrium, in float64.

        Give one strategy each for one distance, or one row a round for an array of them.
        """
        return self.equilibria.distance(x, y)

    @cached_property
    def _optimal_strategies(self) -> tuple[Strategy, Strategy]:
        from precise_dynamics.games.equilibrium import solve

        return solve(self.losses)

    @cached_property
    def equilibria(self) -> "EquilibriumSet":
        """The set of all equilibria."""
        from precise_dynamics.games.distance import EquilibriumSet

        return EquilibriumSet(self.losses, *self._optimal_strategies)

    def table_rows(self, digits: int) -> list[list[Cell]]:
        name, matrix = self._as_given()
        return labelled_rows(name, self.labels, matrix)

    def to_latex(self, digits: Exact = None) -> str:
        """Return the exact matrix, as it was given, in amsmath's `pmatrix`."""
        rows = " \\\\\n".join(" & ".join(map(latex_number, row)) for row in self._as_given()[1])
        exponent = fraction_text(self.scale.exponent)
        factor = "" if self.scale == Scale() else f"{self.scale.base}^{{{exponent}}} "
        return f"{factor}\\begin{{pmatrix}}\n{rows}\n\\end{{pmatrix}}"

    def _caption(self) -> str:
        return "a zero-sum game" + f", times {self.scale}" * (self.scale != Scale())

    def __getstate__(self) -> dict[str, Any]:
        """Leave out what is cached: flint's matrices do not pickle."""
        return {item.name: getattr(self, item.name) for item in fields(self)}

    def __repr__(self) -> str:
        if (delta := self.delta) is not None:
            return f"a_delta({short_fraction(delta)!r})"
        rows, columns = self.shape
        text = f"{rows}×{columns}"
        if rows * columns <= 16:
            name, matrix = self._as_given()
            lines = (", ".join(short_fraction(v) for v in row) for row in matrix)
            text += f", {name} [[{'], ['.join(lines)}]]"
        if self.scale != Scale():
            text += f", times {abbreviate(str(self.scale))}"
        return f"<MatrixGame {text}>"

    def _as_given(self) -> tuple[str, Matrix]:
        if self.given_as_payoffs:
            return "payoffs", negated(self.losses)
        return "losses", self.losses


def _mean(entries: Iterable[Fraction], weights: Iterable[Fraction]) -> Fraction:
    return sum((a * w for a, w in zip(entries, weights, strict=True) if w), Fraction(0))
