"""The strengths of items, estimated from votes."""

from collections.abc import Hashable
from dataclasses import dataclass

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
