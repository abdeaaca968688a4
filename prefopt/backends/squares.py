"""A convex quadratic objective as a sum of squares.

Multiplied out, a singular one does not look convex to SCIP, which then branches for ever on unbounded variables. HiGHS
has the opposite fault: it takes any objective for convex, and would call a local optimum optimal.
"""

import numpy as np
from scipy import sparse
from scipy.linalg import lapack

from prefopt.backends.solver import Arrays

# These are for a matrix that has been scaled to a diagonal of ones.
_NOISE, _SAFE_PIVOT, _MISFIT = 1e-12, 1e-3, 1e-9


def square_root(hessian: sparse.csr_array) -> sparse.csr_array | None:
    """A matrix L with L.T @ L equal to `hessian`, or None if there is none because the objective is not convex."""
    diagonal = hessian.diagonal()
    size = np.sqrt(np.where(diagonal > 0, diagonal, 1))
    unit = sparse.csr_array(sparse.diags_array(1 / size) @ hessian @ sparse.diags_array(1 / size))
    if (np.diff(_cleaned(unit, 0).indptr) > 0)[diagonal <= 0].any():
        return None
    rest, parts = unit, []
    while len(pivots := _unconnected_pivots(rest)):
        parts.append(sparse.diags_array(rest.diagonal()[pivots] ** -0.5) @ rest[pivots])
        rest = _cleaned(rest - parts[-1].T @ parts[-1])
    root = _cleaned(sparse.vstack([*parts, _dense_root(rest)]))
    if abs((unit - root.T @ root).data).max(initial=0) > _MISFIT:
        return None
    return sparse.csr_array(root @ sparse.diags_array(size))


def is_convex(arrays: Arrays) -> bool:
    """Whether a local optimum of the objective is a global one, given its sense."""
    return arrays.hessian is None or square_root(-arrays.hessian if arrays.maximise else arrays.hessian) is not None


def as_squares(arrays: Arrays) -> Arrays:
    """The same program with a further column and two rows for each square, or unchanged if it is not convex.

    The rows hold the column above a term and above its negative. SCIP's presolve would substitute an equation back in.
    """
    sign = -1 if arrays.maximise else 1
    if arrays.hessian is None or (root := square_root(sign * arrays.hessian / 2)) is None:
        return arrays
    zeros, width, identity = np.zeros(root.shape[0]), len(arrays.cost), sparse.eye_array(root.shape[0])
    return arrays._replace(
        cost=np.append(arrays.cost, zeros),
        matrix=sparse.block_array([[arrays.matrix, None], [-root, identity], [root, identity]], format="csr"),
        rows=(np.append(arrays.rows[0], [zeros, zeros]), np.append(arrays.rows[1], [zeros + np.inf] * 2)),
        columns=(np.append(arrays.columns[0], zeros), np.append(arrays.columns[1], zeros + np.inf)),
        integer=None if arrays.integer is None else np.append(arrays.integer, zeros.astype(bool)),
        hessian=sparse.diags_array(np.append(np.zeros(width), zeros + 2 * sign), format="csr"),
    )


def _unconnected_pivots(matrix: sparse.csr_array) -> np.ndarray:
    """Rows with fewer entries than all their neighbours, which can be eliminated at once and cause little fill.

    There are none when so few qualify that a dense factorisation will be quicker.
    """
    counts = np.diff(matrix.indptr)
    filled = np.flatnonzero(counts)
    if not len(filled):
        return filled
    rank = np.where(matrix.diagonal() > _SAFE_PIVOT, counts + np.random.default_rng(0).random(len(counts)), np.inf)
    least_nearby = np.minimum.reduceat(rank[matrix.indices], matrix.indptr[filled])
    pivots = filled[np.isfinite(least_nearby) & (rank[filled] == least_nearby)]
    return pivots if 20 * len(pivots) >= len(filled) else pivots[:0]


def _dense_root(matrix: sparse.csr_array) -> sparse.csr_array:
    """By Cholesky's method with pivoting, which stops at the rank."""
    filled = np.flatnonzero(np.diff(matrix.indptr))
    if matrix.diagonal().max(initial=0) <= _MISFIT / 10:
        return sparse.csr_array((0, matrix.shape[1]))
    factor, pivots, rank, _ = lapack.dpstrf(matrix[filled][:, filled].toarray(), tol=_MISFIT / 10)
    found = sparse.coo_array(np.triu(factor[:rank]))
    return sparse.csr_array((found.data, (found.row, filled[pivots - 1][found.col])), shape=(rank, matrix.shape[1]))


def _cleaned(matrix: sparse.sparray, noise: float = _NOISE) -> sparse.csr_array:
    cleaned = sparse.csr_array(matrix, copy=True)
    cleaned.data[abs(cleaned.data) <= noise] = 0
    cleaned.eliminate_zeros()
    return cleaned
