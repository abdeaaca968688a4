"""Coordinates for the rewards that respect every tie. `lattice.py` has exact ones, and `subspace.py` ones in floats."""

from abc import ABC, abstractmethod
from typing import Any

import numpy as np
from scipy import sparse

from prefopt.order.poset import Ints
from prefopt.order.quotient import Quotient


class Coordinates(ABC):
    """The rewards `basis @ x` give every way that tie-respecting returns can differ from class to class."""

    basis: np.ndarray
    # Whether a `circuit` is a proof.
    exact: bool

    def __init__(self, matrix: sparse.csr_array, quotient: Quotient) -> None:
        self.visits = matrix[quotient.representative]
        leader = quotient.representative[quotient.class_of]
        followers = np.flatnonzero(leader != np.arange(len(leader)))
        self.ties = np.column_stack([leader[followers], followers])

    @property
    def rank(self) -> int:
        return self.basis.shape[1]

    def leads(self, pairs: Ints) -> np.ndarray:
        """For each pair of classes, the row that gives the first's return less the second's."""
        return self.features(pairs[:, 0]) - self.features(pairs[:, 1])

    @abstractmethod
    def features(self, classes: Ints) -> np.ndarray:
        """For each of these classes, the row that gives its return."""

    @abstractmethod
    def returns(self, x: np.ndarray) -> np.ndarray:
        """By class. Where one is above another, it truly is."""

    @abstractmethod
    def rounded(self, x: np.ndarray) -> np.ndarray:
        """A point near x for which `returns` keeps its promise."""

    @abstractmethod
    def circuit(self, pairs: Ints, guess: np.ndarray) -> list[Any] | None:
        """Weights, none negative and not all 0, under which these pairs' leads cancel. `guess` nearly does it."""
