"""The answers about frontiers."""

from dataclasses import dataclass, field

import numpy as np

from prefopt.display import Displayed
from prefopt.mdp.policy import Policy
from prefopt.status import Status, Stopped


@dataclass(frozen=True, eq=False)
class Frontier:
    """The corners of the frontier, with a deterministic policy for each. Mixtures of neighbours fill the edges.

    If the run was cut short, only the two ends are given.
    """

    points: np.ndarray
    stopped: Stopped
    policies: tuple[Policy, ...] = field(repr=False)


@dataclass(frozen=True)
class FrontierLoss(Displayed):
    """L lies between `lower` and `upper`, which meet for one or two objectives.

    The bounds rise in the order listed: the range of J(u − û) over policies, the span of u − û over trajectories, both
    summed over objectives, then √(2mη) and the paper's 2√(mη). `regret` is the most that planning with û can lose in u
    under any one weighting that sums to 1. It is known for one or two objectives, and is at most `regret_bound`.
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
    status: Status
    stopped: Stopped
