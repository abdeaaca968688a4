"""A program restated so that its small numbers clear a solver's tolerances, and the answer taken back.

Models are written in the problem's own units, in which a chance may be 1e-10. Solvers drop such a coefficient, or let
a row be missed by more than it is worth. Rows and the objective are scaled by powers of two, which loses no digits.
"""

import dataclasses

import numpy as np
from scipy import sparse

from prefopt.backends.solver import Arrays, Solution

# What a row's smallest entry is raised to, as long as its largest stays under the cap. The model's own rows are mostly
# equalities, which rounding would break if they were magnified as much as the user's.
_ADDED_FLOOR, _ADDED_CAP = 1e-3, 1e9
_OWN_FLOOR, _OWN_CAP = 1e-7, 1e3
_OBJECTIVE_CAP = 1e4


class Scaling:
    """`arrays` is the program in the variables x / `sizes`. `added` marks the user's rows."""

    def __init__(self, original: Arrays, sizes: np.ndarray, added: np.ndarray, keep_objective: bool = False) -> None:
        self._sizes = sizes if original.integer is None else np.where(original.integer, 1.0, sizes)
        by_column = sparse.diags_array(self._sizes)
        matrix = sparse.csr_array(original.matrix @ by_column)
        self._rows = _row_factors(matrix, added)
        cost = original.cost * self._sizes
        hessian = None if original.hessian is None else sparse.csr_array(by_column @ original.hessian @ by_column)
        terms = abs(np.concatenate([cost[cost != 0], [] if hessian is None else hessian.data]))
        self._objective = 1.0
        if len(terms) and not keep_objective:
            self._objective = float(_factor(terms.min(), terms.max(), 1.0, _OBJECTIVE_CAP))
        self.arrays = original._replace(
            cost=cost * self._objective,
            matrix=sparse.csr_array(sparse.diags_array(self._rows) @ matrix),
            rows=(original.rows[0] * self._rows, original.rows[1] * self._rows),
            columns=(original.columns[0] / self._sizes, original.columns[1] / self._sizes),
            offset=original.offset * self._objective,
            hessian=None if hessian is None else hessian * self._objective,
        )

    def scaled_values(self, values: np.ndarray) -> np.ndarray:
        return values / self._sizes

    def original_objective(self, value: float) -> float:
        return value / self._objective

    def original(self, solution: Solution) -> Solution:
        outcome, values, duals = solution
        objective, bound = (
            None if value is None else self.original_objective(value) for value in (outcome.objective, outcome.bound)
        )
        return Solution(
            dataclasses.replace(outcome, objective=objective, bound=bound),
            None if values is None else values * self._sizes,
            None if duals is None else duals * self._rows / self._objective,
        )


def _row_factors(matrix: sparse.csr_array, added: np.ndarray) -> np.ndarray:
    """What to multiply each row by. It is 1 for a row whose entries are of an ordinary size."""
    factors, filled = np.ones(matrix.shape[0]), np.diff(matrix.indptr) > 0
    if filled.any():
        entries, starts = abs(matrix.data), matrix.indptr[:-1][filled]
        floor, cap = np.where(added[filled], [[_ADDED_FLOOR], [_ADDED_CAP]], [[_OWN_FLOOR], [_OWN_CAP]])
        smallest, largest = np.minimum.reduceat(entries, starts), np.maximum.reduceat(entries, starts)
        factors[filled] = _factor(smallest, largest, floor, cap)
    return factors


def _factor(
    smallest: np.ndarray, largest: np.ndarray, floor: np.ndarray | float, cap: np.ndarray | float
) -> np.ndarray:
    wanted = np.clip(floor / smallest, 1 / largest, cap / largest)
    return 2.0 ** np.floor(np.log2(np.maximum(wanted, 1)))
