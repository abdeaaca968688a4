"""The answer to "what is the least that must go?"."""

from dataclasses import dataclass, field

from prefopt.order.pairs import Comparison
from prefopt.order.preorder import Preorder
from prefopt.records import Record, text_rows
from prefopt.result import Result, status_of_bounds
from prefopt.status import Status


@dataclass(frozen=True, eq=False)
class RepairResult(Result):
    """`order` is what remains without the `upper` comparisons in `dropped`. At least `lower` must go."""

    _also_shown = ("dropped",)

    lower: int
    upper: int
    dropped: tuple[Comparison, ...] = field(repr=False)
    order: Preorder = field(repr=False)

    def _status(self) -> Status:
        return status_of_bounds(self.lower, self.upper)

    def _facts(self) -> Record:
        return {"lower": self.lower, "upper": self.upper, "dropped": text_rows(self.dropped)}
