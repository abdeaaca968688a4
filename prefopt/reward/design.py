"""The paper's matrix B, which turns a reward into the returns of trajectories.

B never has full column rank, so the paper's inverse does not exist. Here the reward of least norm is taken.
"""

import numpy as np
from scipy import sparse

from prefopt import limits
from prefopt.backends.dense import eigh, gram_of
from prefopt.backends.run import Run
from prefopt.errors import InputError
from prefopt.mdp.features import Features
from prefopt.mdp.trajectories import ENDED, Trajectories
from prefopt.order.poset import Bools, Ints


class Design:
    """`matrix` has a row per trajectory, and a column for each reward entry that one of them visits."""

    def __init__(self, trajectories: Trajectories, stationary: bool) -> None:
        self.features = Features(trajectories.states, trajectories.actions, trajectories.horizon, stationary)
        self.shape = self.features.shape
        full = self.features.matrix(trajectories)
        seen = np.zeros(self.features.size, dtype=bool)
        seen[full.indices] = True
        self._entries = np.flatnonzero(seen)
        limits.REWARD_ENTRIES.require(len(self._entries), "These trajectories have")
        columns = full.indices if seen.all() else (np.cumsum(seen, dtype=np.int32) - 1)[full.indices]
        self.matrix = sparse.csr_array((full.data, columns, full.indptr), (len(trajectories), len(self._entries)))
        # When every trajectory has a first step, a constant on that stage does the work of an offset.
        self.has_offset = stationary or bool((trajectories.cells[:, 0] == ENDED).any())
        self._gram: np.ndarray | None = None
        self._basis: np.ndarray | None = None

    def gram(self, run: Run) -> np.ndarray:
        """BᵀB, worked out once. Raises Expired if it is large and the run ends first."""
        if self._gram is None:
            self._gram = gram_of(self.matrix, run)
        return self._gram

    @property
    def basis(self) -> np.ndarray:
        """Coefficients (reward entries, then the offset) whose returns are an orthonormal basis of all returns."""
        return self.factorise(Run()) if self._basis is None else self._basis

    def factorise(self, run: Run) -> np.ndarray:
        """Work out `basis`, once. Raises Expired if it is large and the run ends first."""
        if self._basis is not None:
            return self._basis
        count, size = self.matrix.shape
        gram = self.gram(run)
        means = self.matrix.sum(axis=0) / count if self.has_offset else np.zeros(size)
        spread, directions = eigh(gram - np.outer(count * means, means), run)
        kept = spread > 1e-13 * max(size, 10) * gram.max(initial=1)
        rewards = directions[:, kept] / np.sqrt(spread[kept])
        basis = np.vstack([rewards, -means @ rewards])
        self._basis = np.column_stack([basis, np.append(np.zeros(size), count**-0.5)]) if self.has_offset else basis
        return self._basis

    def returns(self, coefficients: np.ndarray) -> np.ndarray:
        """With the offset added."""
        return self.matrix @ coefficients[:-1] + coefficients[-1]

    def coordinates(self, values: np.ndarray) -> np.ndarray:
        """The projection of values on the trajectories, in the orthonormal basis."""
        return self.basis.T @ np.concatenate([self.matrix.T @ values, values.sum(axis=0, keepdims=True)])

    def least_squares(self, values: np.ndarray) -> np.ndarray:
        """The coefficients whose returns are nearest. A second pass recovers the digits that the Gram matrix lost."""
        first = self.basis @ self.coordinates(values)
        return first + self.basis @ self.coordinates(values - self.returns(first))

    def table(self, rewards: np.ndarray) -> np.ndarray:
        """From a row per visited entry to the array (H, S, A, m), with 0 elsewhere."""
        weights = np.zeros((self.features.size, rewards.shape[1]), dtype=rewards.dtype)
        weights[self._entries] = rewards
        return self.features.reward(weights).array.copy()

    def entries_of(self, reward: np.ndarray) -> np.ndarray:
        """The inverse of `table`."""
        return reward.reshape(-1, reward.shape[-1])[self._entries]

    def column_of(self, stage: int, state: int, action: int) -> int:
        """Stages count from 0 here, as in the reward array."""
        numbered = self.table(np.arange(1, len(self._entries) + 1)[:, None])
        inside = all(0 <= index < size for index, size in zip((stage, state, action), self.shape, strict=True))
        if not inside or not numbered[stage, state, action, 0]:
            raise InputError(f"No trajectory visits reward[{stage}, {state}, {action}], so the model leaves it out.")
        return int(numbered[stage, state, action, 0]) - 1

    @property
    def visited(self) -> Bools:
        return self.table(np.ones((len(self._entries), 1), dtype=bool))[..., 0]

    def fingerprints(self) -> Ints:
        """Random whole-numbered returns. Sums of rows that differ get different ones, barring a 1 in 2^50 chance."""
        weights = np.random.default_rng(0).integers(0, (1 << 60) // self.shape[0], self.matrix.shape[1])
        return self.matrix.astype(np.int64) @ weights
