"""A fitted reward in the report."""

from collections.abc import Iterator

import numpy as np

from prefopt.errors import LimitError
from prefopt.frontier.pareto import pareto_frontier
from prefopt.questions.reward.answer import Fit
from prefopt.report.page import Picture
from prefopt.report.plots import frontier_plot, reward_plot
from prefopt.reward.unlisted.result import UnlistedFit

_FRONTIER_SECONDS = 3.0


def figures(answer: Fit) -> Iterator[Picture]:
    fit, instance = answer.result, answer.job.reading.instance
    if instance and isinstance(fit.reward, np.ndarray):
        yield Picture(reward_plot(fit, instance.mdp), "The reward. Grey entries are visited by no named trajectory.")
    if fit.objectives not in (2, 3) or not instance or instance.unnamed or isinstance(fit, UnlistedFit):
        return
    tables = {"the utility": fit.utility, "the reward's returns": fit.returns}
    try:
        frontiers = {
            name: pareto_frontier(instance, table, time_limit=_FRONTIER_SECONDS) for name, table in tables.items()
        }
    except LimitError:
        return
    points = {name: list(map(float, instance.expected_utility(name, fit.utility))) for name in instance.policies}
    caption = "The Pareto frontiers over all policies. Crosses mark the named policies, under the utility."
    yield Picture(frontier_plot(frontiers, points), caption)
