"""What estimation returns."""

from collections.abc import Hashable
from dataclasses import dataclass

from prefopt.elicitation.queries import Floats


@dataclass(frozen=True)
class Strengths:
    """Log-strengths with mean 0, and an interval for each. Where none exist, both are None and `reason` says why."""

    identified: bool
    strengths: dict[Hashable, float] | None
    intervals: dict[Hashable, tuple[float, float]] | None
    reason: str | None


@dataclass(frozen=True, eq=False)
class EstimatedReward:
    """A reward of shape (H, S, A), each stage with mean 0, and intervals of shape (H, S, A, 2); or a `reason`."""

    identified: bool
    reward: Floats | None
    intervals: Floats | None
    reason: str | None
