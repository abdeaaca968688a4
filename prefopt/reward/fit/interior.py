"""One objective of a fit with free open pairs, by an interior point method.

    minimise    ‖e‖²   where   e = u − Br − offset
    subject to  u[x] ≥ u[y] + ε  for each edge,      0 ≤ u ≤ 1

The edges form no chain, so the best u for a given r is no isotonic regression that is quick to solve.
"""

import contextlib

import numpy as np
from scipy import sparse

from prefopt.backends.clarabel import Clarabel
from prefopt.backends.run import Expired, Run
from prefopt.backends.solver import Arrays, Tuning
from prefopt.order.poset import Floats
from prefopt.reward.design import Design
from prefopt.reward.fit.descent import descend
from prefopt.reward.fit.gaps import Gaps
from prefopt.reward.fit.newton import ABSOLUTE_GAP, FREE_RELATIVE_GAP, Component

# With the usual regularisation of 1e-8, about one solve in fifty stalls before its bound is tight.
_TUNING = Tuning(interior_gap=1e-12, feasibility=1e-12, regularisation=1e-11)


def fit_interior(design: Design, gaps: Gaps, run: Run, start: np.ndarray | None = None) -> Component:
    """`start` is a guess at the returns. If the run ends first, steps of descent stand in for the solver."""
    guess = gaps.even if start is None else gaps.nearest(start).utility
    none = np.zeros(len(gaps.edges))
    with contextlib.suppress(Expired):
        design.factorise(run)
        if (first := bounded_component(design, gaps, guess, none)).eta <= ABSOLUTE_GAP * gaps.gap**2:
            return first
        _, values, duals = Clarabel().solve_arrays(_program(design, gaps), run, _TUNING)
        if values is None or duals is None:
            return first
        levels = values[: gaps.quotient.poset.size] * gaps.gap
        utility = gaps.nearest(levels[gaps.quotient.class_of]).utility
        found = bounded_component(design, gaps, utility, np.maximum(duals[: len(gaps.edges)], 0) * gaps.gap)
        return found if found.certified or found.eta <= first.eta else first
    coefficients = descend(design, guess, gaps, run)
    values = design.returns(coefficients)
    utility = gaps.nearest(values).utility
    return Component(utility, coefficients, float(np.sum((utility - values) ** 2)), 0.0, FREE_RELATIVE_GAP, none)


def bounded_component(design: Design, gaps: Gaps, utility: np.ndarray, multipliers: Floats) -> Component:
    """The best reward for an allowed utility, and the bound that these multipliers prove."""
    coefficients = design.least_squares(utility)
    residual = utility - design.returns(coefficients)
    eta = float(residual @ residual)
    lower = min(eta, gaps.lower_bound(design, residual, multipliers))
    return Component(utility, coefficients, eta, lower, FREE_RELATIVE_GAP, multipliers)


def _program(design: Design, gaps: Gaps) -> Arrays:
    """In units of the gap, over the columns (u, the reward, e). The edges' rows come first."""
    quotient, (count, size) = gaps.quotient, design.matrix.shape
    classes, edges = quotient.poset.size, len(gaps.edges)
    if 4 * design.matrix.nnz > count * size:
        # A full matrix loses nothing by being made orthonormal, which also takes away the features' units.
        returns = sparse.csr_array(design.returns(design.basis) * count**0.5)
    else:
        returns = sparse.hstack([design.matrix, sparse.csr_array(np.ones((count, 1)))])
    members = sparse.csr_array((np.ones(count), (np.arange(count), quotient.class_of)))
    places = np.repeat(np.arange(edges), 2), gaps.edges.ravel()
    steps = sparse.csr_array((np.tile([1.0, -1.0], edges), places), shape=(edges, classes))
    matrix = sparse.block_array([[steps, None, None], [members, -returns, -sparse.eye_array(count)]], format="csr")
    # The edges keep every other class between the bounds.
    lowest, highest = np.full((2, matrix.shape[1]), np.inf) * [[-1], [1]]
    lowest[np.setdiff1d(np.arange(classes), gaps.edges[:, 0])] = 0
    highest[np.setdiff1d(np.arange(classes), gaps.edges[:, 1])] = 1 / gaps.gap
    rows = np.repeat([1.0, 0.0], [edges, count]), np.repeat([np.inf, 0.0], [edges, count])
    hessian = sparse.diags_array(np.repeat([0.0, 1.0], [matrix.shape[1] - count, count]))
    return Arrays(np.zeros(matrix.shape[1]), matrix, rows, (lowest, highest), hessian=hessian)
