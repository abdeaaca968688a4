"""What estimation returns."""

from collections.abc import Hashable
from dataclasses import dataclass

from prefopt.order.poset import Floats
from prefopt.records import Record, floats_by_text, texts
from prefopt.result import Result
from prefopt.status import Status


@dataclass(frozen=True)
class Strengths(Result):
    """Log-strengths with mean 0, and an interval for each. Where none exist, both are None and `reason` says why."""

    _also_shown = ("strengths",)
    identified: bool
    strengths: dict[Hashable, float] | None
    intervals: dict[Hashable, tuple[float, float]] | None
    reason: str | None

    def _status(self) -> Status:
        return Status.OPTIMAL if self.identified else Status.INFEASIBLE

    def _facts(self) -> Record:
        intervals = self.intervals and dict(zip(texts(self.intervals), map(list, self.intervals.values()), strict=True))
        strengths = floats_by_text(self.strengths)
        return {"identified": self.identified, "strengths": strengths, "intervals": intervals, "reason": self.reason}


@dataclass(frozen=True, eq=False)
class EstimatedReward(Result):
    """A reward of shape (H, S, A), each stage with mean 0, and intervals of shape (H, S, A, 2); or a `reason`."""

    identified: bool
    reward: Floats | None
    intervals: Floats | None
    reason: str | None

    def _status(self) -> Status:
        return Status.OPTIMAL if self.identified else Status.INFEASIBLE

    def _facts(self) -> Record:
        reward, intervals = (None if array is None else array.tolist() for array in (self.reward, self.intervals))
        return {"identified": self.identified, "reward": reward, "intervals": intervals, "reason": self.reason}
