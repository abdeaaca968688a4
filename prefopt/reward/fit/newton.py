"""The structured solver for one component.

With the best utility substituted, η is a convex piecewise quadratic in the reward. A semismooth Newton step solves the
current piece exactly, so the method ends after finitely many steps.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from prefopt.backends.dense import QUICK_ROWS, eigh, gram_of, product
from prefopt.backends.run import Expired, Run
from prefopt.order.poset import Bools, Ints
from prefopt.reward.design import Design
from prefopt.reward.fit.descent import descend
from prefopt.reward.fit.ladder import Ladder, Nearest

RELATIVE_GAP, ABSOLUTE_GAP = 1e-8, 1e-12
# With free open pairs the bound loses what the solver leaves in each multiplier, so it is less sharp.
FREE_RELATIVE_GAP = 1e-6
_MOST_STEPS = 500
_MOST_TRIALS = 40
_DENSE_CELLS = 40_000_000
# Past this many entries in the matrix, even the bound of a fit takes a noticeable time.
_QUICK_VISITS = 10_000_000


@dataclass(frozen=True, eq=False)
class Component:
    """One objective's utility by trajectory, its coefficients (reward entries, then the offset), and bounds on η."""

    utility: np.ndarray
    coefficients: np.ndarray
    eta: float
    lower: float
    # How near the bounds must be, as a share of η, and with free open pairs the multipliers that prove the lower one.
    relative_gap: float = RELATIVE_GAP
    multipliers: np.ndarray | None = None

    @property
    def certified(self) -> bool:
        return self.eta - self.lower <= self.relative_gap * self.eta + ABSOLUTE_GAP

    def bounded_by(self, lower: float) -> "Component":
        return replace(self, lower=min(self.eta, max(self.lower, lower)))


def component(design: Design, ladder: Ladder, utility: np.ndarray) -> Component:
    """The best reward for an allowed utility, and how far any other pair could improve on it."""
    coefficients = design.least_squares(utility)
    residual = utility - design.returns(coefficients)
    eta = float(residual @ residual)
    return Component(utility, coefficients, eta, min(eta, ladder.lower_bound(design, residual)))


def fit_newton(design: Design, ladder: Ladder, run: Run, start: np.ndarray | None = None) -> Component:
    """`start` is a guess at the returns. If the run ends first, the last iterate comes back with its bound."""
    guess = ladder.even if start is None else start
    rough = None
    if run.expired and design.matrix.nnz > _QUICK_VISITS:
        return _rough(design, ladder, guess, run)
    if design.matrix.shape[1] > QUICK_ROWS:
        # Here a Newton step takes seconds, and hundreds of cheap steps take less than one of them.
        rough = _rough(design, ladder, guess, run)
        if run.expired:
            return rough
        guess = rough.utility if start is None else start
    try:
        design.factorise(run)
    except Expired:
        return rough or _rough(design, ladder, guess, run)
    return _newton_steps(design, ladder, guess, run)


def _rough(design: Design, ladder: Ladder, guess: np.ndarray, run: Run) -> Component:
    coefficients = descend(design, guess, ladder, run)
    values = design.returns(coefficients)
    utility = ladder.nearest(values).utility
    return Component(utility, coefficients, float(np.sum((utility - values) ** 2)), 0.0)


def _newton_steps(design: Design, ladder: Ladder, guess: np.ndarray, run: Run) -> Component:
    values = design.returns(design.basis @ design.coordinates(guess))
    nearest = ladder.nearest(values)
    previous = np.inf
    for _ in range(_MOST_STEPS):
        residual = nearest.utility - values
        eta, pull = residual @ residual, design.coordinates(residual)
        # Within the absolute gap of 0 any fit is certified, so it goes on only while it still gains.
        if run.expired or eta < 1e-26 or 0.99 * previous < eta < ABSOLUTE_GAP:
            break
        previous = eta
        if pull @ pull <= 1e-14 * eta:
            found = component(design, ladder, nearest.utility)
            if found.eta - found.lower <= 0.1 * RELATIVE_GAP * found.eta:
                return found
        try:
            curvature, axes = eigh(_hessian(design, ladder, nearest, run), run)
        except Expired:
            break
        step = axes @ (axes.T @ pull / np.maximum(curvature, 1e-12))
        change = design.returns(design.basis @ step)
        if pull @ step <= 1e-14 * eta + 1e-24:
            # A step this small would be lost in the returns' rounding, but still sharpens the residual and its bound.
            lower = ladder.lower_bound(design, residual - change + _followed(ladder, nearest, change))
            found = component(design, ladder, nearest.utility).bounded_by(lower)
            if found.certified or pull @ step <= 1e-26 * max(eta, 1):
                return found
        moved = _line_search(ladder, values, change, float(pull @ step))
        if moved is None:
            break
        values, nearest = moved
    return component(design, ladder, nearest.utility)


