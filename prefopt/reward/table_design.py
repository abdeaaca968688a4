"""The matrix of a reward that is a table: by stage or stationary, of (s, a) or of (s, a, s′), perhaps discounted."""

import math
from collections.abc import Hashable
from dataclasses import replace
from fractions import Fraction
from functools import cached_property

import numpy as np
import pandas as pd
from scipy import sparse

from prefopt import limits
from prefopt.errors import InputError
from prefopt.mdp.dynamics import Dynamics, reward_shape
from prefopt.mdp.features import Features, used_columns
from prefopt.mdp.form import Form
from prefopt.mdp.probability import to_fraction
from prefopt.mdp.reward import Names, Payment, Reward, reward_on
from prefopt.mdp.trajectories import ENDED, Trajectories
from prefopt.order.poset import Bools, Ints
from prefopt.reward.design import Design


class TableDesign(Design):
    """A column for each entry of the table that some trajectory visits. `axes` name the states and actions.

    `entries` gives the columns instead, in increasing order, if these trajectories are only some of those that count.
    """

    def __init__(
        self, trajectories: Trajectories, form: Form, axes: Names | None = None, entries: Ints | None = None
    ) -> None:
        # A table by stage absorbs any discount, so it could change no answer.
        self.form = form = form if form.stationary else replace(form, discount=Fraction(1))
        self.trajectories, self.axes = trajectories, axes
        sizes = trajectories.states, trajectories.actions, trajectories.horizon
        self.features = Features(*sizes, form.stationary, form.next_state, form.discount)
        self.shape, self.terms = self.features.shape, 3 * trajectories.horizon
        self._entries, self.matrix = used_columns(self.features.matrix(trajectories))
        if entries is not None:
            rows = self.matrix.data, np.searchsorted(entries, self._entries)[self.matrix.indices], self.matrix.indptr
            self._entries, self.matrix = entries, sparse.csr_array(rows, shape=(len(trajectories), len(entries)))
        limits.REWARD_ENTRIES.require(len(self._entries), "These trajectories have")
        self.has_offset = form.stationary or bool((trajectories.cells[:, 0] == ENDED).any())

    @cached_property
    def denominator(self) -> int:
        endings = (self.trajectories.endings or {}).values() if self.form.next_state else ()
        shares = math.lcm(*(share.denominator for ending in endings for share in ending.values()))
        return shares * to_fraction(self.form.discount).denominator ** (self.shape[0] - 1)

    @cached_property
    def longest_row(self) -> float:
        return float(sum(float(self.form.discount) ** stage for stage in range(self.shape[0])))

    def exact_rows(self, rows: Ints) -> np.ndarray:
        return self.features.exact_matrix(self.trajectories.subset(rows), self._entries)

    @cached_property
    def names(self) -> tuple[Hashable, ...]:
        return tuple(self.features.labels(self._listed, self._axis_names))

    def shown(self, weights: np.ndarray) -> np.ndarray:
        listed = np.zeros((len(self._listed), weights.shape[1]), dtype=weights.dtype)
        listed[np.searchsorted(self._listed, self._entries)] = weights
        return listed

    def columns_of(self, shown: np.ndarray) -> np.ndarray:
        """An array (H, S, A, m) without a discount will do too."""
        return shown.reshape(-1, shown.shape[-1])[np.searchsorted(self._listed, self._entries)]

    def column_of(self, stage: int, state: int, action: int) -> int:
        """Stages count from 0 here, as in the reward array."""
        if self.form.next_state:
            return super().column_of(stage, state, action)
        place = 0 if self.form.stationary and stage in range(self.shape[0]) else stage, state, action
        if place not in self._column_at:
            raise InputError(f"No trajectory visits reward[{stage}, {state}, {action}], so the model leaves it out.")
        return self._column_at[place]

    def public_reward(self, weights: np.ndarray) -> np.ndarray | Reward:
        reward = self._reward(weights)
        return reward if self.form.next_state else reward.array.copy()

    def payment(self, weights: np.ndarray) -> Payment:
        return self._reward(weights)._payment()

    def reward_on(self, mdp: Dynamics, weights: np.ndarray) -> Reward:
        if self.axes is None and self.shape != reward_shape(mdp) and not self._numbers_fit(mdp):
            raise InputError(f"The reward has shape {self.shape}, unlike {mdp!r}. Fit it with states= and actions=.")
        return reward_on(mdp, self._reward(weights))

    def frame(self, weights: np.ndarray, mdp: Dynamics | None) -> pd.DataFrame:
        """A row per stage, state, action and perhaps next state, by the MDP's names if one is given."""
        if mdp and self.shape != reward_shape(mdp):
            raise InputError(f"The reward has shape {self.shape}, unlike {mdp!r}. Fit it with states= and actions=.")
        return self._reward(weights).to_frame(*((mdp.states, mdp.actions) if mdp and not self.axes else ()))

    @property
    def visited(self) -> Bools:
        """In shape (H, S, A): whether some trajectory makes that move, at any stage if the reward is stationary."""
        seen = np.zeros((self.features.stages, *self.shape[1:]), dtype=bool)
        seen[tuple(self.features.places(self._entries).T[:3])] = True
        return np.broadcast_to(seen, self.shape)

    def _numbers_fit(self, mdp: Dynamics) -> bool:
        """Whether the MDP's names are the numbers in the trajectories, which need not have reached them all."""
        numbered = all(names == tuple(range(len(names))) for names in (mdp.states, mdp.actions))
        return numbered and (self.form.stationary or self.shape[0] == mdp.horizon)

    def _reward(self, weights: np.ndarray) -> Reward:
        return self.features.reward(weights, self._entries, self.axes)

    @cached_property
    def _listed(self) -> Ints:
        """The entries that users see: all of them, or on transitions only the visited ones."""
        return self._entries if self.form.next_state else np.arange(self.features.size)

    @property
    def _axis_names(self) -> Names:
        return self.axes or (range(self.shape[1]), range(self.shape[2]))

    @cached_property
    def _column_at(self) -> dict[tuple[Hashable, ...], int]:
        return {tuple(place): column for column, place in enumerate(self.features.places(self._entries).tolist())}
