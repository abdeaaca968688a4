"""Dense linear algebra under a run's limits. Small work is always completed, and large work raises Expired."""

import numpy as np
from scipy import sparse

from prefopt.backends.run import Run
from prefopt.backends.stoppable import stoppable
from prefopt.mdp.features import gram

# Up to this many rows, a symmetric matrix is diagonalised in a few tenths of a second.
QUICK_ROWS = 1200
# Each is about a tenth of a second's work.
_DENSE_PRODUCTS = 3_000_000_000
_SPARSE_PRODUCTS = 30_000_000


def eigh(matrix: np.ndarray, run: Run) -> tuple[np.ndarray, np.ndarray]:
    """The eigenvalues and eigenvectors of a symmetric matrix."""
    if len(matrix) <= QUICK_ROWS:
        return np.linalg.eigh(matrix)
    return stoppable(run, np.linalg.eigh, matrix)


def product(left: np.ndarray, right: np.ndarray, run: Run) -> np.ndarray:
    """`left @ right`, some rows at a time."""
    height = max(1, _DENSE_PRODUCTS // max(right.size, 1))
    result = np.empty((len(left), right.shape[1]))
    for start in range(0, len(left), height):
        if start:
            run.check()
        np.matmul(left[start : start + height], right, out=result[start : start + height])
    return result


def gram_of(matrix: sparse.csr_array, run: Run) -> np.ndarray:
    """XᵀX as a dense array, some rows of X at a time."""
    rows, columns = matrix.shape
    height = max(1, int(_SPARSE_PRODUCTS / max(matrix.nnz / max(rows, 1), 1) ** 2))
    if 20 * matrix.nnz >= rows * columns:
        # Rows this full are multiplied as dense ones.
        height = max(1, _DENSE_PRODUCTS // max(columns, 100) ** 2)
    if rows <= height:
        return gram(matrix)
    total = np.zeros((columns, columns))
    for start in range(0, rows, height):
        run.check()
        total += gram(matrix[start : start + height])
    return total
