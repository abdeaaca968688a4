"""The answers about frontiers."""

import math
from dataclasses import dataclass, field, fields

import numpy as np

from prefopt.mdp.policy import Policy
from prefopt.mdp.rows import policy_rows
from prefopt.records import Record
from prefopt.result import Result, status_of_bounds
from prefopt.status import Status


@dataclass(frozen=True, eq=False)
class Frontier(Result):
    """Undominated points (n, m), with a deterministic policy for each.

    They are the corners of the frontier, whose faces are filled by mixtures. If `deterministic`, they are the whole
    front of deterministic policies instead. If the run was cut short, they are only some of those points, or none.
    """

    points: np.ndarray
    policies: tuple[Policy, ...] = field(repr=False)
    _complete: bool = field(repr=False)
    deterministic: bool = False

    def _status(self) -> Status:
        if not self.policies:
            return Status.UNKNOWN
        return Status.OPTIMAL if self._complete else Status.FEASIBLE

    def _facts(self) -> Record:
        policies = list(map(policy_rows, self.policies))
        return {"points": self.points.tolist(), "policies": policies, "deterministic": self.deterministic}


@dataclass(frozen=True)
class FrontierLoss(Result):
    """L lies between `lower` and `upper`, which meet for one or two objectives. Beyond, `upper` is `range_bound`.

    The bounds rise in the order listed: the range of J(u − û) over policies, the span of u − û over trajectories, both
    summed over objectives, then √(2mη) and the paper's 2√(mη). `regret` is the most that planning with û can lose in u
    under any one weighting that sums to 1. It is known for one or two objectives, and is at most `regret_bound`.
    If the run ended before the trajectories were listed, every upper bound is infinite.
    """

    lower: float
    upper: float
    regret: float | None
    regret_bound: float
    range_bound: float
    span_bound: float
    eta_bound: float
    paper_bound: float
    eta: float

    def _status(self) -> Status:
        return Status.UNKNOWN if math.isinf(self.upper) else status_of_bounds(self.lower, self.upper)

    def _facts(self) -> Record:
        shared = {each.name for each in fields(Result)}
        own = {each.name: getattr(self, each.name) for each in fields(self) if each.name not in shared}
        return {name: None if value == math.inf else value for name, value in own.items()}
