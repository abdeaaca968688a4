"""A reward that knows its kind. A user's array becomes one at the boundary, and only there is its shape read."""

import functools
import itertools
import math
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import TYPE_CHECKING, Any

import numpy as np

from prefopt.checkpoints import paced
from prefopt.errors import InputError
from prefopt.mdp.probability import as_number, rectangular, to_fraction
from prefopt.mdp.trajectories import ENDED, Trajectories

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False)
class Reward:
    """`table` is (stages, S, A, objectives), in floats or exact numbers. A stationary reward holds one stage for all.

    A `scalar` reward came without an axis of objectives, so its returns are numbers and not vectors of length 1.

    >>> reward = Reward.of([[1, 2]], (3, 1, 2))
    >>> reward.stationary, reward.objectives, reward.array.shape
    (True, 1, (3, 1, 2, 1))
    """

    table: np.ndarray
    horizon: int
    stationary: bool = False
    scalar: bool = False

    @classmethod
    def of(cls, reward: Any, shape: tuple[int, int, int]) -> "Reward":
        """From an array (S, A), (H, S, A) or (H, S, A, m), where `shape` is (H, S, A). Only floats stay inexact."""
        if isinstance(reward, Reward) and reward.shape == shape:
            return reward
        table = reward.array if isinstance(reward, Reward) else rectangular(reward, "The reward")
        stationary, scalar = table.shape == shape[1:], table.ndim < 4
        if not (stationary or (table.shape[:3] == shape and table.ndim <= 4 and table.size)):
            raise InputError(
                f"The reward has shape {table.shape}. Give (S, A), (H, S, A) or (H, S, A, m), with {shape=}."
            )
        if table.dtype.kind != "f" or not np.isfinite(table).all():
            table = np.frompyfunc(lambda value: as_number(value, "The reward"), 1, 1)(table)
        stages = 1 if stationary else shape[0]
        return cls(table.reshape(stages, *shape[1:], -1), shape[0], stationary, scalar)

    @classmethod
    def from_stages(cls, reward: Any) -> "Reward":
        """From an array (H, S, A), as floats, where no MDP says what the sizes are."""
        try:
            array = np.asarray(reward, dtype=float)
        except (TypeError, ValueError) as error:
            raise InputError(
                f"The reward is not an array of numbers ({error}); give one of shape (H, S, A)."
            ) from error
        if array.ndim != 3 or not array.size:
            raise InputError(f"The reward has shape {array.shape}; give one of shape (H, S, A).")
        if not np.isfinite(array).all():
            raise InputError("The reward holds NaN or an infinity; give finite numbers.")
        return cls(array[..., None], len(array), scalar=True)

    @property
    def shape(self) -> tuple[int, int, int]:
        """(H, S, A)."""
        return self.horizon, self.table.shape[1], self.table.shape[2]

    @property
    def objectives(self) -> int:
        return self.table.shape[-1]

    @property
    def array(self) -> np.ndarray:
        """A read-only view (H, S, A, m), whatever the kind."""
        return np.broadcast_to(self.table, (*self.shape, self.objectives))

    def single(self) -> np.ndarray:
        """A read-only view (H, S, A) of a reward that must have one objective."""
        if self.objectives != 1:
            raise InputError(f"This reward has {self.objectives} objectives. Weight them into one: reward @ weights.")
        return self.array[..., 0]

    def weighted(self, weights: np.ndarray) -> "Reward":
        """The weighted sum of the objectives, in floats."""
        return replace(self, table=(self.table.astype(float) @ weights)[..., None], scalar=True)

    def to_frame(self, states: Sequence[Hashable], actions: Sequence[Hashable]) -> "pd.DataFrame":
        """A row for each stage (from 1), state and action. The values are under "reward" if scalar, or r1, r2, ..."""
        import pandas as pd

        rows = itertools.product(range(1, self.horizon + 1), states, actions)
        frame = pd.DataFrame(rows, columns=["stage", "state", "action"])
        columns = ["reward"] if self.scalar else [f"r{j + 1}" for j in range(self.objectives)]
        frame[columns] = self.array.reshape(-1, self.objectives)
        return frame

    def exact_returns(self, trajectories: Trajectories) -> np.ndarray:
        """Fractions (N, m). They are summed exactly, so that the same rewards in another sequence give a tie."""
        exact = np.frompyfunc(to_fraction, 1, 1)(self.table)
        scale = math.lcm(*{value.denominator for value in exact.flat})
        whole = replace(self, table=np.frompyfunc(lambda value: int(value * scale), 1, 1)(exact))
        total = np.zeros((len(trajectories), self.objectives), dtype=object)
        for stage, cells in paced(zip(whole.array, trajectories.cells.T, strict=True), 1):
            moving = cells != ENDED
            total[moving] += stage.reshape(-1, self.objectives)[cells[moving]]
        return np.asarray(np.frompyfunc(functools.cache(lambda value: Fraction(value, scale)), 1, 1)(total))
