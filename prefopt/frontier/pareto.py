"""The Pareto frontier of two objectives over all policies, by weighted backward induction."""

from typing import Any

import numpy as np

from prefopt.backends.run import Expired, Run
from prefopt.errors import InputError
from prefopt.frontier.planner import Best, Planner, leaf_values
from prefopt.frontier.result import Frontier
from prefopt.mdp.dynamics import reward_shape
from prefopt.mdp.instance import Instance, subject_of
from prefopt.mdp.model import MDP
from prefopt.mdp.policy import Policy
from prefopt.mdp.reward import Reward
from prefopt.mdp.unroll import state_graph


def pareto_frontier(problem: MDP | Instance, objectives: Any, *, time_limit: float | None = 60) -> Frontier:
    """For an MDP and a reward (H, S, A, 2), or for an instance and a utility of two columns by name."""
    with Run(time_limit) as run:
        origin: Any = 0
        if isinstance(problem, MDP):
            reward, graph = Reward.of(objectives, reward_shape(problem)), state_graph(problem)
            planner = Planner(graph, np.zeros((len(graph.leaves), reward.objectives)), reward)
        else:
            values = leaf_values(problem, objectives)
            origin = values.min(axis=0)
            planner = Planner(subject_of(problem).graph, values - origin)
        if len(planner.sizes) != 2:
            raise InputError(
                f"There are {len(planner.sizes)} objectives, and a frontier needs two. Choose two columns."
            )
        axes, finished = np.eye(2), True
        try:
            corners = planner.frontier(axes, run)
        except Expired:
            corners, finished = [planner.best(*axes), planner.best(*axes[::-1])], False
        graph, actions = planner.graph, planner.graph.actions

        def policy(corner: Best) -> Policy:
            return graph.policy(lambda node: {actions[corner.allowed[node].argmax()]: 1})

        points, policies = np.array([corner.values + origin for corner in corners]), tuple(map(policy, corners))
        return Frontier(points, policies, finished, stopped=run.stopped(finished), seconds=run.elapsed)
