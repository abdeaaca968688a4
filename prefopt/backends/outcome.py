"""What any solver reports about one model."""

import math
from dataclasses import dataclass

from prefopt.status import Status, Stopped


@dataclass(frozen=True)
class Outcome:
    """The best objective found and the solver's bound on it. Either is None when the solver has none."""

    status: Status
    stopped: Stopped
    objective: float | None = None
    bound: float | None = None
    solver_seconds: float = 0.0

    @property
    def solved(self) -> bool:
        """Whether a solution came back."""
        return self.status in (Status.OPTIMAL, Status.FEASIBLE)


def whole_bound(bound: float) -> int:
    """The least integer that a floating-point bound on an integer objective allows."""
    return math.ceil(bound - 1e-4)
