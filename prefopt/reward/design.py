"""The paper's matrix B, which turns a reward into the returns of trajectories.

B never has full column rank, so the paper's inverse does not exist. Here the reward of least norm is taken.
"""

from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse

from prefopt import limits
from prefopt.arguments import whole
from prefopt.errors import InputError
from prefopt.order.poset import Bools, Ints


class Design:
    """`matrix` has a row per trajectory, and a column for each reward entry that one of them visits."""

    def __init__(
        self, trajectories: Any, count: int, states: int | None, actions: int | None, stationary: bool
    ) -> None:
        steps = _checked_steps(trajectories, count)
        state, action = steps[..., 0], steps[..., 1]
        self.stationary = stationary
        self.shape = (steps.shape[1], _extent("states", states, state), _extent("actions", actions, action))
        horizon, per_stage = self.shape[0], self.shape[1] * self.shape[2]
        limits.DECISIONS.require(horizon * per_stage, "A reward for these trajectories has")
        live = state >= 0
        entries = state.astype(np.int32) * np.int32(self.shape[2]) + action.astype(np.int32)
        if not stationary:
            entries += np.arange(horizon, dtype=np.int32) * per_stage
        flat = entries.ravel() if live.all() else entries[live]
        seen = np.bincount(flat, minlength=per_stage * (1 if stationary else horizon)) > 0
        self._entries = np.flatnonzero(seen)
        limits.REWARD_ENTRIES.require(len(self._entries), "These trajectories have")
        starts = np.concatenate([[0], np.cumsum(np.count_nonzero(live, axis=1))]).astype(np.int32)
        columns = (np.cumsum(seen, dtype=np.int32) - 1)[flat]
        self.matrix = sparse.csr_array((np.ones(len(flat)), columns, starts), shape=(count, len(self._entries)))
        if stationary:
            self.matrix.sum_duplicates()
        # When every trajectory has a first step, a constant on that stage does the work of an offset.
        self.has_offset = stationary or not live[:, 0].all()

    @cached_property
    def gram(self) -> np.ndarray:
        return (self.matrix.T @ self.matrix).toarray()

    @cached_property
    def basis(self) -> np.ndarray:
        """Coefficients (reward entries, then the offset) whose returns are an orthonormal basis of all returns."""
        count, size = self.matrix.shape
        means = self.matrix.sum(axis=0) / count * self.has_offset
        spread, directions = np.linalg.eigh(self.gram - count * np.outer(means, means))
        kept = spread > 1e-13 * max(size, 10) * self.gram.max(initial=1)
        rewards = directions[:, kept] / np.sqrt(spread[kept])
        basis = np.vstack([rewards, -means @ rewards])
        return np.column_stack([basis, np.append(np.zeros(size), count**-0.5)]) if self.has_offset else basis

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
        stages = 1 if self.stationary else self.shape[0]
        table = np.zeros((stages * self.shape[1] * self.shape[2], rewards.shape[1]), dtype=rewards.dtype)
        table[self._entries] = rewards
        return np.repeat(table.reshape(stages, *self.shape[1:], -1), self.shape[0] // stages, axis=0)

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


def _checked_steps(trajectories: Any, count: int) -> Ints:
    try:
        steps = np.asarray(trajectories)
    except ValueError as error:
        raise InputError("The trajectories differ in length. Pad each with (-1, -1) after it ends.") from error
    if steps.ndim != 3 or steps.shape[2] != 2 or not steps.shape[1] or steps.dtype.kind not in "iu":
        raise InputError(
            f"The trajectories are {steps.dtype} of shape {steps.shape}. Give integers of shape (N, H, 2): "
            "a state and an action at each stage."
        )
    if len(steps) != count:
        raise InputError(
            f"There are {len(steps):,} trajectories for {count:,} items. Give one per item, in their order."
        )
    if steps.min() < 0:
        over = steps[..., 1] < 0
        broken = (steps < -1).any(axis=(1, 2)) | ((steps[..., 0] < 0) & ~over).any(axis=1)
        broken |= (over[:, :-1] & ~over[:, 1:]).any(axis=1)
        if broken.any():
            raise InputError(
                f"Trajectory {broken.argmax()} has a stray negative entry. Use -1 only after it has ended."
            )
        # A terminal state listed with no action earns nothing.
        return np.where(over[..., None], -1, steps)
    return steps


def _extent(name: str, given: int | None, used: Ints) -> int:
    needed = max(int(used.max()) + 1, 1)
    if given is not None and whole(name, given, 0) < needed:
        raise InputError(f"{name} is {given!r}, but the trajectories need at least {needed}. Raise it or leave it out.")
    return int(given or needed)
