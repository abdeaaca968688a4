"""One objective's QP with the reward eliminated, which leaves a variable for each class.

With n the classes' shares and A their mean returns in an orthonormal basis, each row times √n, the least error of a
utility u is ‖√n u‖² − ‖Aᵀ√n u‖². From A = U S Vᵀ, that is the least over z of a sum of squares:

    minimise    ‖e‖² + Σ (1 − S²) z²    where   e = √n u − U S z
    subject to  u[x] ≥ u[y] + ε  for each edge,      0 ≤ u ≤ 1
"""

import numpy as np
from scipy import sparse

from prefopt.backends.clarabel import Clarabel
from prefopt.backends.dense import eigh, product
from prefopt.backends.run import Run
from prefopt.backends.solver import Arrays, Tuning
from prefopt.order.poset import Floats
from prefopt.order.quotient import Quotient
from prefopt.reward.fit.gaps import Gaps
from prefopt.reward.fit.ladder import Ladder
from prefopt.reward.unlisted.moments import Moments

_TUNING = Tuning(interior_gap=1e-13, feasibility=1e-13, regularisation=1e-11)
# A class with a smaller share cannot move the error, and a direction with a smaller S² cannot lower it.
_NEGLIGIBLE = 1e-16


def best_utility(moments: Moments, quotient: Quotient, allowed: Ladder | Gaps, run: Run) -> tuple[Floats, Floats]:
    """An allowed utility by outcome, and the edges' multipliers. Raises Expired if the run ends with none."""
    edges = len(allowed.edges)
    if isinstance(allowed, Ladder) and (edges == 1 or not allowed.room):
        return allowed.even, np.zeros(edges)
    _, values, duals = Clarabel().solve_arrays(_program(moments, quotient, allowed, run), run, _TUNING)
    if values is None or duals is None:
        return allowed.even, np.zeros(edges)
    return allowed.nearest(values[quotient.class_of]).utility, np.maximum(duals[:edges], 0)


def _program(moments: Moments, quotient: Quotient, allowed: Ladder | Gaps, run: Run) -> Arrays:
    """Over the columns (u, z, e). The edges' rows come first, and the objective is half the error."""
    classes, edges = quotient.poset.size, len(allowed.edges)
    members = sparse.csr_array((moments.shares, (quotient.class_of, np.arange(len(moments.shares)))))
    counted = np.flatnonzero(members.sum(axis=1) > _NEGLIGIBLE)
    roots = np.sqrt(members.sum(axis=1)[counted])
    squares, reach = _principal_parts(members[counted] @ moments.means / roots[:, None], run)
    places = np.repeat(np.arange(edges), 2), allowed.edges.ravel()
    steps = sparse.csr_array((np.tile([1.0, -1.0], edges), places), shape=(edges, classes))
    weighted = sparse.csr_array((roots, (np.arange(len(counted)), counted)), shape=(len(counted), classes))
    blocks = [[steps, None, None], [weighted, sparse.csr_array(-reach), -sparse.eye_array(len(counted))]]
    matrix = sparse.block_array(blocks, format="csr")
    # The edges keep every other class between the bounds.
    lowest, highest = np.full((2, matrix.shape[1]), np.inf) * [[-1], [1]]
    bottom, top = (np.setdiff1d(np.arange(classes), side) for side in allowed.edges.T)
    lowest[bottom], highest[top] = 0, 1
    if isinstance(allowed, Ladder):
        highest[bottom], lowest[top] = 0, 1
    rows = np.repeat([allowed.gap, 0.0], [edges, len(counted)]), np.repeat([np.inf, 0.0], [edges, len(counted)])
    hessian = sparse.diags_array(np.concatenate([np.zeros(classes), np.maximum(1 - squares, 0), np.ones(len(counted))]))
    return Arrays(np.zeros(matrix.shape[1]), matrix, rows, (lowest, highest), hessian=hessian)


def _principal_parts(matrix: Floats, run: Run) -> tuple[Floats, Floats]:
    """S² and U S of a singular value decomposition, from the smaller of the two Gram matrices."""
    tall = len(matrix) > matrix.shape[1]
    squares, vectors = eigh(product(matrix.T, matrix, run) if tall else product(matrix, matrix.T, run), run)
    squares, vectors = squares[squares > _NEGLIGIBLE], vectors[:, squares > _NEGLIGIBLE]
    return squares, product(matrix, vectors, run) if tall else vectors * np.sqrt(squares)
