"""What elicitation returns. `stopped` says why a run ended, and is None for a session that is still under way."""

import math
from dataclasses import dataclass, field
from typing import NamedTuple

from prefopt.mdp.steps import Trajectory
from prefopt.order.poset import Floats
from prefopt.records import Record
from prefopt.result import Result
from prefopt.status import Status, Stopped


class AnsweredPair(NamedTuple):
    """A deterministic answer: 1 if the first trajectory is better, −1 if the second is, and 0 for a tie."""

    first: Trajectory
    second: Trajectory
    answer: int


@dataclass(frozen=True, eq=False)
class ElicitedReward(Result):
    """A reward of shape (H, S, A), each stage with mean 0, from `queries` Bradley-Terry answers.

    With probability at least 1−δ it is within `radius` of the respondent's in the sense of `reward_distance`. The
    radius is infinite where nothing is proved, and `certified` says that it is at most ε.
    """

    reward: Floats
    queries: int
    certified: bool
    radius: float
    stopped: Stopped | None = field(default=None, kw_only=True)  # type: ignore[assignment]

    def _status(self) -> Status:
        return Status.FEASIBLE if math.isfinite(self.radius) else Status.UNKNOWN

    def _facts(self) -> Record:
        radius = float(self.radius) if math.isfinite(self.radius) else None
        return {
            "reward": self.reward.tolist(),
            "queries": self.queries,
            "certified": bool(self.certified),
            "radius": radius,
        }


@dataclass(frozen=True, eq=False)
class IdentifiedOrder(Result):
    """A reward of shape (H, S, A), within [0, 1], from `queries` deterministic answers.

    If `sufficient`, every Markov reward that fits the answers orders all trajectories as this one does. `conflict`
    holds answers that no Markov reward fits together; if it is empty, this reward fits every answer.
    """

    reward: Floats
    queries: int
    sufficient: bool
    conflict: tuple[AnsweredPair, ...]
    stopped: Stopped | None = field(default=None, kw_only=True)  # type: ignore[assignment]

    def _status(self) -> Status:
        if self.conflict:
            return Status.INFEASIBLE
        return Status.OPTIMAL if self.sufficient else Status.FEASIBLE

    def _facts(self) -> Record:
        conflict = [[list(map(list, first)), list(map(list, second)), sign] for first, second, sign in self.conflict]
        return {
            "reward": self.reward.tolist(),
            "queries": self.queries,
            "sufficient": self.sufficient,
            "conflict": conflict,
        }
