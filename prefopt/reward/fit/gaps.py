"""The utilities that one objective allows when open pairs are free, and a lower bound on how well one can be fitted."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from prefopt.order.critical_pairs import extension
from prefopt.order.poset import Floats, Ints, Poset
from prefopt.order.quotient import Quotient, positions
from prefopt.reward.design import Design
from prefopt.reward.fit.ladder import FINEST_GAP

_ROUNDING = 16 * np.finfo(float).eps


class Near(NamedTuple):
    utility: np.ndarray


class Gaps:
    """Utilities between 0 and 1 in which the first class of each edge is at least `gap` above the second.

    The edges are the order's covers and then this objective's `demands`, which are directions of declared pairs.
    """

    def __init__(self, quotient: Quotient, demands: Ints, gap: float) -> None:
        self.quotient, self.demands, self.gap = quotient, demands, gap
        self.edges = np.concatenate([quotient.poset.covers, demands])

    @cached_property
    def depth(self) -> Ints:
        """For each class, the most edges on a path down to it."""
        poset = self.quotient.poset
        if not len(self.demands):
            return poset.depth
        place = positions(np.array(extension(poset, self.demands)))
        return Poset(poset.size, place[self.edges]).depth[place]

    @property
    def steps(self) -> int:
        """The most edges on any path. The gap can be at most 1 over this."""
        return int(self.depth.max())

    @property
    def even(self) -> np.ndarray:
        """An allowed utility by trajectory, about the middle of the range."""
        return self.nearest(np.full(len(self.quotient.class_of), 0.5)).utility

    def nearest(self, values: np.ndarray) -> Near:
        """An allowed utility by trajectory that is near these values, and equal to them if they are allowed.

        It is the mean of the least one above them and the greatest one below, so it is nearest for disjoint pairs.
        """
        levels = np.bincount(self.quotient.class_of, values) / self.quotient.sizes
        floor, ceiling = self._bounds
        levels = np.clip(levels, floor, ceiling)
        return Near(np.clip((self._raised(levels) + self._lowered(levels)) / 2, 0, 1)[self.quotient.class_of])

    def rises(self, utility: np.ndarray) -> bool:
        """Whether a utility by trajectory is one value on each class, and strictly higher at the top of each edge."""
        levels = utility[self.quotient.representative]
        return bool((levels[self.quotient.class_of] == utility).all() and np.greater(*levels[self.edges].T).all())

    def lower_bound(self, design: Design, residual: np.ndarray, multipliers: Floats) -> float:
        """A bound on η by weak duality, from any residual and any multipliers of the edges that are not negative.

        For z orthogonal to all returns, ‖u − Br‖ ≥ z·u / ‖z‖. The multipliers split z·u into a weighted sum of gaps,
        each at least ε, and a remainder, which is least when u is 0 or 1.
        """
        direction = residual - design.returns(design.least_squares(residual))
        least, length = self.least_product(direction, multipliers), float(direction @ direction)
        return max(least, 0.0) ** 2 / length if length > 1e-20 else 0.0

    def least_product(self, direction: np.ndarray, multipliers: Floats) -> float:
        """A lower bound on direction·u over the allowed u."""
        size, (better, worse) = self.quotient.poset.size, self.edges.T
        carried = np.bincount(better, multipliers, size) - np.bincount(worse, multipliers, size)
        remainder = np.bincount(self.quotient.class_of, direction) - carried
        least = self.gap * multipliers.sum() + np.minimum(remainder, 0).sum()
        # Along a path that fills the range the multipliers cancel, and the rounding of huge ones could prove anything.
        return float(least - _ROUNDING * multipliers.sum())

    def on(self, quotient: Quotient) -> "Gaps":
        """The same for other items in the same classes."""
        return Gaps(quotient, self.demands, self.gap)

    @cached_property
    def _layers(self) -> list[Ints]:
        """The edges, grouped by the depth of their lower end, from the top."""
        depths = self.depth[self.edges[:, 1]]
        return np.split(self.edges[np.argsort(depths, kind="stable")], np.cumsum(np.bincount(depths))[1:-1])

    @cached_property
    def _bounds(self) -> tuple[Floats, Floats]:
        size = self.quotient.poset.size
        return self._raised(np.zeros(size)), self._lowered(np.ones(size))

    def _raised(self, levels: Floats) -> Floats:
        levels = levels.copy()
        for layer in reversed(self._layers):
            np.maximum.at(levels, layer[:, 0], levels[layer[:, 1]] + max(self.gap, FINEST_GAP))
        return levels

    def _lowered(self, levels: Floats) -> Floats:
        levels = levels.copy()
        for layer in self._layers:
            np.minimum.at(levels, layer[:, 1], levels[layer[:, 0]] - max(self.gap, FINEST_GAP))
        return levels
