"""A fitted reward, and how well it keeps the preferences."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from prefopt.errors import InputError, LimitError
from prefopt.mdp.model import MDP
from prefopt.mdp.reward import Reward
from prefopt.order.poset import Ints
from prefopt.order.preorder import Preorder, quotient_of
from prefopt.order.utilities import UtilityCheck, WrongPair, utility_record, utility_table
from prefopt.records import Record, text_rows
from prefopt.result import Result
from prefopt.reward.check import return_ranks, wrong_pairs
from prefopt.reward.design import Design
from prefopt.status import Status, Stopped

if TYPE_CHECKING:
    from prefopt.reward.fit.newton import Component

_NOISE = 1e-10
_LISTED = 100


@dataclass(frozen=True, eq=False)
class RewardResult(Result):
    """A reward (H, S, A, m) whose returns, plus `offset`, are as near as can be to `utility`.

    `eta` is the squared error. No fit with this realizer and `min_gap` has an error below `lower`, and the status is
    `optimal` when the two meet. Another realizer may do better. `realizer_source` says which one was used: "total",
    "markov", "search", "minimum", "width", "given", or "utility" when the utility itself was given.
    """

    _also_shown = ("rank_agreement", "to_frame")

    eta: float
    lower: float
    min_gap: float | None
    realizer_source: str
    method: str
    reward: np.ndarray = field(repr=False)
    offset: np.ndarray = field(repr=False)
    order: Preorder = field(repr=False)
    _certified: bool = field(repr=False)
    _design: Design = field(repr=False)
    _utility: np.ndarray = field(repr=False)
    _returns: np.ndarray = field(repr=False)

    @property
    def objectives(self) -> int:
        return self.reward.shape[-1]

    @cached_property
    def utility(self) -> pd.DataFrame:
        return utility_table(self.order, self._utility)

    @cached_property
    def returns(self) -> pd.DataFrame:
        """Each trajectory's return, with the offset added: the approximation of `utility`."""
        return utility_table(self.order, self._returns)

    @property
    def constant(self) -> bool:
        """Whether every trajectory gets the same return, so that the reward says nothing."""
        return bool(np.ptp(self._returns, axis=0).max() <= 1e-7 * self._scale)

    @property
    def rank_agreement(self) -> float:
        """The share of all pairs that the returns leave as they are in the order: better, worse, tied or neither."""
        pairs = len(self.order) * (len(self.order) - 1) // 2
        return 1 - self.wrong_count / pairs if pairs else 1.0

    @property
    def wrong_count(self) -> int:
        return self._check.count

    @property
    def wrong(self) -> tuple[WrongPair, ...]:
        """Up to 100 of the pairs that the returns get wrong."""
        return self._check.wrong

    @property
    def unvisited(self) -> Ints:
        """The (stage, state, action) indices of `reward` that no trajectory visits. Their entries are 0."""
        return np.argwhere(~self._design.visited)

    @cached_property
    def indistinguishable(self) -> tuple[tuple[Hashable, Hashable], ...]:
        """Pairs that are not tied but make the same visits, such as a win and a loss by the same move."""
        _, first, group = np.unique(self._design.fingerprints(), return_index=True, return_inverse=True)
        class_of, items = quotient_of(self.order).class_of, self.order.items
        return tuple((items[first[group[k]]], items[k]) for k in np.flatnonzero(class_of != class_of[first[group]]))

    def to_frame(self, mdp: MDP | None = None) -> pd.DataFrame:
        """A row per stage (from 1), state and action, by the MDP's names if one is given. Use `to_csv` to save it."""
        return reward_frame(self.reward, mdp).assign(visited=self._design.visited.ravel())

    def _status(self) -> Status:
        return Status.OPTIMAL if self._certified else Status.FEASIBLE

    def _facts(self) -> Record:
        try:
            wrong = self._check.to_dict()["wrong"]
            pairs: Record = {"rank_agreement": self.rank_agreement, "wrong_count": self.wrong_count, "wrong": wrong}
        except LimitError:
            pairs = {"rank_agreement": None, "wrong_count": None, "wrong": []}
        return {
            "eta": self.eta,
            "lower": self.lower,
            "min_gap": self.min_gap,
            "realizer_source": self.realizer_source,
            "method": self.method,
            "objectives": self.objectives,
            "reward": self.reward.tolist(),
            "offset": self.offset.tolist(),
            "utility": utility_record(self.utility),
            "constant": self.constant,
            **pairs,
            "unvisited": self.unvisited.tolist(),
            "indistinguishable": text_rows(self.indistinguishable[:_LISTED]),
        }

    @property
    def _scale(self) -> float:
        return float(np.ptp(self._utility, axis=0).max()) or 1.0

    @cached_property
    def _check(self) -> UtilityCheck:
        return wrong_pairs(self.order, fitted_ranks(self))


def fitted_ranks(fit: RewardResult) -> Ints:
    """Each trajectory's rank under each objective's returns. Returns that differ only by rounding are tied."""
    noise = np.inf if fit.constant else min(_NOISE * fit._scale, (fit.min_gap or np.inf) / 4)
    return return_ranks(fit._returns, noise)


def reward_frame(reward: np.ndarray, mdp: MDP | None = None) -> pd.DataFrame:
    horizon, states, actions, _ = reward.shape
    if mdp and (mdp.horizon, len(mdp.states), len(mdp.actions)) != (horizon, states, actions):
        raise InputError(f"The reward has shape {reward.shape}, unlike {mdp!r}. Fit it with states= and actions=.")
    names = (mdp.states, mdp.actions) if mdp else (range(states), range(actions))
    return Reward(reward, horizon).to_frame(*names)


def fitted(
    order: Preorder,
    design: Design,
    components: Sequence["Component"],
    gap: float | None,
    source: str,
    method: str,
    stopped: Stopped,
    seconds: float,
) -> RewardResult:
    coefficients = np.column_stack([part.coefficients for part in components])
    return RewardResult(
        eta=sum(part.eta for part in components),
        lower=sum(part.lower for part in components),
        stopped=stopped,
        min_gap=gap,
        realizer_source=source,
        method=method,
        seconds=seconds,
        reward=design.table(coefficients[:-1]),
        offset=coefficients[-1],
        order=order,
        _certified=all(part.certified for part in components),
        _design=design,
        _utility=np.column_stack([part.utility for part in components]),
        _returns=design.returns(coefficients),
    )
