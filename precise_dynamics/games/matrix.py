"""The zero-sum matrix game."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, fields
from fractions import Fraction
from typing import TYPE_CHECKING, Any, Self

from precise_dynamics.base.display import Cell, Displayed, latex_number
from precise_dynamics.base.errors import InputError
from precise_dynamics.base.immutable import cached_property
from precise_dynamics.base.numbers.exact import Exact, fraction_text, short_fraction, to_fraction
from precise_dynamics.base.text import abbreviate
from precise_dynamics.games import entries
from precise_dynamics.games.entries import Labels, Matrix, Strategy, exact_matrix, negated
from precise_dynamics.games.forgetfulness import HALF, a_delta_losses
from precise_dynamics.games.libraries import payoff_arrays, refuse_as_losses
from precise_dynamics.games.rounding import constant_sum, exact_strategy, float_bits
from precise_dynamics.games.scale import Scale
from precise_dynamics.games.spaces import MixedStrategies, StrategySpace

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

    from precise_dynamics.base.numbers.floats import Floats
    from precise_dynamics.games.distance import EquilibriumSet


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
    scale is folded into the losses, so `scale` is `Scale()` or irrational. The column player's own
    losses are `loss_sum` less the row player's. That constant moves no equilibrium and no gap, but
    a rule sees it. Games that agree in these three are equal, however they were labelled or given.

    >>> MatrixGame.from_payoffs([[3, -1], ["-1/2", 0.1]])
    <MatrixGame 2×2, payoffs [[3, -1], [-1/2, 1/10]]>
    """

    losses: Matrix
    scale: Scale = field(default_factory=Scale)
    row_labels: Labels = field(default=None, compare=False)
    column_labels: Labels = field(default=None, compare=False)
    given_as_payoffs: bool = field(default=False, compare=False)
    loss_sum: Fraction = Fraction(0)

    def __post_init__(self) -> None:
        losses, loss_sum = exact_matrix(self.losses), to_fraction(self.loss_sum, "loss_sum")
        if (factor := self.scale.rational) is not None:
            object.__setattr__(self, "scale", Scale())
            if factor != 1:
                losses = exact_matrix([entry * factor for entry in row] for row in losses)
                loss_sum *= factor
        object.__setattr__(self, "losses", losses)
        object.__setattr__(self, "loss_sum", loss_sum)
        for name, count in zip(("row_labels", "column_labels"), self.shape, strict=True):
            object.__setattr__(self, name, entries.checked_labels(getattr(self, name), count, name))

    @classmethod
    def from_losses(cls, rows: Any, *, row_labels: Any = None, column_labels: Any = None) -> Self:
        """Make the game in which the row player minimises this matrix."""
        refuse_as_losses(rows)
        return cls(rows, Scale(), row_labels, column_labels)

    @classmethod
    def from_payoffs(cls, rows: Any, *, row_labels: Any = None, column_labels: Any = None) -> Self:
        """Make the game in which the row player maximises this matrix.

        `rows` may also be a constant-sum game of Nashpy, pygambit or QuantEcon.
        """
        if (found := payoff_arrays(rows)) is None:
            return cls(negated(exact_matrix(rows)), Scale(), row_labels, column_labels, True)
        arrays, labels = found
        losses, total = _losses_and_sum(arrays, as_payoffs=True)
        given = zip((row_labels, column_labels), labels, strict=True)
        row_labels, column_labels = (its if own is None else own for own, its in given)
        return cls(losses, Scale(), row_labels, column_labels, True, total)

    @classmethod
    def from_dict(cls, data: Any) -> Self:
        """Invert `to_dict`. Only the matrix, under `losses` or `payoffs`, is required."""
        meaning = entries.meaning_of(data)
        scale = data.get("scale", {"base": 1, "exponent": 0})
        if not isinstance(scale, Mapping) or set(scale) != {"base", "exponent"}:
            raise InputError('a game\'s "scale" must look like {"base": 2, "exponent": "1/2"}')
        as_payoffs, given = meaning == "payoffs", data[meaning]
        if "constant_sum" not in data:
            losses, total = negated(exact_matrix(given)) if as_payoffs else given, Fraction(0)
        elif data["constant_sum"] is True:
            losses, total = _losses_and_sum(given, as_payoffs)
        else:
            raise InputError('"constant_sum" must be true, beside a matrix for each player')
        labels = data.get("row_labels"), data.get("column_labels")
        return cls(losses, Scale(**scale), *labels, as_payoffs, total)

    def to_dict(self) -> dict[str, Any]:
        """Return the whole game in JSON's types, with its numbers as exact text."""
        name, matrices = self._as_given()
        texts = [[list(map(fraction_text, row)) for row in matrix] for matrix in matrices]
        # Both matrices, since release 0.2.0 would overlook a constant that stood beside one.
        data: dict[str, Any] = (
            {name: texts, "constant_sum": True} if self.loss_sum else {name: texts[0]}
        )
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

    @property
    def spaces(self) -> tuple[StrategySpace, ...]:
        """What each player can play."""
        return tuple(map(MixedStrategies, self.shape, self.labels))

    def loss_matrix(self, player: int) -> Matrix:
        """Return A for player 0 and `loss_sum` − Aᵀ for player 1, without the scale."""
        entries.check_player(player, 2)
        return tuple(zip(*self._column_losses(), strict=True)) if player else self.losses

    @property
    def delta(self) -> Fraction | None:
        """The δ for which this game is A_δ, or None."""
        delta = self.losses[0][0] - HALF
        is_plain = self.shape == (2, 2) and self.scale == Scale() and not self.loss_sum
        is_a_delta = is_plain and list(map(list, self.losses)) == a_delta_losses(delta)
        return delta if is_a_delta and 0 < delta < HALF else None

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

    def table_rows(self) -> list[list[Cell]]:
        name, (matrix, *_) = self._as_given()
        return entries.labelled_rows(name, self.labels, matrix)

    def to_latex(self, digits: Exact = None) -> str:
        """Return the exact matrix in amsmath's `pmatrix`, with pairs unless their sum is 0."""
        form = "({})" if self.loss_sum else "{}"
        rows = " \\\\\n".join(
            " & ".join(form.format(latex_number(cell)) for cell in zip(*lines, strict=True))
            for lines in zip(*self._as_given()[1], strict=True)
        )
        exponent = fraction_text(self.scale.exponent)
        factor = "" if self.scale == Scale() else f"{self.scale.base}^{{{exponent}}} "
        return f"{factor}\\begin{{pmatrix}}\n{rows}\n\\end{{pmatrix}}"

    def _caption(self) -> str:
        return f"a {'constant' if self.loss_sum else 'zero'}-sum game{self._sum_and_scale()}"

    def __getstate__(self) -> dict[str, Any]:
        """Leave out what is cached: flint's matrices do not pickle."""
        return {item.name: getattr(self, item.name) for item in fields(self)}

    def __repr__(self) -> str:
        if (delta := self.delta) is not None:
            return f"a_delta({short_fraction(delta)!r})"
        rows, columns = self.shape
        text = f"{rows}×{columns}"
        if rows * columns <= 16:
            name, (matrix, *_) = self._as_given()
            lines = (", ".join(short_fraction(v) for v in row) for row in matrix)
            text += f", {name} [[{'], ['.join(lines)}]]"
        return f"<MatrixGame {text}{self._sum_and_scale()}>"

    def _sum_and_scale(self) -> str:
        total = short_fraction(-self.loss_sum if self.given_as_payoffs else self.loss_sum)
        scale = f", times {abbreviate(str(self.scale))}" * (self.scale != Scale())
        return f", sum {total}" * bool(self.loss_sum) + scale

    def _column_losses(self) -> Matrix:
        if not self.loss_sum:
            return negated(self.losses)
        return tuple(tuple([self.loss_sum - entry for entry in row]) for row in self.losses)

    def _as_given(self) -> tuple[str, list[Matrix]]:
        """Return the row player's matrix, and the column player's unless it is the negative."""
        matrices = [self.losses, self._column_losses()] if self.loss_sum else [self.losses]
        if self.given_as_payoffs:
            return "payoffs", list(map(negated, matrices))
        return "losses", matrices


def _losses_and_sum(given: Any, as_payoffs: bool) -> tuple[Matrix, Fraction]:
    """Return the row player's losses and the constant sum, from the two players' matrices."""
    shape, values = entries.exact_arrays(given)
    if len(shape) != 2:
        raise InputError(
            f"a MatrixGame has two players, and this game has {len(shape)}; use NormalFormGame"
        )
    first, second = negated(values) if as_payoffs else values
    total = constant_sum(first, second, shape[1], as_payoffs, min(map(float_bits, given)))
    return tuple(map(tuple, entries.in_rows(first, shape[1]))), total


def _mean(losses: Iterable[Fraction], weights: Iterable[Fraction]) -> Fraction:
    return sum((a * w for a, w in zip(losses, weights, strict=True) if w), Fraction(0))
