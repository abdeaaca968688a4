"""What the results that hold a linear reward have in common."""

from collections.abc import Hashable
from typing import Any

import numpy as np
import pandas as pd

from prefopt.errors import InputError
from prefopt.mdp.dynamics import Dynamics
from prefopt.mdp.reward import Payment, Reward, reward_on
from prefopt.records import Record
from prefopt.reward.design import Design
from prefopt.reward.table_design import TableDesign


class HoldsReward:
    """A result that can stand wherever a reward does. `_weights` has a row for each column of the design."""

    reward: Any
    _design: Design | None
    _weights: np.ndarray | None

    @property
    def form(self) -> str | None:
        """The form of reward that this answer is about, in words."""
        return None if self._design is None else self._design.form.describe()

    @property
    def names(self) -> tuple[Hashable, ...]:
        """What each row of `weights` is for: a feature, or (stage, state, action, next state) as far as they apply."""
        return self._design.names if self._design else ()

    @property
    def weights(self) -> np.ndarray | None:
        """A row for each of `names`, and a column for each objective. No discount is applied."""
        return None if self._design is None or self._weights is None else self._design.shown(self._weights)

    def _form_facts(self) -> Record:
        """A table r(s, a) with no discount is told in full by its array. Any other form lists its weights."""
        design, plain = self._design, isinstance(self.reward, np.ndarray)
        facts: Record = {"form": self.form, "reward": self.reward.tolist() if plain else None}
        if design is not None and not design.form.is_plain:
            facts |= {"names": design.name_texts, "weights": None if self.weights is None else self.weights.tolist()}
        return facts

    def _frame(self, mdp: Dynamics | None) -> pd.DataFrame:
        design, weights = self._held()
        if isinstance(design, TableDesign):
            return design.frame(weights, mdp)
        columns = [f"r{j + 1}" for j in range(weights.shape[1])]
        return pd.concat([pd.DataFrame({"feature": self.names}), pd.DataFrame(weights, columns=columns)], axis=1)

    def _payment(self) -> Payment:
        design, weights = self._held()
        return design.payment(weights)

    def _on(self, mdp: Dynamics) -> Reward:
        if self._design is None and self.reward is not None:
            return reward_on(mdp, self.reward)
        design, weights = self._held()
        return design.reward_on(mdp, weights)

    def _weights_for(self, design: Design) -> np.ndarray | None:
        """This reward with a row for each column of another design, if it is of that form."""
        if self.weights is not None and self.names == design.names:
            return design.columns_of(self.weights)
        if isinstance(design, TableDesign) and design.form.is_plain and np.shape(self.reward)[:3] == design.shape:
            return design.columns_of(self.reward)
        return None

    def _held(self) -> tuple[Design, np.ndarray]:
        if self._design is None or self._weights is None:
            raise InputError("There is no reward to plan with. Use fit_reward, which always gives one.")
        return self._design, self._weights
