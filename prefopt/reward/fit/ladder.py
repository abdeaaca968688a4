"""The utilities that one linear extension allows, and a lower bound on how well any reward can fit one of them."""

from typing import NamedTuple

import numpy as np

from prefopt.order.poset import Bools, Ints
from prefopt.order.quotient import Quotient, positions
from prefopt.reward.design import Design

# Rounding can close a finer gap between numbers near 1. Utilities keep this one, and bounds use the one asked for.
FINEST_GAP = 2.0**-50


class Nearest(NamedTuple):
    """A utility by trajectory. Rungs in one block sit exactly one gap apart, and a pinned block cannot move."""

    utility: np.ndarray
    block: Ints
    pinned: Bools


class Ladder:
    """Classes on rungs, the worst at 0 and the best at 1, each at least `gap` above the last. It has two or more."""

    def __init__(self, quotient: Quotient, extension: Ints, gap: float) -> None:
        self.extension, self.gap = extension, gap
        self.rung = positions(extension[::-1])[quotient.class_of]
        self.sizes = quotient.sizes[extension[::-1]].astype(float)
        self.ramp, self.room = _ramp_and_room(max(gap, FINEST_GAP), len(extension))

    @property
    def edges(self) -> Ints:
        """Each class with the one on the rung below."""
        return np.column_stack([self.extension[:-1], self.extension[1:]])

    @property
    def even(self) -> np.ndarray:
        """The allowed utility by trajectory with equal steps."""
        return self.rung / (len(self.sizes) - 1)

    def nearest(self, values: np.ndarray) -> Nearest:
        """The allowed utility nearest to these values: less the ramp, a clipped isotonic regression."""
        # Loaded here because it takes a third of a second, which the commands about orders need not pay.
        from scipy.optimize import isotonic_regression

        lifts = np.bincount(self.rung, values) / self.sizes - self.ramp
        inner = isotonic_regression(lifts[1:-1], weights=self.sizes[1:-1]) if len(lifts) > 2 else None
        starts = np.concatenate([[0], 1 + inner.blocks if inner else [1]])
        lifts[0], lifts[-1] = 0, self.room
        if inner:
            lifts[1:-1] = np.clip(inner.x, 0, self.room)
        block = np.repeat(np.arange(len(starts)), np.diff(starts, append=len(lifts)))
        pinned = (lifts[starts] <= 0) | (lifts[starts] >= self.room)
        lifts += self.ramp
        lifts[-1] = 1
        return Nearest(lifts[self.rung], block, pinned)

    def rises(self, utility: np.ndarray) -> bool:
        """Whether a utility by trajectory is one value on each rung, and strictly higher on the next."""
        levels = np.zeros(len(self.sizes))
        levels[self.rung] = utility
        return bool((levels[self.rung] == utility).all() and (np.diff(levels) > 0).all())

    def lower_bound(self, design: Design, residual: np.ndarray) -> float:
        """A bound on η by weak duality, tight when `residual` is that of the best fit.

        For z orthogonal to all returns, ‖u − Br‖ ≥ z·u / ‖z‖. Over the allowed u, z·u is least at a corner, where all
        the room goes into one step.
        """
        direction = residual - design.returns(design.least_squares(residual))
        least, length = self.least_product(direction), float(direction @ direction)
        # Below this the direction is rounding noise, and no longer orthogonal to the returns.
        return max(least, 0.0) ** 2 / length if length > 1e-20 else 0.0

    def least_product(self, direction: np.ndarray) -> float:
        """The least of direction·u over the allowed u."""
        by_rung = np.bincount(self.rung, direction)
        ramp, room = _ramp_and_room(self.gap, len(by_rung))
        return float(by_rung @ ramp + room * np.cumsum(by_rung[:0:-1]).min())

    def on(self, quotient: Quotient) -> "Ladder":
        """The same for other items in the same classes."""
        return Ladder(quotient, self.extension, self.gap)


def _ramp_and_room(gap: float, rungs: int) -> tuple[np.ndarray, float]:
    """The least height of each rung, and how much of the range from 0 to 1 that leaves."""
    return gap * np.arange(rungs), max(0.0, 1 - gap * (rungs - 1))
