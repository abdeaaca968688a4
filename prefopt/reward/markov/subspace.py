"""Coordinates in floating point for the rewards that respect every tie, for a matrix with no small whole multiple.

They only guide the search. What it finds is then checked on the matrix itself.
"""

import numpy as np

from prefopt.backends.run import Run
from prefopt.order.poset import Floats, Ints
from prefopt.order.quotient import Quotient
from prefopt.reward.check import return_noise
from prefopt.reward.design import Design
from prefopt.reward.markov.coordinates import Coordinates

# With each column measured in its own range, smaller singular values are taken for rounding.
_TIED, _FLAT = 1e-12, 1e-10
_CANCELLED = 1e-9
_CELLS_AT_ONCE = 2_000_000


class Subspace(Coordinates):
    """Returns are counted from those of the first class, and each coordinate spreads them by about 1."""

    exact = False

    def __init__(self, design: Design, quotient: Quotient, run: Run) -> None:
        super().__init__(design.matrix, quotient)
        self._design, classes = design, quotient.poset.size
        _, spread, directions = np.linalg.svd(_triangle(design, self.ties, run))
        kernel = directions[spread <= _TIED * len(self.ties) ** 0.5].T
        against_first = np.column_stack([quotient.representative, np.full(classes, quotient.representative[0])])
        _, spread, directions = np.linalg.svd(_triangle(design, against_first, run) @ kernel, full_matrices=False)
        kept = spread > _FLAT * classes**0.5
        self.basis = design.per_range[:, None] * (kernel @ directions[kept].T) * (classes**0.5 / spread[kept])
        self._origin = self.visits[[0]].toarray()

    def features(self, classes: Ints) -> np.ndarray:
        return (self.visits[classes].toarray() - self._origin) @ self.basis

    def returns(self, x: np.ndarray) -> np.ndarray:
        """Those that differ by no more than rounding are made equal."""
        weights = self.basis @ x
        returns = self.visits @ weights
        sorting = np.argsort(returns)
        listed = returns[sorting] - returns[0]
        rises = np.diff(listed, prepend=-np.inf) > 2 * return_noise(self._design, weights, bool(len(self.ties)))
        returns[sorting] = listed[rises][np.cumsum(rises) - 1]
        return returns

    def rounded(self, x: np.ndarray) -> np.ndarray:
        return x

    def circuit(self, pairs: Ints, guess: np.ndarray) -> list[float] | None:
        left, spread, _ = np.linalg.svd(self.leads(pairs), full_matrices=False)
        reached = left[:, spread > _CANCELLED]
        weights = guess - reached @ (reached.T @ guess)
        weights[abs(weights) < 1e-12 * guess.sum()] = 0
        return weights.tolist() if weights.sum() > guess.sum() / 2 and weights.min() >= 0 else None


def _triangle(design: Design, pairs: Ints, run: Run) -> Floats:
    """A square matrix with the singular values and directions of these pairs' differences, in units of the ranges."""
    size = design.matrix.shape[1]
    triangle, height = np.zeros((size, size)), max(size, _CELLS_AT_ONCE // max(size, 1))
    for start in range(0, len(pairs), height):
        run.check()
        first, second = pairs[start : start + height].T
        block = (design.matrix[first] - design.matrix[second]).toarray() * design.per_range
        triangle = np.asarray(np.linalg.qr(np.vstack([triangle, block]), mode="r"))
    return triangle
