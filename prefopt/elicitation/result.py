"""What elicitation returns. `stopped` says why a run ended, and is None for a session that is still under way."""

from dataclasses import dataclass
from typing import NamedTuple

from prefopt.elicitation.queries import Floats, Trajectory
from prefopt.status import Stopped


class AnsweredPair(NamedTuple):
    """A deterministic answer: 1 if the first trajectory is better, −1 if the second is, and 0 for a tie."""

    first: Trajectory
    second: Trajectory
    answer: int


@dataclass(frozen=True, eq=False)
class ElicitedReward:
    """A reward of shape (H, S, A), each stage with mean 0, from `queries` Bradley-Terry answers.

    With probability at least 1−δ it is within `radius` of the respondent's in the sense of `reward_distance`. The
    radius is infinite where nothing is proved, and `certified` says that it is at most ε.
    """

    reward: Floats
    queries: int
    certified: bool
    radius: float
    stopped: Stopped | None


@dataclass(frozen=True, eq=False)
class IdentifiedOrder:
    """A reward of shape (H, S, A), within [0, 1], from `queries` deterministic answers.

    If `sufficient`, every Markov reward that fits the answers orders all trajectories as this one does. `conflict`
    holds answers that no Markov reward fits together; if it is empty, this reward fits every answer.
    """

    reward: Floats
    queries: int
    sufficient: bool
    conflict: tuple[AnsweredPair, ...]
    stopped: Stopped | None
