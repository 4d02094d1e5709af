"""A guess at a game's optimal basis, from HiGHS in floating point."""

import highspy
import numpy as np

from precise_dynamics.games.simplex import Basis


def guess_basis(losses: list[list[int]]) -> Basis:
    """Solve the program of `simplex` approximately. Nothing here is trusted."""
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
