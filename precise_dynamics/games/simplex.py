"""The simplex method in integers, for the linear program of a game with positive losses.

The program is: maximise Σu subject to Aᵀu ≤ 1 and u ≥ 0. Its solution is a multiple of an
optimal x, and its dual's solution is a multiple of an optimal y.
"""

from dataclasses import dataclass

from flint import fmpq, fmpz, fmpz_mat

Basis = tuple[list[int], list[int]]
"""The rows and columns of a square submatrix on which both players are indifferent."""


def optimal_basis(losses: fmpz_mat, guess: Basis) -> Basis:
    """Return an optimal basis. Any guess will do, and a good one saves pivots."""
    m, n = losses.nrows(), losses.ncols()
    rows: list[list[fmpz | int]] = [[*column, 1] for column in losses.transpose().tolist()]
    cells = fmpz_mat([*rows, [-1] * m + [0]])
    tableau = _Tableau(cells, fmpz(1), basic=list(range(m, m + n)), free=list(range(m)))
    unused = list(guess[1])
    for action in guess[0]:
        row = next((j for j in unused if tableau.cells[j, action] != 0), None)
        if row is not None:
            tableau.pivot(row, action)
            unused.remove(row)
    if any(tableau.cells[j, m] < 0 for j in range(n)):
        tableau = _made_feasible(tableau)
    tableau.maximise(m)
    return sorted(v for v in tableau.basic if v < m), sorted(v - m for v in tableau.free if v >= m)


def guess_basis(losses: list[list[int]]) -> Basis:
    """Solve the program in floating point, with HiGHS. Nothing here is trusted."""
    import highspy
    import numpy as np

    m, n = len(losses), len(losses[0])
    largest = max(map(max, losses))
    values = np.array([entry / largest for row in losses for entry in row])
    solver = highspy.Highs()
    for option in (("output_flag", False), ("presolve", "off"), ("solver", "simplex")):
        solver.setOptionValue(*option)
    none = np.empty(0, np.int32)
    solver.addRows(n, np.full(n, -np.inf), np.ones(n), 0, none, none, np.empty(0))
    starts, indices = np.arange(m, dtype=np.int32) * n, np.tile(np.arange(n, dtype=np.int32), m)
    solver.addCols(m, -np.ones(m), np.zeros(m), np.full(m, np.inf), m * n, starts, indices, values)
    solver.run()
    basis, basic = solver.getBasis(), highspy.HighsBasisStatus.kBasic
    return (
        [i for i, status in enumerate(basis.col_status) if status == basic],
        [j for j, status in enumerate(basis.row_status) if status != basic],
    )


@dataclass
class _Tableau:
    """Row i says: divisor·basic[i] + Σ_j cells[i, j]·free[j] = the cell after those.

    The row after the basic variables' is the objective.
    """

    cells: fmpz_mat
    divisor: fmpz
    basic: list[int]
    free: list[int]

    def pivot(self, i: int, j: int) -> None:
        """Exchange two variables. Cells stay minors of the game, so the division is exact."""
        cells, pivot = self.cells, self.cells[i, j]
        column = fmpz_mat([[cells[k, j]] for k in range(cells.nrows())])
        row = fmpz_mat([[cells[i, k] for k in range(cells.ncols())]])
        # With these two changes, one rank-one update also gives the pivot's own row and column.
        column[i, 0] -= self.divisor
        row[0, j] += self.divisor
        divisor = self.divisor if pivot > 0 else -self.divisor
        self.cells, self.divisor = (cells * pivot - column * row) / divisor, abs(pivot)
        self.basic[i], self.free[j] = self.free[j], self.basic[i]

    def maximise(self, values: int) -> None:
        """Pivot to the optimum, taking the basic variables' values from this column."""
        objective, stalled = len(self.basic), False
        while True:
            cells = self.cells
            gains = [j for j in range(len(self.free)) if cells[objective, j] < 0]
            if not gains:
                return
            # Bland's rule cannot cycle but is slow, so it serves only while nothing is gained.
            _, j = min((self.free[j] if stalled else cells[objective, j], j) for j in gains)
            step, _, i = min(
                (fmpq(cells[i, values], cells[i, j]), self.basic[i], i)
                for i in range(objective)
                if cells[i, j] > 0
            )
            stalled = step == 0
            self.pivot(i, j)

    def dual(self) -> "_Tableau":
        cells = self.cells.tolist()
        last_row, last_column = len(self.basic), len(self.free)
        flipped = [
            [v if (i >= last_row) != (j >= last_column) else -v for i, v in enumerate(column)]
            for j, column in enumerate(zip(*cells, strict=True))
        ]
        return _Tableau(fmpz_mat(flipped), self.divisor, self.free, self.basic)


def _made_feasible(tableau: _Tableau) -> _Tableau:
    """Run the dual method, on costs bent just enough to be feasible for it."""
    *rows, costs = tableau.cells.tolist()
    bent = [(max(cost, fmpz(0)) + 1) * tableau.divisor for cost in costs]
    tableau.cells = fmpz_mat([*rows, costs, bent])
    dual = tableau.dual()
    dual.maximise(len(dual.free) + 1)
    return dual.dual()
