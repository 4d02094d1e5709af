"""From a symbolic game: H, its constants τ and L, the Nash equilibrium and the stable point."""

from dataclasses import dataclass

import numpy as np
import sympy

from precise_dynamics.base.display import Table, Tabular
from precise_dynamics.base.errors import InputError
from precise_dynamics.base.immutable import cached_property
from precise_dynamics.base.numbers.floats import Floats
from precise_dynamics.performative import Game, Simplex
from precise_dynamics.performative.arrays import entries
from precise_dynamics.performative.formulas import BatchFormula, Expression
from precise_dynamics.performative.sets import ActionSet
from proofs_check.performative.equilibria import solve_exactly, solve_numerically
from proofs_check.performative.symbolic import (
    Matrix,
    approximately,
    extreme_eigenvalues,
    gradient_fields,
    is_positive,
    symbolic_players,
)

# A fraction with a larger denominator, or a root with more characters, is printed as a decimal.
_PLAIN_DENOMINATOR, _SHORT_FORMULA = 20, 30
_SAMPLED_POINTS = 2048


@dataclass(frozen=True)
class Point:
    """A joint action: rational and verified if `exact`, else the float64 limit of an iteration.

    `unique` means that it was proved to be the only one.
    """

    coordinates: tuple[Expression, ...]
    exact: bool
    unique: bool

    def __str__(self) -> str:
        if self.exact:
            shown = _readable(sympy.Tuple(*self.coordinates)).replace(",)", ")")
        else:
            shown = f"({', '.join(f'{x:.10g}' for x in self.coordinates)})"
        how = [
            "exact" if self.exact else "numerical",
            "unique" if self.unique else "maybe not unique",
        ]
        return f"{shown}  [{', '.join(how)}]"


@dataclass(frozen=True, repr=False)
class Analysis(Tabular):
    """What follows from a game's formulas.

    If `exact`, H is affine with rational coefficients, no loss may jump, and τ and L are sharp
    algebraic numbers, for the directions in which the joint action can move.
    Otherwise they are the extremes over a sample of points, so τ may be too high and L too low.
    `nash` is None if none was found, or if a player's mean loss is not convex in its own action.
    Printing shows long fractions as decimals; the attributes hold them exactly.
    """

    symbols: tuple[Expression, ...]
    H: Matrix
    tau: Expression
    L: Expression
    exact: bool
    nash: Point | None
    stable: Point | None

    def tables(self) -> list[Table]:
        rows = [
            *((f"H[{x}]", _readable(entry)) for x, entry in zip(self.symbols, self.H, strict=True)),
            ("τ", self._constant_text(self.tau)),
            ("L", self._constant_text(self.L)),
            ("Nash", self.nash or "not found"),
            ("stable", self.stable or "not found"),
        ]
        return [[(name, str(value)) for name, value in rows]]

    def _constant_text(self, value: Expression) -> str:
        if not self.exact:
            return f"{value:.6g}  [sampled, not proved]"
        if value.is_Rational:
            return _readable(value)
        is_short = not value.has(sympy.CRootOf) and len(str(value)) <= _SHORT_FORMULA
        return f"{value} {approximately(value)}" if is_short else approximately(value)


def _readable(expression: Expression) -> str:
    """Write all but plain fractions as decimals of six digits, after ≈ if that rounds any."""
    fractions = [
        r
        for r in expression.atoms(sympy.Rational)
        if r.q > _PLAIN_DENOMINATOR or (r.q > 1 and abs(r.p) > 10**6)
    ]
    decimals = {fraction: sympy.Float(fraction, 6) for fraction in fractions}
    is_rounded = any(sympy.Rational(str(decimal)) != r for r, decimal in decimals.items())
    return "≈" * is_rounded + str(sympy.sstr(expression.xreplace(decimals), full_prec=False))


def analyse(game: Game) -> Analysis:
    """Derive a game whose losses are polynomials in the data and whose responses are `Normal`."""
    players = symbolic_players(game)
    symbols = players[0].actions
    H, direct_field = gradient_fields(players)
    full = _Field(H, symbols, game, any(p.may_jump(p.mean(p.loss)) for p in players))
    direct = _Field(direct_field, symbols, game, any(p.may_jump(p.loss) for p in players))
    tau, lipschitz = full.constants
    nash = full.solve() if _is_nonnegative(tau) or full.convex_for_each_player() else None
    given = tuple(symbol for player in game.players for symbol in entries(player.action))
    field = full.entries.xreplace(dict(zip(symbols, given, strict=True)))
    return Analysis(given, field, tau, lipschitz, full.exact, nash, direct.solve())


