"""Bradley-Terry likelihood: the log-odds of each comparison are linear in the parameters."""

import numpy as np
from scipy import sparse
from scipy.special import expit, log_expit

from prefopt.errors import SolverError
from prefopt.mdp.features import gram
from prefopt.order.poset import Floats


def answer_variance(logit: Floats) -> Floats:
    """p(1−p), which is also the information in one answer about its log-odds."""
    return expit(logit) * expit(-logit)


def newton_system(
    matrix: sparse.csr_array, wins: Floats, losses: Floats, penalty: Floats, point: Floats
) -> tuple[Floats, Floats]:
    """The slope and the curvature of the penalised log-likelihood."""
    logit = matrix @ point
    slope = matrix.T @ (wins * expit(-logit) - losses * expit(logit)) - penalty @ point
    curvature = gram(matrix, (wins + losses) * answer_variance(logit)) + penalty
    # Beside 10^15 answers a weak penalty is lost to rounding, and the factorisation would fail.
    curvature[np.diag_indices_from(curvature)] *= 1 + 1e-12
    return slope, curvature


def maximise_likelihood(
    matrix: sparse.csr_array, wins: Floats, losses: Floats, penalty: Floats, start: Floats | None = None
) -> tuple[Floats, Floats]:
    """The x that maximises the log-likelihood less ½xᵀPx, and the inverse curvature there, by damped Newton steps.

    The caller sees to it that a maximum exists: the penalty P must cover every direction that the data leave open.
    """

    def loss(point: Floats) -> float:
        logit = matrix @ point
        return float(point @ penalty @ point / 2 - wins @ log_expit(logit) - losses @ log_expit(-logit))

    point = np.zeros(matrix.shape[1]) if start is None else start
    value = loss(point)
    for _ in range(200):
        slope, curvature = newton_system(matrix, wins, losses, penalty, point)
        step = np.linalg.solve(curvature, slope)
        gain = float(slope @ step)
        if gain <= 1e-10 + 1e-13 * value:
            return point + step, np.linalg.inv(curvature).astype(float, copy=False)
        # A long step can land where the curvature underflows.
        length = min(1.0, 8 / max(np.abs(matrix @ step).max(initial=0), 1e-300))
        while (trial := loss(point + length * step)) > value - 1e-4 * length * gain and length > 1e-12:
            length /= 2
        point, value = point + length * step, trial
    raise SolverError("The Bradley-Terry fit did not converge in 200 Newton steps.")
