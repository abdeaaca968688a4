"""One input, the settings of its run, and the answers that several questions share."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from prefopt.dimension.result import DimensionResult
from prefopt.dimension.solve import order_dimension
from prefopt.io.options import Reading
from prefopt.status import Progress

Record = dict[str, Any]


@dataclass
class Job:
    """The time limit is for each question. `method` is for the one question asked, when only one is."""

    reading: Reading
    time_limit: float | None = 60
    threads: int | None = None
    seed: int = 0
    method: str | None = None
    progress: Callable[[Progress], object] | None = None

    @property
    def allowance(self) -> dict[str, Any]:
        return {"time_limit": self.time_limit, "threads": self.threads, "seed": self.seed}

    @cached_property
    def dimension(self) -> DimensionResult:
        method = self.method or "auto"
        return order_dimension(self.reading.order, method=method, progress=self.progress, **self.allowance)
