"""From trajectories to a matrix. Every reward here is linear: returns = matrix @ weights."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from prefopt.mdp.reward import Reward
from prefopt.mdp.trajectories import ENDED, Trajectories
from prefopt.order.poset import Floats, Ints

_ROWS_AT_ONCE = 2000


@dataclass(frozen=True)
class Features:
    """The visits to each entry of a reward table. Cell c of stage h is column h·SA + c, or c if `stationary`.

    >>> twice = Trajectories.from_array([[(0, 1), (0, 1)]], 1)
    >>> Features(1, 2, 2).matrix(twice).toarray(), Features(1, 2, 2, stationary=True).matrix(twice).toarray()
    (array([[0., 1., 0., 1.]]), array([[0., 2.]]))
    """

    states: int
    actions: int
    horizon: int
    stationary: bool = False

    @property
    def shape(self) -> tuple[int, int, int]:
        return self.horizon, self.states, self.actions

    @property
    def cells(self) -> int:
        return self.states * self.actions

    @property
    def stages(self) -> int:
        """How many stages have weights of their own."""
        return 1 if self.stationary else self.horizon

    @property
    def size(self) -> int:
        return self.stages * self.cells

    @property
    def parameters(self) -> int:
        """What comparisons of whole horizons can identify: a constant added to one stage changes no answer."""
        return self.stages * (self.cells - 1)

    def entries(self, cells: Ints) -> Ints:
        """The column of each step in `Trajectories.cells`. It means nothing after a trajectory's end."""
        if self.stationary:
            return cells
        # A million trajectories come as 32-bit cells, and stay so.
        offsets: Any = np.arange(0, self.size, self.cells, dtype=np.result_type(cells, np.int32))
        return cells + offsets

    def matrix(self, trajectories: Trajectories) -> sparse.csr_array:
        """A row for each trajectory."""
        return self._rows(self.entries(trajectories.cells), trajectories.cells != ENDED)

    def differences(self, first: Trajectories, second: Trajectories) -> sparse.csr_array:
        """A row for each comparison: the first trajectory's less the second's."""
        differ = first.cells != second.cells
        counted = np.hstack([differ & (first.cells != ENDED), differ & (second.cells != ENDED)])
        columns = np.hstack([self.entries(first.cells), self.entries(second.cells)])
        return self._rows(columns, counted, np.repeat([1.0, -1.0], self.horizon))

    def reward(self, weights: np.ndarray) -> Reward:
        """From a row for each column of the matrix, with an entry for each objective."""
        return Reward(weights.reshape(self.stages, self.states, self.actions, -1), self.horizon, self.stationary)

    def centred(self, weights: Floats) -> Floats:
        """One objective's weights in shape (stages, S, A), each stage with mean 0."""
        stages = weights.reshape(self.stages, self.states, self.actions)
        return stages - stages.mean(axis=(1, 2), keepdims=True)

    def contrast_variances(self, covariance: Floats) -> Floats:
        """From the covariance of the weights, the variance of r_h(i) − r_h(j), in shape (stages, SA, SA)."""
        stages = np.arange(self.stages)
        blocks = covariance.reshape(self.stages, self.cells, self.stages, self.cells)[stages, :, stages]
        own = np.diagonal(blocks, axis1=1, axis2=2)
        return np.maximum(own[:, :, None] + own[:, None, :] - 2 * blocks, 0)

    def _rows(self, columns: Ints, counted: np.ndarray, signs: Floats | None = None) -> sparse.csr_array:
        """Each row sums the signs, 1 by default, of its steps that count."""
        starts = np.zeros(len(columns) + 1, dtype=columns.dtype)
        np.cumsum(counted.sum(axis=1), out=starts[1:])
        # The columns are copied even when all count, since SciPy sorts them in place.
        kept = columns.flatten() if starts[-1] == columns.size else columns[counted]
        values = np.ones(len(kept)) if signs is None else (counted * signs)[counted]
        matrix = sparse.csr_array((values, kept, starts), shape=(len(columns), self.size))
        if self.stationary:
            matrix.sum_duplicates()
            matrix.eliminate_zeros()
        return matrix


def gram(matrix: sparse.csr_array, weights: Floats | None = None) -> Floats:
    """XᵀWX, dense."""
    rows, columns = matrix.shape
    # Long trajectories fill the rows, and a sparse product of full rows is many times slower than a dense one.
    # Without weights the dense product is symmetric and takes half the work, so it pays sooner.
    if weights is None and 20 * matrix.nnz < rows * columns:
        return (matrix.T @ matrix).toarray()
    if weights is not None and matrix.nnz <= rows * max(30, columns // 15):
        return (matrix.T @ (matrix * weights[:, None])).toarray()
    total = np.zeros((columns, columns))
    for start in range(0, rows, _ROWS_AT_ONCE):
        block = matrix[start : start + _ROWS_AT_ONCE].toarray()
        total += (block.T if weights is None else block.T * weights[start : start + _ROWS_AT_ONCE]) @ block
    return total
