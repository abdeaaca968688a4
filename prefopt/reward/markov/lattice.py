"""Whole-numbered coordinates for the rewards that respect every tie, so that ties hold exactly."""

import math

import flint
import numpy as np
from scipy import sparse

from prefopt import limits
from prefopt.order.poset import Ints
from prefopt.order.quotient import Quotient
from prefopt.reward.design import Design


class Lattice:
    """The rewards `basis @ x` give every way that tie-respecting returns can differ from class to class."""

    def __init__(self, design: Design, quotient: Quotient) -> None:
        limits.MARKOV_ENTRIES.require(design.matrix.shape[1], "These trajectories have")
        self.visits = design.matrix[quotient.representative]
        leader = quotient.representative[quotient.class_of]
        followers = np.flatnonzero(leader != np.arange(len(leader)))
        self.ties = np.column_stack([leader[followers], followers])

        # Only differences between returns matter, so entries that others can stand in for are held at 0.
        count, totals = len(leader), design.matrix.sum(axis=0).astype(np.int64).astype(object)
        free = independent_columns(count * design.gram.astype(np.int64).astype(object) - np.outer(totals, totals))
        gaps = sparse.csr_array((design.matrix[self.ties[:, 0]] - design.matrix[self.ties[:, 1]])[:, free])
        kernel = null_vectors((gaps.T @ gaps).toarray()) if gaps.count_nonzero() else np.eye(len(free))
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


def independent_columns(matrix: np.ndarray) -> list[int]:
    """The first columns that span the rest, by exact elimination."""
    echelon, _, rank = _exact(matrix).rref()
    return [next(column for column, entry in enumerate(row) if entry) for row in echelon.tolist()[:rank]]


def null_vectors(matrix: np.ndarray) -> np.ndarray:
    """Short whole-numbered rows that span the null space exactly."""
    columns, nullity = _exact(matrix).nullspace()
    rows = [[int(entry) for entry in row] for row in columns.transpose().tolist()[:nullity]]
    rows = [[entry // common for entry in row] for row in rows for common in [math.gcd(*row)]]
    if nullity > 1:
        rows = [[int(entry) for entry in row] for row in flint.fmpz_mat(rows).lll().tolist()]
    return np.array(rows, dtype=object).reshape(nullity, matrix.shape[1])


def _exact(matrix: np.ndarray) -> flint.fmpz_mat:
    return flint.fmpz_mat(*matrix.shape, [int(entry) for entry in matrix.flat])
