"""What a run found, kept apart from why it ended."""

from dataclasses import dataclass
from enum import StrEnum


class Status(StrEnum):
    """What is known about the answer."""

    OPTIMAL = "optimal"
    FEASIBLE = "feasible"
    INFEASIBLE = "infeasible"
    UNKNOWN = "unknown"


class Stopped(StrEnum):
    """Why the run ended."""

    FINISHED = "finished"
    TIME_LIMIT = "time_limit"
    BUDGET = "budget"
    INTERRUPTED = "interrupted"


@dataclass(frozen=True)
class Progress:
    """The bounds on the optimum, some seconds into a run. A `progress` callback gets one whenever they move."""

    lower: float
    upper: float
    seconds: float
