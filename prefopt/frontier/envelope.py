"""The best weighted sum of some points, as a function of the weights.

On the simplex of weights, max over points of w·p is convex and piecewise linear. The best value over all policies is
convex too, and no lower. So if the two agree at the corners of the pieces, they agree everywhere, and no point is
missing. The corners are the vertices of {(w, t): t ≥ w·p for each p}, which Qhull lists.
"""

import numpy as np
from scipy.spatial import HalfspaceIntersection, QhullError

from prefopt.backends.run import Run
from prefopt.backends.stoppable import stoppable
from prefopt.errors import SolverError

# The lid that bounds the polytope, and a height inside it. Points are scaled to lie in [-1, 1].
_LID, _INSIDE = 3.0, 2.0
# Weights that agree to this many decimals are one corner.
DECIMALS = 12
# From this size on, Qhull can take seconds, so it runs where it can be stopped.
_MANY_OBJECTIVES, _MANY_POINTS = 5, 400


def corner_weights(points: np.ndarray, run: Run, floor: float = 0.0) -> np.ndarray:
    """The corners among weights that sum to 1 and are at least `floor`, a row for each.

    >>> corner_weights(np.array([[1.0, 0.0], [0.0, 0.25]]), Run()).round(2).tolist()
    [[0.0, 1.0], [0.2, 0.8], [1.0, 0.0]]
    """
    run.check()
    if points.shape[1] >= _MANY_OBJECTIVES and len(points) >= _MANY_POINTS:
        return stoppable(run, _corner_weights, points, floor)
    return _corner_weights(points, floor)


def _corner_weights(points: np.ndarray, floor: float) -> np.ndarray:
    count, size = points.shape
    if size == 1:
        return np.ones((1, 1))
    # A row (a, b) says a·x + b ≤ 0. The unknowns x are all weights but the last, and then t.
    above_points = np.column_stack([points[:, :-1] - points[:, -1:], -np.ones(count), points[:, -1]])
    walls = np.zeros((size + 1, size + 1))
    walls[: size - 1, : size - 1], walls[: size - 1, -1] = -np.eye(size - 1), floor
    walls[size - 1, : size - 1], walls[size - 1, -1] = 1, floor - 1
    walls[size, -2:] = 1, -_LID
    inside = np.append(np.full(size - 1, 1 / size), _INSIDE)
    try:
        vertices = HalfspaceIntersection(np.vstack([above_points, walls]), inside, qhull_options="Qx").intersections
    except QhullError as error:
        raise SolverError(
            "Qhull could not resolve this frontier, whose points lie almost on common planes. Round the rewards, "
            "or drop an objective that nearly repeats another."
        ) from error
    leading = vertices[vertices[:, -1] < _INSIDE, :-1]
    weights = np.column_stack([leading, 1 - leading.sum(axis=1)]).clip(floor)
    return weights[np.unique(weights.round(DECIMALS), axis=0, return_index=True)[1]]


def heights(points: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """For each row of weights, the best weighted sum among the points."""
    batches = np.array_split(weights, len(weights) * len(points) // 1_000_000 + 1)
    return np.concatenate([(batch @ points.T).max(axis=1) for batch in batches])
