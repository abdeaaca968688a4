"""All that the paper's QP needs of the trajectories: each outcome's share and mean row, and the mean of b bᵀ.

One forward pass carries each point's mean row. An arc adds φ to the rows that take it, and with m the mean row at its
source it adds its share of φφᵀ + φmᵀ + mφᵀ to the second moment. Errors are means over trajectories throughout, since
their sum overflows.
"""

import numpy as np
from scipy import sparse

from prefopt import limits
from prefopt.backends.dense import eigh, product
from prefopt.backends.run import Run
from prefopt.checkpoints import paced
from prefopt.order.poset import Floats
from prefopt.order.quotient import Quotient
from prefopt.reward.fit.gaps import Gaps
from prefopt.reward.fit.ladder import Ladder
from prefopt.reward.unlisted.design import PathDesign

_CELLS_AT_ONCE = 10_000_000
# For each column, a direction whose variance is below this share of the largest second moment is taken for rounding.
_FLAT = 1e-14
# The same share, below which a direction is measured again, and below which it is then still left out.
_FAINT, _FAINTEST = 1e-6, 1e-18


class Moments:
    """The best reward for any utility on the outcomes, and a bound on the error of them all.

    `basis` holds coefficients (the weights, then the offset) whose returns are orthonormal over the trajectories, and
    `means` has each outcome's mean return under each of them. `rows` has its mean row, and then a 1.
    """

    def __init__(self, design: PathDesign, run: Run) -> None:
        outcomes = design.outcomes
        limits.OUTCOME_ROWS.require(len(outcomes.order) * design.size, "This fit has")
        self.shares = design.paths.counts.of_outcome[outcomes.leaf_of]
        rows, second = _rows_and_second_moment(design)
        rows = np.column_stack([rows[outcomes.leaf_of] * design.units, np.ones(len(rows))])
        mean = self.shares @ rows[:, :-1] / design.units
        centre = mean if design.representatives.has_offset else 0 * mean
        # What a fit may lose along the directions that are left out, which next to no trajectory has a part in.
        largest = float(second.diagonal().max(initial=1))
        self.unseen = _FLAT * max(design.size, 10) * largest
        variances, directions = eigh(second - np.outer(centre, centre), run)
        kept = variances > self.unseen
        # Counts of visits are faint only where trajectories are rare. A discount or a feature can be faint on them all.
        if (design.form.discount != 1 or design.form.features is not None) and variances[0] < _FAINT * largest:
            rough = directions / np.sqrt(np.maximum(variances, self.unseen))
            variances, turn = eigh(_scatter(design, rough / design.units[:, None], centre @ rough), run)
            directions = product(rough, turn, run)
            kept = variances > _FAINTEST * largest * (directions**2).sum(axis=0)
        # Late steps that count for next to nothing leave directions that look flat, but along which a fit can gain all.
        steep = float(design.form.discount) ** (len(design.paths.stages) - 1) < _FAINT
        self.proves_bounds = bool(kept.all() or not steep)
        rewards = directions[:, kept] / np.sqrt(variances[kept])
        self.basis = np.vstack([rewards / design.units[:, None], -centre @ rewards])
        if design.representatives.has_offset:
            self.basis = np.column_stack([self.basis, np.append(np.zeros(design.size), 1)])
        self.means = product(rows, self.basis, run)
        self.rows, self._second, self._mean, self._units = rows, second, mean, np.append(design.units, 1)

    def least_squares(self, utility: Floats) -> Floats:
        """The coefficients whose returns are nearest to a utility by outcome, with any number of objectives."""
        return self.basis @ self._coordinates(utility)

    def error(self, utility: Floats) -> tuple[float, Floats]:
        """For one objective: the least error, roughly, and each outcome's mean return under the reward that has it."""
        coordinates = self._coordinates(utility)
        return max(float(self.shares @ utility**2 - coordinates @ coordinates), 0.0), self.means @ coordinates

    def lower_bound(self, allowed: Ladder | Gaps, utility: Floats, multipliers: Floats | None = None) -> float:
        """As the bounds of `Ladder` and `Gaps`, whose z is the residual of the best reward for this utility."""
        if not self.proves_bounds:
            return 0.0
        error, returns = self.error(utility)
        residuals = self.shares * (utility - returns)
        if isinstance(allowed, Ladder):
            least = allowed.least_product(residuals)
        else:
            least = allowed.least_product(
                residuals, np.zeros(len(allowed.edges)) if multipliers is None else multipliers
            )
        return max(max(least, 0.0) ** 2 / error - self.unseen, 0.0) if error > self.unseen else 0.0

    def square(self, quotient: Quotient) -> Floats:
        """The error as a quadratic form in each class's utility, the weights and the offset."""
        members = sparse.csr_array((self.shares, (quotient.class_of, np.arange(len(self.shares)))))
        cross = -(members @ self.rows)
        own = np.block([[self._second, self._mean[:, None]], [self._mean, 1]]) * np.outer(self._units, self._units)
        return np.block([[np.diag(members.sum(axis=1)), cross], [cross.T, own]])

    def _coordinates(self, utility: Floats) -> Floats:
        return self.means.T @ (utility.T * self.shares).T


