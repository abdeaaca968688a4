"""The checks refuse a planner that has gone wrong."""

import numpy as np
import pytest

from prefopt import Instance, SolverError, frontier_loss, pareto_frontier
from prefopt.frontier import pareto
from prefopt.frontier.planner import Planner
from tests.mdps import one_state

MDP = one_state(3, 2)
REWARD = np.array([[[[4, 0], [3, 3], [0, 4]]], [[[5, 0], [4, 2], [0, 3]]]])


def without_a_corner(corners):
    return [corners[0], *corners[2:]]


def without_an_end(corners):
    return corners[1:]


def with_swapped_policies(corners):
    return [corner._replace(allowed=corners[0].allowed) for corner in corners]


@pytest.mark.parametrize("spoiled", [without_a_corner, without_an_end, with_swapped_policies])
def test_a_wrong_frontier_is_refused(spoiled, monkeypatch):
    instance, search = Instance.from_reward(MDP, REWARD), Planner.frontier
    assert len(pareto_frontier(MDP, REWARD).points) == 5
    monkeypatch.setattr(Planner, "frontier", lambda *given, **named: spoiled(search(*given, **named)))
    with pytest.raises(SolverError, match="fails its check"):
        pareto_frontier(MDP, REWARD)
    with pytest.raises(SolverError, match="fails its check"):
        frontier_loss(instance, instance.utility, instance.utility * 2)


def test_a_frontier_whose_policies_run_out_of_time_is_not_finished(monkeypatch):
    def use_up_the_time(planner, axes, corners, check):
        check.__self__._deadline = check.__self__._start

    monkeypatch.setattr(pareto, "require_frontier", use_up_the_time)
    frontier = pareto_frontier(MDP, REWARD)
    assert (frontier.status, frontier.stopped, frontier.points.tolist()) == ("feasible", "time_limit", [[9, 0], [0, 7]])
