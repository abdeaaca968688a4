"""The corners of the frontier of mixtures in any number of objectives, by optimistic linear support.

Plan for the weights at each corner of the envelope of the points found so far. A plan that beats the envelope adds a
point, and with it new corners. When none does, `envelope.py` says why no point is missing.
"""

from typing import NamedTuple

import numpy as np

from prefopt.backends.run import Run
from prefopt.frontier.envelope import DECIMALS, corner_weights, heights
from prefopt.frontier.planner import TIE, Planner
from prefopt.order.poset import Ints

# A round adds at most this share of the points, or this many. Qhull's work then grows by small steps.
_GROWTH, _FEWEST = 0.4, 16


class Corner(NamedTuple):
    """The expected values of a deterministic policy, and its action at each node."""

    values: np.ndarray
    choices: Ints


class CornerSearch:
    """`corners` holds those found so far. Each is a vertex of the frontier, whether or not the search is finished."""

    def __init__(self, planner: Planner, run: Run) -> None:
        self._planner, self._run = planner, run
        self.corners: list[Corner] = []
        # The corners of the envelope in the last round, as weights on the scaled points.
        self.weights = np.eye(len(planner.sizes))
        self._settled: set[bytes] = set()
        self._rng = np.random.default_rng(0)
        self._plan_for(self.weights, len(self.weights))

    @property
    def scaled_points(self) -> np.ndarray:
        return np.array([corner.values for corner in self.corners]) / self._planner.scales

    def refine(self) -> bool:
        """One round. Whether it found a new corner."""
        self.weights, known = corner_weights(self.scaled_points, self._run), len(self.corners)
        untried = self.weights[[key not in self._settled for key in _keys(self.weights)]]
        # Neighbouring weights mostly lead to the same point, and shuffled ones to different points.
        self._rng.shuffle(untried)
        most = known + max(_FEWEST, int(_GROWTH * known))
        batch = min(self._planner.batch_size, 4 * (most - known))
        for first in range(0, len(untried), batch):
            self._run.check()
            self._plan_for(untried[first : first + batch], most)
            if len(self.corners) >= most:
                break
        return len(self.corners) > known

    def _plan_for(self, weights: np.ndarray, most: int) -> None:
        scales = self._planner.scales
        values, choices = self._planner.best_for_each(weights / scales)
        gains = (weights * values / scales).sum(axis=1)
        reached = heights(self.scaled_points, weights) if self.corners else np.full(len(weights), -np.inf)
        for row in np.flatnonzero(gains > reached + 10 * TIE):
            if len(self.corners) < most and gains[row] > reached[row] + 10 * TIE:
                self.corners.append(Corner(values[row], choices[:, row].copy()))
                reached = np.maximum(reached, weights @ (values[row] / scales))
        self._settled.update(_keys(weights[gains <= reached + 10 * TIE]))


def _keys(weights: np.ndarray) -> list[bytes]:
    return [row.tobytes() for row in weights.round(DECIMALS) + 0.0]
