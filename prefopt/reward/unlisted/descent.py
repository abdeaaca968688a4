"""A fit over all paths that needs no second moment, for a run that ends before there is one. It proves no bound."""

import contextlib

import numpy as np

from prefopt.backends.run import Expired, Run
from prefopt.order.poset import Floats
from prefopt.reward.unlisted.design import PathDesign

_MOST_STEPS = 30


def descend_paths(design: PathDesign, utility: Floats, run: Run) -> Floats:
    """Coefficients whose returns are near to one objective's utility: conjugate gradients, for as long as there is."""
    scale = np.append(design.units, 1) ** -2.0
    scale[-1] = design.representatives.has_offset
    coefficients = np.zeros(design.size + 1)
    with contextlib.suppress(Expired), run.overtime():
        pull = _pull(design, utility, coefficients)
        direction, size = scale * pull, pull @ (scale * pull)
        for _ in range(_MOST_STEPS):
            if size < 1e-24:
                break
            curved = -_pull(design, 0 * utility, direction)
            length = size / (direction @ curved)
            coefficients, pull = coefficients + length * direction, pull - length * curved
            size, last = pull @ (scale * pull), size
            direction = scale * pull + size / last * direction
    return coefficients


def _pull(design: PathDesign, utility: Floats, coefficients: Floats) -> Floats:
    """The mean over trajectories of the row times the residual, and last that of the residual alone."""
    paths, counts, pay = design.paths, design.paths.counts, design.payments(coefficients[:-1, None])
    earned = np.full(paths.size, coefficients[-1])
    for stage in paths.forward():
        number, links, before, after = stage
        arrived = earned[before][links.sources] + pay(stage)[:, 0]
        earned[after] = np.add.reduceat(arrived * counts.arriving[number], links.starts)
    # Over the paths through each point, each with its share: the utility, less what is earned after that point.
    owed, pull = np.zeros(paths.size), np.zeros(design.size + 1)
    owed[paths.ends] = counts.of_point[paths.ends] * utility[design.outcomes.item_of[paths.outcome_of]]
    pull[-1] = (owed - counts.of_point * earned)[paths.ends].sum()
    for stage in paths.backward():
        number, links, before, after = stage
        shares = counts.arriving[number] * counts.of_point[after][links.targets]
        by_arc = counts.arriving[number] * owed[after][links.targets] - shares * pay(stage)[:, 0]
        owed[before] = np.bincount(links.sources, by_arc)
        columns, matrix = design.block(stage)
        by_move = np.bincount(links.move_of, by_arc - shares * earned[before][links.sources])
        pull[columns] += design.factor(stage) * (matrix.T @ by_move)
    return pull
