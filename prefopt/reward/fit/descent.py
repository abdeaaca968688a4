"""A fit that needs no factorisation, only products with the sparse matrix of visits.

It gives a large fit its first answer, and Newton's method a start. It proves no lower bound.
"""

import numpy as np

from prefopt.backends.run import Run
from prefopt.reward.design import Design
from prefopt.reward.fit.gaps import Gaps
from prefopt.reward.fit.ladder import Ladder

_MOST_STEPS = 300
# Even after the run is over, steps are taken until they have read this many entries of the matrix.
_LEAST_EFFORT = 10_000_000


def descend(design: Design, guess: np.ndarray, ladder: Ladder | Gaps | None, run: Run) -> np.ndarray:
    """Coefficients whose returns are near to an allowed utility, by nonlinear conjugate gradients.

    `guess` is the utility to aim at first, and without a ladder it is the only one. Each step is the best along its
    line for the utility of the moment, so the error never rises.
    """
    coefficients, values = np.zeros(design.matrix.shape[1] + 1), np.zeros(len(guess))
    utility, direction, last_pull = guess, np.zeros_like(coefficients), None
    for step in range(_MOST_STEPS):
        if run.expired and step * (design.matrix.nnz + 20 * len(guess)) > _LEAST_EFFORT:
            break
        residual = utility - values
        pull = np.append(design.matrix.T @ residual, residual.sum() * design.has_offset)
        if pull @ pull < 1e-24:
            break
        momentum = 0.0 if last_pull is None else max(0.0, pull @ (pull - last_pull) / (last_pull @ last_pull))
        direction, last_pull = pull + momentum * direction, pull
        change = design.returns(direction)
        length = (residual @ change) / (change @ change or 1.0)
        coefficients += length * direction
        values += length * change
        if ladder:
            utility = ladder.nearest(values).utility
    return coefficients
