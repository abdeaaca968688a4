"""Counted comparisons, of items or of trajectories, as the rows of one logistic regression."""

import math
import numbers
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy import linalg, sparse
from scipy.special import ndtri

from prefopt.arguments import several, whole
from prefopt.errors import InputError
from prefopt.limits import TABLE_ENTRIES
from prefopt.mdp.features import Features
from prefopt.mdp.trajectories import Trajectories
from prefopt.order.poset import Floats, Ints

_MOST = 10**6
_ROW = "(first, second, wins, losses) or (first, second, wins, losses, ties)"


@dataclass(frozen=True, eq=False)
class Comparisons:
    """A row of `matrix` is the first side's features less the second's. A tie is half a win and half a loss."""

    features: Features
    matrix: sparse.csr_array
    wins: Floats
    losses: Floats

    @cached_property
    def centring(self) -> Floats:
        """A penalty on each stage's mean, which picks the centred maximum."""
        # A heavy weight would drown the likelihood in rounding.
        weight = np.clip((self.wins + self.losses).sum() / self.features.size, 1e-12, 1)
        cells = self.features.cells
        return linalg.block_diag(*[np.full((cells, cells), weight / cells)] * self.features.horizon)

    def intervals(self, reward: Floats, covariance: Floats, confidence: float) -> Floats:
        """Wald intervals (H, S, A, 2) around a centred reward."""
        gaps = self.features.contrast_variances(covariance)
        variance = np.maximum(gaps.mean(axis=2) - gaps.mean(axis=(1, 2))[:, None] / 2, 0)
        margin = -ndtri((1 - confidence) / 2) * np.sqrt(variance.reshape(self.features.shape))
        return np.stack([reward - margin, reward + margin], axis=-1)


def of_items(votes: Iterable[Sequence[Any]]) -> tuple[list[Hashable], Ints, Comparisons]:
    """The items as first seen, and each row's two items by number."""
    rows, wins, losses = _counted(votes)
    index: dict[Hashable, int] = {}
    try:
        ends = np.array([[index.setdefault(item, len(index)) for item in row[:2]] for row in rows])
    except TypeError as error:
        raise InputError(f"An item is not hashable ({error}); name items by strings or numbers.") from error
    if (same := ends[:, 0] == ends[:, 1]).any():
        raise InputError(f"Row {same.argmax()} compares {rows[same.argmax()][0]!r} with itself; leave it out.")
    # An item is a trajectory of one step, in which it is the action.
    features = Features(1, len(index), 1)
    first, second = (Trajectories(ends[:, [side]], 1, len(index)) for side in (0, 1))
    return list(index), ends, Comparisons(features, features.differences(first, second), wins, losses)


def of_trajectories(comparisons: Iterable[Sequence[Any]], states: int, actions: int, horizon: int) -> Comparisons:
    features = Features(
        whole("states", states, 1, _MOST), whole("actions", actions, 1, _MOST), whole("horizon", horizon, 1, _MOST)
    )
    TABLE_ENTRIES.require(features.size, "This problem has")
    rows, wins, losses = _counted(comparisons)
    return Comparisons(features, features.differences(*Trajectories.from_pairs(rows, features.shape)), wins, losses)


def _counted(votes: Iterable[Sequence[Any]]) -> tuple[list[Sequence[Any]], Floats, Floats]:
    """The rows, and their wins and losses with ties shared out."""
    rows = list(several("The votes", votes, "a list of (first, second, wins, losses)"))
    if not rows:
        raise InputError(f"There are no comparisons; give rows of {_ROW}.")
    for number, row in enumerate(rows):
        shaped = isinstance(row, Sequence | np.ndarray) and len(row) in (4, 5)
        if not (shaped and all(isinstance(n, numbers.Real) and 0 <= float(n) < math.inf for n in row[2:])):
            raise InputError(f"Row {number} is {row!r}; give {_ROW}, with counts of 0 or more.")
    counts = np.array([(*row[2:], 0)[:3] for row in rows], dtype=float)
    return rows, counts[:, 0] + counts[:, 2] / 2, counts[:, 1] + counts[:, 2] / 2
