"""Whole-numbered coordinates for the rewards that respect every tie, so that ties hold exactly."""

import numpy as np
from scipy import sparse

from prefopt import limits
from prefopt.backends.dense import gram_of
from prefopt.backends.run import Run
from prefopt.order.poset import Ints
from prefopt.order.quotient import Quotient
from prefopt.reward.design import Design
from prefopt.reward.markov.coordinates import Coordinates
from prefopt.reward.markov.elimination import independent_columns, null_vectors
from prefopt.reward.markov.subspace import Subspace

_TIES_AT_ONCE = 50_000
# Beyond this, whole-numbered coordinates leave the linear programs too few digits.
_LARGEST_ENTRY = 2.0**30
# Plain counts of visits stay whole for as long as floats can hold them at all, since their ties are exact by nature.
_LARGEST_COUNT = 2.0**50


def coordinates_of(design: Design, quotient: Quotient, run: Run) -> Coordinates:
    """Whole-numbered ones, unless the numbers are too long."""
    limits.MARKOV_ENTRIES.require(design.matrix.shape[1], "These trajectories have")
    if design.whole is not None:
        lattice = Lattice(design, quotient, run)
        largest = _LARGEST_COUNT if design.form.is_plain else _LARGEST_ENTRY
        if lattice.longest * abs(lattice.basis).max(initial=0) <= largest:
            return lattice
    return Subspace(design, quotient, run)


class Lattice(Coordinates):
    """Returns are those of `design.whole`, a multiple of the true ones, and floats hold them exactly."""

    exact = True

    def __init__(self, design: Design, quotient: Quotient, run: Run) -> None:
        matrix, self._run = design.whole, run
        assert matrix is not None and design.denominator
        super().__init__(matrix, quotient)
        gram = (design.gram(run) if matrix is design.matrix else gram_of(matrix, run)).astype(np.int64)
        # Only differences between returns matter, so entries that others can stand in for are held at 0.
        count, totals = matrix.shape[0], matrix.sum(axis=0).astype(np.int64)
        if count * int(gram.max(initial=0)) >= 2**62:
            gram, totals = gram.astype(object), totals.astype(object)
        free = independent_columns(count * gram - np.outer(totals, totals), run)
        gaps = _gram_of_gaps(matrix, self.ties, run)[np.ix_(free, free)]
        kernel = null_vectors(gaps, run) if gaps.any() else np.eye(len(free))
        self.basis = np.zeros((matrix.shape[1], len(kernel)))
        self.basis[free] = np.clip(kernel.T, -1e300, 1e300)
        self.longest = design.longest_row * design.denominator

    def features(self, classes: Ints) -> np.ndarray:
        return self.visits[classes] @ self.basis

    def returns(self, x: np.ndarray) -> np.ndarray:
        return self.visits @ (self.basis @ x)

    def rounded(self, x: np.ndarray) -> np.ndarray:
        """On a binary grid coarse enough that floats hold every partial return exactly."""
        reach = self.longest * (abs(self.basis) @ abs(x)).max(initial=0)
        unit = 2.0 ** (np.frexp(reach)[1] - 51)
        return np.round(x / unit) * unit

    def circuit(self, pairs: Ints, guess: np.ndarray) -> list[int] | None:
        circuits = null_vectors(self.leads(pairs).T, self._run)
        if len(circuits) != 1 or circuits.min() < 0 < circuits.max():
            return None
        return abs(circuits[0]).tolist()


def _gram_of_gaps(matrix: sparse.csr_array, ties: Ints, run: Run) -> np.ndarray:
    """Its null space holds the rewards under which each of these pairs of trajectories has one return."""
    total = np.zeros((matrix.shape[1],) * 2, dtype=np.int64)
    for start in range(0, len(ties), _TIES_AT_ONCE):
        run.check()
        leaders, followers = ties[start : start + _TIES_AT_ONCE].T
        total += gram_of(matrix[leaders] - matrix[followers], run).astype(np.int64)
    return total