def _followed(ladder: Ladder, nearest: Nearest, change: np.ndarray) -> np.ndarray:
    """How the nearest utility moves with a small change in the returns."""
    block_of = nearest.block[ladder.rung]
    return (np.bincount(block_of, change) / np.bincount(nearest.block, ladder.sizes) * ~nearest.pinned)[block_of]


def _hessian(design: Design, ladder: Ladder, nearest: Nearest, run: Run) -> np.ndarray:
    """In the orthonormal basis. A free block follows its mean return, so only the spread inside it costs anything."""
    weight = np.bincount(nearest.block, ladder.sizes)
    block_of = nearest.block[ladder.rung]
    pooled = (weight > 1) & ~nearest.pinned
    rows = np.flatnonzero((pooled | nearest.pinned)[block_of])
    if len(weight) <= len(rows) and len(weight) * design.matrix.shape[1] <= _DENSE_CELLS:
        return _from_block_sums(design, block_of, weight, ~nearest.pinned, run)
    part = sparse.hstack([design.matrix[rows], sparse.csr_array(np.ones((len(rows), 1)))], format="csr")
    inside = np.flatnonzero(pooled[block_of[rows]])
    blocks = block_of[rows[inside]]
    averaging = sparse.csr_array(
        (weight[blocks] ** -0.5, ((np.cumsum(pooled) - 1)[blocks], inside)), shape=(int(pooled.sum()), len(rows))
    )
    return _in_basis(design, gram_of(part, run) - gram_of(averaging @ part, run), run)


def _from_block_sums(design: Design, block_of: Ints, weight: np.ndarray, free: Bools, run: Run) -> np.ndarray:
    """The same, as the identity less what the free blocks follow. With few blocks, one pass is enough."""
    matrix = design.matrix
    places = np.repeat(block_of.astype(np.int32), np.diff(matrix.indptr)), matrix.indices
    sums = sparse.coo_array((matrix.data, places), shape=(len(weight), matrix.shape[1])).toarray()
    share = free / np.sqrt(weight)
    sums *= share[:, None]
    sizes = weight * share
    cross = sizes @ sums
    followed = np.block([[product(sums.T, sums, run), cross[:, None]], [cross, sizes @ sizes]])
    return np.eye(design.basis.shape[1]) - _in_basis(design, followed, run)


def _in_basis(design: Design, form: np.ndarray, run: Run) -> np.ndarray:
    return product(product(design.basis.T, form, run), design.basis, run)


def _line_search(
    ladder: Ladder, values: np.ndarray, change: np.ndarray, slope: float
) -> tuple[np.ndarray, Nearest] | None:
    """The full step if η still falls there, or else a point near the minimum on the line.

    Only slopes are compared, since they keep their sign long after η has stopped changing in floating point.
    """
    low, high, at_low, at_high, length = 0.0, 1.0, slope, 0.0, 1.0
    best = None
    for trial in range(_MOST_TRIALS):
        moved = values + length * change
        nearest = ladder.nearest(moved)
        descent = float((nearest.utility - moved) @ change)
        if descent >= -1e-6 * slope:
            best, low, at_low = (moved, nearest), length, descent
            if not trial or descent <= 0.3 * slope:
                break
        else:
            high, at_high = length, descent
        secant = low + (high - low) * at_low / (at_low - at_high)
        length = secant if trial % 2 == 0 else (low * high) ** 0.5 if low else high / 4
    return best
