"""The Pareto frontier of two objectives over all policies, by weighted backward induction."""

import contextlib
from typing import Any

import numpy as np

from prefopt.backends.run import Expired, Run
from prefopt.errors import InputError
from prefopt.frontier.check import require_attained, require_frontier
from prefopt.frontier.planner import Best, Planner, leaf_values
from prefopt.frontier.result import Frontier
from prefopt.mdp.instance import Instance, subject_of
from prefopt.mdp.model import MDP
from prefopt.mdp.policy import Policy
from prefopt.mdp.reward import expected_reward
from prefopt.mdp.unroll import state_graph


def pareto_frontier(problem: MDP | Instance, objectives: Any, *, time_limit: float | None = 60) -> Frontier:
    """For an MDP and a reward (H, S, A, 2), or for an instance and a utility of two columns by name."""
    with Run(time_limit) as run:
        found: list[tuple[np.ndarray, Policy]] = []
        finished = False
        with contextlib.suppress(Expired), run.overtime():
            planner, origin = _planner(problem, objectives)
            axes = np.eye(2)
            ends = planner.best(*axes), planner.best(*axes[::-1])
            found = [_attained(planner, end, origin) for end in ends]
            corners = planner.frontier(axes, run, ends=ends)
            require_frontier(planner, axes, corners, run.check)
            whole = []
            for corner in corners:
                run.check()
                whole.append(_attained(planner, corner, origin))
            found, finished = whole, True
        points, policies = np.array([point for point, _ in found]).reshape(-1, 2), tuple(policy for _, policy in found)
        return Frontier(points, policies, finished, stopped=run.stopped(finished), seconds=run.elapsed)


def _planner(problem: MDP | Instance, objectives: Any) -> tuple[Planner, Any]:
    """And what to add to its values, which for an instance are counted from the least."""
    origin: Any = 0
    if isinstance(problem, MDP):
        reward, graph = expected_reward(problem, objectives), state_graph(problem)
        planner = Planner(graph, np.zeros((len(graph.leaves), reward.objectives)), reward)
    else:
        values = leaf_values(problem, objectives)
        origin = values.min(axis=0)
        planner = Planner(subject_of(problem).graph, values - origin)
    if len(planner.sizes) != 2:
        raise InputError(f"There are {len(planner.sizes)} objectives, and a frontier needs two. Choose two columns.")
    return planner, origin


def _attained(planner: Planner, corner: Best, origin: Any) -> tuple[np.ndarray, Policy]:
    """A corner's point, and a policy that is checked to reach it."""
    graph, choices = planner.graph, corner.allowed.argmax(axis=1)
    require_attained(planner, choices, corner.values)
    return corner.values + origin, graph.policy(lambda node: {graph.actions[choices[node]]: 1})
