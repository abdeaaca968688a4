"""The checks of a frontier and of a loss, in floating point. They use no solver, nor the planner's search."""

import itertools
from collections.abc import Callable, Sequence

import numpy as np

from prefopt.checkpoints import paced
from prefopt.errors import SolverError
from prefopt.frontier.planner import TIE, Best, Planner, normal
from prefopt.frontier.result import FrontierLoss
from prefopt.mdp.planning import action_values
from prefopt.order.poset import Ints


def require_attained(planner: Planner, choices: Ints, values: np.ndarray) -> None:
    """Refuse values that the policy with this action at each node does not earn, by running it forward."""
    graph, earned = planner.graph, np.zeros(len(values))
    chosen, first = np.ones(1), 0
    for layer in paced([graph.start, *graph.layers], 1):
        flows = chosen[layer.choices] * layer.floats
        reach = np.bincount(layer.targets, flows, layer.onward + len(layer.ends))
        earned += reach[layer.onward :] @ planner.leaf_values[layer.ends]
        nodes, actions = np.arange(layer.onward), choices[first : first + layer.onward]
        if planner.gains is not None:
            earned += reach[: layer.onward] @ planner.gains[first + nodes, actions]
        chosen = np.zeros(layer.onward * len(graph.actions))
        chosen[nodes * len(graph.actions) + actions] = reach[: layer.onward]
        first += layer.onward
    if not (abs(earned - values) <= _slack(planner)).all():
        raise SolverError("A corner of the frontier fails its check. Please report this.")


def require_frontier(planner: Planner, axes: np.ndarray, corners: Sequence[Best], check: Callable[[], object]) -> None:
    """Refuse corners unless no policy lies beyond either end, or beyond the edge between any two neighbours."""
    points = [axes @ corner.values for corner in corners]
    supports = [(np.array([1.0, 0.0]), points[0]), (np.array([0.0, 1.0]), points[-1])]
    supports += [(normal(second - first), first) for first, second in itertools.pairwise(points)]
    for weights, point in supports:
        check()
        direction = weights @ axes
        gains = None if planner.gains is None else planner.gains @ direction
        best = action_values(planner.graph, planner.leaf_values @ direction, gains)[0]
        if not abs(best - weights @ point) <= abs(direction) @ _slack(planner):
            raise SolverError("The frontier fails its check. Please report this.")


def require_bounded(planner: Planner, result: FrontierLoss, loss: float | None) -> None:
    """Refuse a loss or a regret that is past its bound, or bounds that do not rise as the theory says."""
    slack = float(_slack(planner).sum())
    rising = [loss or 0.0, result.range_bound, result.span_bound, result.eta_bound, result.paper_bound]
    pairs = [*itertools.pairwise(rising), (result.regret or 0.0, result.regret_bound)]
    if not all(low <= high * (1 + 1e-9) + slack for low, high in pairs):
        raise SolverError("The frontier loss fails its check. Please report this.")


def _slack(planner: Planner) -> np.ndarray:
    """For each objective. The planner may give up a tie at every stage, and merges corners ten ties apart."""
    return 10 * TIE * (len(planner.graph.layers) + 10) * planner.sizes