def moments_of(design: PathDesign, run: Run) -> Moments:
    """Worked out once. Raises Expired if the graph or the reward is large and the run ends first."""
    if design.moments is None:
        with run.overtime():
            design.moments = Moments(design, run)
    return design.moments


def _scatter(design: PathDesign, weights: Floats, centre: Floats) -> Floats:
    """The mean of g gᵀ, where g holds a trajectory's returns under these columns of weights, less `centre`.

    It sums the scatter that arises wherever paths meet. That costs more than the second moment, but nothing cancels.
    """
    paths, counts, size = design.paths, design.paths.counts, weights.shape[1]
    total, means = np.zeros((size, size)), np.zeros((paths.stages[0].before.stop, size))
    height = max(1, _CELLS_AT_ONCE // (10 * size))
    for stage in paths.forward():
        number, links, before, after = stage
        (columns, matrix), arriving = design.block(stage), counts.arriving[number]
        earned, ends = matrix @ weights[columns] * design.factor(stage), np.append(links.starts, len(arriving))
        earlier = means[: before.stop - before.start]
        means = sparse.csr_array((arriving, links.sources, ends)) @ earlier
        means += sparse.csr_array((arriving, links.move_of, ends)) @ earned
        roots = np.sqrt(arriving * counts.of_point[after][links.targets])
        for start in paced(range(0, len(roots), height), 1):
            arcs = slice(start, start + height)
            apart = earlier[links.sources[arcs]] + earned[links.move_of[arcs]] - means[links.targets[arcs]]
            apart *= roots[arcs, None]
            total += apart.T @ apart
        ending = paths.ends[slice(*np.searchsorted(paths.ends, [after.start, after.stop]))]
        apart = (means[ending - after.start] - centre) * np.sqrt(counts.of_point[ending, None])
        total += apart.T @ apart
    idle = counts.of_point[paths.ends[paths.ends < paths.stages[0].after.start]].sum()
    return total + idle * np.outer(centre, centre)


def _rows_and_second_moment(design: PathDesign) -> tuple[Floats, Floats]:
    """Each leaf's mean row, and the mean of b bᵀ, with every column in its own unit. Some columns go at a time."""
    paths, counts, size = design.paths, design.paths.counts, design.size
    rows, half = np.zeros((paths.outcomes, size)), np.zeros((size, size))
    width = max(1, _CELLS_AT_ONCE // max(len(stage.links.starts) for stage in paths.stages))
    for first in range(0, size, width):
        part = slice(first, min(first + width, size))
        means = np.zeros((paths.stages[0].before.stop, part.stop - first))
        for stage in paths.forward():
            number, links, before, after = stage
            means, arriving = means[: before.stop - before.start], counts.arriving[number]
            columns, matrix = design.block(stage)
            added = matrix.toarray() if matrix.shape[0] * matrix.shape[1] <= _CELLS_AT_ONCE // 100 else matrix
            added = added * (design.factor(stage) / design.units[columns])
            added = added.tocsr() if sparse.issparse(added) else added
            inside = np.flatnonzero((columns >= first) & (columns < part.stop))
            shares, moves = arriving * counts.of_point[after][links.targets], len(links.moves)
            taken = sparse.coo_array((shares, (links.move_of, links.sources)), shape=(moves, len(means)))
            own = added[:, inside]
            # Half of φφᵀ, since the transpose is added at the end.
            half[columns, part] += added.T @ (taken @ means)
            half[np.ix_(columns, columns[inside])] += added.T @ (own * np.bincount(links.move_of, shares)[:, None]) / 2
            ends = np.append(links.starts, len(arriving))
            means = sparse.csr_array((arriving, links.sources, ends)) @ means
            means[:, columns[inside] - first] += sparse.csr_array((arriving, links.move_of, ends)) @ own
            ending = slice(*np.searchsorted(paths.ends, [after.start, after.stop]))
            ended = means[paths.ends[ending] - after.start] * counts.within_outcome[ending, None]
            np.add.at(rows[:, part], paths.outcome_of[ending], ended)
    return rows, half + half.T
