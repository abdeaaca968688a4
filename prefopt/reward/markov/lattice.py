"""Whole-numbered coordinates for the rewards that respect every tie, so that ties hold exactly."""

import numpy as np

from prefopt import limits
from prefopt.backends.dense import gram_of
from prefopt.backends.run import Run
from prefopt.order.poset import Ints
from prefopt.order.quotient import Quotient
from prefopt.reward.design import Design
from prefopt.reward.markov.elimination import independent_columns, null_vectors

_TIES_AT_ONCE = 50_000


class Lattice:
    """The rewards `basis @ x` give every way that tie-respecting returns can differ from class to class."""

    def __init__(self, design: Design, quotient: Quotient, run: Run) -> None:
        limits.MARKOV_ENTRIES.require(design.matrix.shape[1], "These trajectories have")
        gram = design.gram(run).astype(np.int64)
        self.visits = design.matrix[quotient.representative]
        leader = quotient.representative[quotient.class_of]
        followers = np.flatnonzero(leader != np.arange(len(leader)))
        self.ties = np.column_stack([leader[followers], followers])

        # Only differences between returns matter, so entries that others can stand in for are held at 0.
        count, totals = len(leader), design.matrix.sum(axis=0).astype(np.int64)
        if count * int(gram.max(initial=0)) >= 2**62:
            gram, totals = gram.astype(object), totals.astype(object)
        free = independent_columns(count * gram - np.outer(totals, totals), run)
        gaps = _gram_of_gaps(design, self.ties, run)[np.ix_(free, free)]
        kernel = null_vectors(gaps, run) if gaps.any() else np.eye(len(free))
        self.basis = np.zeros((design.matrix.shape[1], len(kernel)))
        self.basis[free] = kernel.T
        self._longest = design.shape[0]

    @property
    def rank(self) -> int:
        return self.basis.shape[1]

    def returns(self, x: np.ndarray) -> np.ndarray:
        """By class."""
        return self.visits @ (self.basis @ x)

    def features(self, classes: Ints) -> np.ndarray:
        return self.visits[classes] @ self.basis

    def leads(self, pairs: Ints) -> np.ndarray:
        """For each pair of classes, the row that gives the first's return less the second's."""
        return self.features(pairs[:, 0]) - self.features(pairs[:, 1])

    def rounded(self, x: np.ndarray) -> np.ndarray:
        """x on a binary grid coarse enough that floats hold every partial return exactly."""
        reach = self._longest * (abs(self.basis) @ abs(x)).max(initial=0)
        unit = 2.0 ** (np.frexp(reach)[1] - 51)
        return np.round(x / unit) * unit


def _gram_of_gaps(design: Design, ties: Ints, run: Run) -> np.ndarray:
    """Its null space holds the rewards under which each of these pairs of trajectories has one return."""
    total = np.zeros((design.matrix.shape[1],) * 2)
    for start in range(0, len(ties), _TIES_AT_ONCE):
        run.check()
        leaders, followers = ties[start : start + _TIES_AT_ONCE].T
        total += gram_of(design.matrix[leaders] - design.matrix[followers], run)
    return total