class _Field:
    """A vector field, seen along the directions in which the joint action can move."""

    def __init__(
        self, field: Matrix, symbols: list[Expression], game: Game, may_jump: bool
    ) -> None:
        self.entries, self.symbols, self.actions = field, symbols, game.actions
        self.slope = field.jacobian(symbols)
        self.offset = field.xreplace(dict.fromkeys(symbols, sympy.S.Zero))
        self.exact = (
            not may_jump
            and all(entry.is_polynomial(*symbols) for entry in field)
            and all(entry.is_Rational for entry in (*self.slope, *self.offset))
        )
        self.own_bases = [_directions(piece) for piece in game.actions.sets]
        self.basis = sympy.diag(*self.own_bases)
        if not self.basis.cols:
            raise InputError("every action set is a single point, so there is nothing to derive")

    @cached_property
    def constants(self) -> tuple[Expression, Expression]:
        """τ and L."""
        if self.exact:
            metric, along = self.basis.T * self.basis, self.basis.T * self.slope * self.basis
            _, square = extreme_eigenvalues(along.T * metric.inv() * along, metric)
            lipschitz = sympy.sqrt(square)
        else:
            sizes = np.linalg.matrix_norm(self._sampled_along(self.basis), ord=2)
            lipschitz = float(sizes.max())
        return self._monotonicity(self.basis), lipschitz

    def convex_for_each_player(self) -> bool:
        for i, own in enumerate(self.own_bases):
            parts = [own if j == i else other[:, :0] for j, other in enumerate(self.own_bases)]
            if own.cols and not _is_nonnegative(self._monotonicity(sympy.diag(*parts))):
                return False
        return True

    def solve(self) -> Point | None:
        tau, lipschitz = self.constants
        unique = self.exact and bool(is_positive(tau))
        if self.exact and (x := solve_exactly(self.slope, self.offset, self.actions)) is not None:
            return Point(tuple(x), True, unique)
        formula = BatchFormula(list(self.entries), self.symbols)
        with np.errstate(all="ignore"):
            limit = solve_numerically(formula, self.actions, float(lipschitz))
        return None if limit is None else Point(tuple(limit.tolist()), False, unique)

    def _monotonicity(self, basis: Matrix) -> Expression:
        if self.exact:
            along = basis.T * self.slope * basis
            return extreme_eigenvalues((along + along.T) / 2, basis.T * basis)[0]
        sampled = self._sampled_along(basis)
        return float(np.linalg.eigvalsh((sampled + sampled.mT) / 2).min())

    def _sampled_along(self, basis: Matrix) -> Floats:
        orthonormal = np.linalg.qr(np.array(basis, dtype=float)).Q
        along: Floats = orthonormal.T @ self._sampled_slopes @ orthonormal
        return along

    @cached_property
    def _sampled_slopes(self) -> Floats:
        """The Jacobian at the centre, inside the set and on its boundary."""
        if self.slope.has(sympy.DiracDelta, sympy.Derivative):
            raise InputError("a mean loss is not twice differentiable, so L cannot be derived")
        (centre, _), inner = self.actions.moments(), self.actions.fixed_sample(_SAMPLED_POINTS)
        points = np.hstack([centre, inner, self.actions.project(centre + 2 * (inner - centre))])
        with np.errstate(all="ignore"):
            slopes = BatchFormula(list(self.slope), self.symbols)(points)
        if not np.isfinite(slopes).all():
            raise InputError("a mean gradient is undefined or not Lipschitz on the action sets")
        return slopes.T.reshape(-1, *self.slope.shape)


def _directions(piece: ActionSet) -> Matrix:
    """Return a basis, as columns, of the differences between points of a set."""
    identity = sympy.eye(piece.size)
    if isinstance(piece, Simplex):
        return identity[:, 1:] - identity[:, :-1]
    sides = enumerate(zip(*piece.bounds(), strict=True))
    return identity[:, [k for k, (low, high) in sides if low < high]]


def _is_nonnegative(modulus: Expression) -> bool:
    """A sampled modulus is a float. An exact one counts only if its sign is proved."""
    return bool(modulus >= 0 if isinstance(modulus, float) else is_positive(modulus, or_zero=True))
