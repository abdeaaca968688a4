"""The small sets of trajectories that the worked examples use."""

import numpy as np

from prefopt import Preorder


def all_trajectories(actions, horizon):
    """Those of a one-state MDP, in lexicographic order."""
    moves = np.indices((actions,) * horizon).reshape(horizon, -1).T
    return np.stack([np.zeros_like(moves), moves], axis=2)


SQUARE, CUBE = all_trajectories(2, 2), all_trajectories(2, 3)
SIX = np.array([[(0, a), (s, b)] for a, s in [(0, 0), (1, 0), (1, 1)] for b in range(2)])


def returns(reward, trajectories):
    earned = np.asarray(reward)[np.arange(trajectories.shape[1]), trajectories[..., 0], trajectories[..., 1]]
    earned[trajectories[..., 0] < 0] = 0
    return earned.sum(axis=1)


def visits(trajectories, stationary=False):
    """The paper's matrix B, with a column for every entry."""
    shape = (trajectories.shape[1], *(trajectories.max(axis=(0, 1)).clip(0) + 1))
    units = np.eye(np.prod(shape)).reshape(*shape, -1)
    return returns(
        np.broadcast_to(units.sum(axis=0, keepdims=True), units.shape) if stationary else units, trajectories
    )


def random_trajectories(rng, count):
    """With repeats and early endings."""
    horizon = rng.integers(1, 4)
    steps = rng.integers(0, 2, (count, horizon, 2))
    steps[np.arange(horizon) >= rng.integers(rng.integers(0, horizon + 1), horizon + 1, count)[:, None]] = -1
    return steps


def rising(*classes):
    """A total order from worst to best. A tuple is a tie."""
    groups = [list(np.atleast_1d(entry).tolist()) for entry in classes]
    return Preorder.from_rankings([groups[::-1]], items=range(sum(map(len, groups))))
