"""Exact elimination over the whole numbers, by FLINT. It can take minutes, so large matrices go to a worker process."""

import math
from collections.abc import Callable
from typing import TypeVar

import flint
import numpy as np

from prefopt.backends.run import Run
from prefopt.backends.stoppable import stoppable

T = TypeVar("T")

# With no more rows or columns than this, the work ends sooner than a worker would start.
_QUICK_SIDE = 100


def independent_columns(matrix: np.ndarray, run: Run) -> list[int]:
    """The first columns that span the rest."""
    return _within(run, _independent_columns, matrix)


def null_vectors(matrix: np.ndarray, run: Run) -> np.ndarray:
    """Short whole-numbered rows that span the null space exactly."""
    return _within(run, _null_vectors, matrix)


def null_lattice(matrix: np.ndarray, run: Run) -> np.ndarray:
    """Short rows of which every whole-numbered vector of the null space is a whole-numbered combination."""
    return _within(run, _null_lattice, matrix)


def _within(run: Run, work: Callable[[np.ndarray], T], matrix: np.ndarray) -> T:
    return work(matrix) if max(matrix.shape) <= _QUICK_SIDE else stoppable(run, work, matrix)


def _independent_columns(matrix: np.ndarray) -> list[int]:
    echelon, _, rank = _exact(matrix).rref()
    pivots, column = [], 0
    for row in range(rank):
        while not echelon[row, column]:
            column += 1
        pivots.append(column)
    return pivots


def _null_vectors(matrix: np.ndarray) -> np.ndarray:
    columns, nullity = _exact(matrix).nullspace()
    rows = [[int(columns[entry, row]) for entry in range(matrix.shape[1])] for row in range(nullity)]
    rows = [[entry // common for entry in row] for row in rows for common in [math.gcd(*row)]]
    if nullity > 1:
        rows = [[int(entry) for entry in row] for row in flint.fmpz_mat(rows).lll().tolist()]
    return np.array(rows, dtype=object).reshape(nullity, matrix.shape[1])


def _null_lattice(matrix: np.ndarray) -> np.ndarray:
    # Missing the null space costs so much that the reduced basis starts with the vectors that lie in it.
    size, costly = matrix.shape[1], matrix.T.astype(int).astype(object) * 2**40
    reduced = np.array(_exact(np.hstack([np.eye(size, dtype=int), costly])).lll().tolist(), dtype=object)
    return np.frompyfunc(int, 1, 1)(reduced[[not any(row) for row in reduced[:, size:]], :size])


def _exact(matrix: np.ndarray) -> flint.fmpz_mat:
    return flint.fmpz_mat(*matrix.shape, [int(entry) for entry in matrix.ravel().tolist()])
