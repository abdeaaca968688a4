"""A dimension in the report."""

from collections.abc import Iterator

from prefopt.dimension.result import DimensionResult
from prefopt.dimension.solve import order_dimension
from prefopt.questions.dimension.answer import FoundUtility
from prefopt.report.page import Picture
from prefopt.report.plots import bounds_plot, utility_plot
from prefopt.status import Stopped

_GREEDY_SECONDS = 3.0


def figures(answer: FoundUtility) -> Iterator[Picture]:
    result, job = answer.result, answer.job
    if result.upper == 1 or not isinstance(result, DimensionResult):
        return
    yield Picture(
        utility_plot(result.utility), "The utility. Two items are ordered exactly when their lines never cross."
    )
    compared: dict[str, DimensionResult | int] = {"the paper's chain cover": result.order.width}
    if result.stopped != Stopped.INTERRUPTED:
        seconds = _GREEDY_SECONDS if job.time_limit is None else min(_GREEDY_SECONDS, job.time_limit)
        compared["greedy"] = order_dimension(job.order, method="greedy", time_limit=seconds, seed=job.seed)
    compared["exact search"] = result
    yield Picture(bounds_plot(compared), "Heuristics against the optimum.")
