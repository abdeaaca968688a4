"""The check that a point maximises a Bradley-Terry likelihood. It uses no solver."""

import numpy as np

from prefopt.estimation.comparisons import Comparisons
from prefopt.estimation.logistic import newton_system
from prefopt.order.poset import Floats


def intervals_at_maximum(votes: Comparisons, point: Floats, confidence: float, slack: float) -> Floats | None:
    """The Wald intervals, if `point` is within `slack` of the one maximum with mean 0 in each stage; otherwise None.

    The measure is the length of a Newton step. The slope would not do, since it also vanishes far out along a
    direction in which the likelihood rises without end.
    """
    slope, curvature = newton_system(votes.matrix, votes.wins, votes.losses, votes.centring, point.ravel())
    if not np.isfinite(curvature).all() or np.linalg.matrix_rank(curvature, hermitian=True) < len(curvature):
        return None
    covariance = np.linalg.inv(curvature).astype(float, copy=False)
    return votes.intervals(point, covariance, confidence) if abs(covariance @ slope).max() <= slack else None
