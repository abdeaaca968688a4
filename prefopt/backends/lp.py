"""Small dense linear programs straight from arrays, for loops that solve thousands of them."""

from typing import NamedTuple

import highspy
import numpy as np

from prefopt.backends.run import Expired, Run

_OPTIONS = {
    "output_flag": False,
    "presolve": "off",
    "primal_feasibility_tolerance": 1e-9,
    "dual_feasibility_tolerance": 1e-9,
}
# A smaller program ends before a supervising thread would pay for itself.
_SUPERVISED_CELLS = 100_000

Range = tuple[np.ndarray, np.ndarray]


class LpSolution(NamedTuple):
    values: np.ndarray
    duals: np.ndarray


def minimise(cost: np.ndarray, matrix: np.ndarray, rows: Range, columns: Range, run: Run) -> LpSolution | None:
    """A vertex of least cost with `matrix @ x` and `x` in their (lower, upper) ranges. None if HiGHS finds none."""
    run.check()
    highs = highspy.Highs()
    for name, value in (_OPTIONS | {"time_limit": run.remaining}).items():
        highs.setOptionValue(name, value)
    height, width = matrix.shape
    row, column = np.nonzero(matrix)
    highs.addVars(width, *columns)
    highs.changeColsCost(width, np.arange(width), cost)
    highs.addRows(height, *rows, len(row), np.searchsorted(row, np.arange(height)), column, matrix[row, column])
    if matrix.size > _SUPERVISED_CELLS:
        highs.HandleUserInterrupt = True
        run.supervise(highs.run, highs.cancelSolve)
    else:
        highs.run()
    status = highs.getModelStatus()
    if status in (highspy.HighsModelStatus.kTimeLimit, highspy.HighsModelStatus.kInterrupt):
        raise Expired
    if status != highspy.HighsModelStatus.kOptimal:
        return None
    solution = highs.getSolution()
    return LpSolution(np.array(solution.col_value), np.array(solution.row_dual))
