"""Planning for several objectives at once, and the corners of a frontier of two."""

import itertools
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from prefopt.backends.run import Run
from prefopt.errors import InputError
from prefopt.mdp.graph import DecisionGraph
from prefopt.mdp.instance import Instance, subject_of
from prefopt.mdp.utilities import by_name, value_of
from prefopt.order.poset import Bools

# Values closer than this share of their size count as equal.
TIE = 1e-10


class Best(NamedTuple):
    """The expected values of one best policy, and every choice that some best policy may make."""

    values: np.ndarray
    allowed: Bools


class Planner:
    """Backward induction for several objectives at once, a stage at a time, among the choices allowed."""

    def __init__(self, graph: DecisionGraph, leaf_values: np.ndarray, reward: np.ndarray | None = None) -> None:
        self.graph, self._leaf_values = graph, leaf_values
        nodes, self._actions = len(graph.nodes), len(graph.mdp.actions)
        choices = [*(arcs for node in graph.in_floats.moves for arcs in node), graph.in_floats.start]
        targets, chances = np.array([arc for arcs in choices for arc in arcs]).T
        columns = np.where(targets < 0, nodes - 1 - targets, targets).astype(np.int64)
        starts = np.cumsum([0, *map(len, choices)])
        matrix = sparse.csr_array((chances, columns, starts), shape=(len(choices), nodes + len(graph.leaves)))
        stages = np.array([node.stage for node in graph.nodes], dtype=int)
        cuts = np.unique(np.searchsorted(stages, np.arange(1, graph.mdp.horizon + 2))).tolist()
        self._layers = [(a, b, matrix[a * self._actions : b * self._actions]) for a, b in itertools.pairwise(cuts)][
            ::-1
        ]
        self._start = matrix[[-1]]
        states = np.array([graph.mdp.state_index[node.state] for node in graph.nodes], dtype=int)
        self._gains = None if reward is None else reward[stages - 1, states]
        self.sizes = abs(leaf_values).max(axis=0)
        if self._gains is not None:
            self.sizes = self.sizes + abs(self._gains).max(axis=(0, 1), initial=0) * graph.mdp.horizon
        self.everything = np.ones((nodes, self._actions), dtype=bool)

    def best(self, *directions: np.ndarray, allowed: Bools | None = None) -> Best:
        """Maximise each weighting of the objectives in turn, among the policies that are best for those before it."""
        kept = (self.everything if allowed is None else allowed).copy()
        values = np.vstack([np.zeros((len(kept), self._leaf_values.shape[1])), self._leaf_values])
        for start, end, arcs in self._layers:
            table = (arcs @ values).reshape(end - start, self._actions, -1)
            if self._gains is not None:
                table += self._gains[start:end]
            for weights in directions:
                worth = np.where(kept[start:end], table @ weights, -np.inf)
                kept[start:end] = worth >= worth.max(axis=1, keepdims=True) - TIE * (abs(weights) @ self.sizes)
            values[start:end] = table[np.arange(end - start), kept[start:end].argmax(axis=1)]
        return Best((self._start @ values)[0], kept)

    def frontier(self, axes: np.ndarray, run: Run, allowed: Bools | None = None) -> list[Best]:
        """The corners, from the best in `axes[0]` to the best in `axes[1]`. Each of the two rows picks an objective."""
        done, waiting = [self.best(*axes, allowed=allowed)], [self.best(*axes[::-1], allowed=allowed)]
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
    rows = [np.ravel(value_of(values, key)) for key in subject_of(instance).leaf_keys]
    if len(set(map(len, rows))) > 1:
        raise InputError("The utility's vectors differ in length. Make them equally long.")
    return np.array(rows, dtype=float)
