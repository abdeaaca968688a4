"""Planning for several objectives at once, and the corners of a frontier of two."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from prefopt.backends.run import Run
from prefopt.checkpoints import paced
from prefopt.errors import InputError
from prefopt.mdp.graph import DecisionGraph
from prefopt.mdp.instance import Instance, subject_of
from prefopt.mdp.planning import backward_induction
from prefopt.mdp.reward import Reward
from prefopt.mdp.utilities import by_name, value_of
from prefopt.order.poset import Bools

# Values closer than this share of their size count as equal.
TIE = 1e-10


class Best(NamedTuple):
    """The expected values of one best policy, and every choice that some best policy may make."""

    values: np.ndarray
    allowed: Bools


class Planner:
    """Plans for several objectives at once, among the choices allowed."""

    def __init__(self, graph: DecisionGraph, leaf_values: np.ndarray, reward: Reward | None = None) -> None:
        self.graph, self.leaf_values = graph, leaf_values
        self.sizes = abs(leaf_values).max(axis=0)
        self.gains = None
        if reward is not None:
            self.gains = graph.at_nodes(replace(reward, table=reward.table.astype(float)).array)
            self.sizes = self.sizes + abs(self.gains).max(axis=(0, 1), initial=0) * reward.horizon

    def best(self, *directions: np.ndarray, allowed: Bools | None = None) -> Best:
        """Maximise each weighting of the objectives in turn, among the policies that are best for those before it."""
        shape = self.graph.node_count, len(self.graph.actions)
        kept = np.ones(shape, dtype=bool) if allowed is None else allowed.copy()
        ties = [TIE * (abs(weights) @ self.sizes) for weights in directions]

        def choose(nodes: slice, table: np.ndarray) -> np.ndarray:
            for weights, tie in zip(directions, ties, strict=True):
                worth = np.where(kept[nodes], table @ weights, -np.inf)
                kept[nodes] = worth >= worth.max(axis=1, keepdims=True) - tie
            return table[np.arange(len(table)), kept[nodes].argmax(axis=1)]

        return Best(np.array(backward_induction(self.graph, self.leaf_values, choose, self.gains)), kept)

    def frontier(
        self, axes: np.ndarray, run: Run, allowed: Bools | None = None, ends: tuple[Best, Best] | None = None
    ) -> list[Best]:
        """The corners, from the best in `axes[0]` to the best in `axes[1]`. Each of the two rows picks an objective."""
        first, last = ends or (self.best(*axes, allowed=allowed), self.best(*axes[::-1], allowed=allowed))
        done, waiting = [first], [last]
        resolution = 10 * TIE * (axes @ self.sizes)
        while waiting:
            run.check()
            step = axes @ (waiting[-1].values - done[-1].values)
            if (abs(step) <= resolution).any():
                last = waiting.pop()
                if step[1] > resolution[1]:
                    done[-1] = last
                continue
            weights = normal(step)
            middle = self.best(weights @ axes, axes[0], allowed=allowed)
            if weights @ axes @ (middle.values - done[-1].values) > weights @ resolution:
                waiting.append(middle)
            else:
                done.append(waiting.pop())
        return done


def normal(step: np.ndarray) -> np.ndarray:
    """The positive weights, summing to 1, under which both ends of an edge of a frontier are worth the same."""
    return abs(step[::-1]) / abs(step).sum()


def leaf_values(instance: Instance, utility: Any) -> np.ndarray:
    """A row of floats for each way that an episode can go."""
    values = by_name(utility)
    rows = [np.ravel(value_of(values, key)) for key in paced(subject_of(instance).leaf_keys)]
    if len(set(map(len, rows))) > 1:
        raise InputError("The utility's vectors differ in length. Make them equally long.")
    return np.array(rows, dtype=float)
