"""Trajectories, questions about pairs of them, and their query vectors.

Inside the package a trajectory is a row of H *cells*, the cell of (s, a) being s·A + a, and a reward is flat:
cell c of stage h is its entry h·SA + c.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import sparse

from prefopt.arguments import whole
from prefopt.errors import InputError

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Trajectory = Sequence[tuple[int, int]]


def scaled_down(wanted: Ints, most: int) -> Ints:
    """The counts, scaled down to sum to `most` if they pass it."""
    total = int(wanted.sum())
    if total <= most:
        return wanted
    return np.diff([running * most // total for running in [0, *np.cumsum(wanted).tolist()]])


def reward_array(reward: ArrayLike) -> Floats:
    """A reward as a finite array of shape (H, S, A)."""
    try:
        array = np.asarray(reward, dtype=float)
    except (TypeError, ValueError) as error:
        raise InputError(f"The reward is not an array of numbers ({error}); give one of shape (H, S, A).") from error
    if array.ndim != 3 or not array.size:
        raise InputError(f"The reward has shape {array.shape}; give one of shape (H, S, A).")
    if not np.isfinite(array).all():
        raise InputError("The reward holds NaN or an infinity; give finite numbers.")
    return array


@dataclass(frozen=True)
class Space:
    """Every sequence of `horizon` state-action pairs, whether or not any dynamics allow it."""

    states: int
    actions: int
    horizon: int

    def __post_init__(self) -> None:
        for name in ("states", "actions", "horizon"):
            object.__setattr__(self, name, whole(name, getattr(self, name), 1, 10**6))

    @classmethod
    def of(cls, reward: Floats) -> "Space":
        return cls(reward.shape[1], reward.shape[2], reward.shape[0])

    @property
    def shape(self) -> tuple[int, int, int]:
        return self.horizon, self.states, self.actions

    @property
    def cells(self) -> int:
        return self.states * self.actions

    @property
    def size(self) -> int:
        return self.horizon * self.cells

    @property
    def parameters(self) -> int:
        """What comparisons can identify: a constant added to one stage changes no answer."""
        return self.horizon * (self.cells - 1)

    def entries(self, trajectories: Ints) -> Ints:
        """Where each step sits in a flat reward."""
        return trajectories + self.cells * np.arange(self.horizon)

    def advantage(self, reward: Floats, first: Ints, second: Ints) -> Floats:
        """The first trajectories' returns less the second's."""
        flat = reward.reshape(-1)
        return (flat[self.entries(first)] - flat[self.entries(second)]).sum(axis=-1)

    def matrix(self, first: Ints, second: Ints) -> sparse.csr_array:
        """The query vectors, as rows."""
        columns = np.hstack([self.entries(first), self.entries(second)])
        signs = np.hstack([first != second, -1.0 * (first != second)])
        starts = 2 * self.horizon * np.arange(len(first) + 1)
        matrix = sparse.csr_array((signs.ravel(), columns.ravel(), starts), shape=(len(first), self.size))
        matrix.eliminate_zeros()
        return matrix

    def one_stage(self, stage: Ints | int, left: ArrayLike, right: ArrayLike) -> tuple[Ints, Ints]:
        """Pairs of trajectories that differ only at `stage`, where they visit the cells `left` and `right`."""
        first, second = np.zeros((2, np.size(left), self.horizon), dtype=np.int64)
        rows = np.arange(len(first))
        first[rows, stage], second[rows, stage] = left, right
        return first, second

    def every_trajectory(self) -> Ints:
        places = self.cells ** np.arange(self.horizon)[::-1]
        return np.arange(self.cells**self.horizon)[:, None] // places % self.cells

    def centred(self, reward: Floats) -> Floats:
        """A flat reward in shape (H, S, A), each stage with mean 0."""
        stages = reward.reshape(self.shape)
        return stages - stages.mean(axis=(1, 2), keepdims=True)

    def decode(self, trajectories: Ints) -> list[Trajectory]:
        steps = [divmod(cell, self.actions) for cell in range(self.cells)]
        return [tuple(map(steps.__getitem__, row)) for row in trajectories.tolist()]

    def encode(self, pairs: Iterable[Sequence[Any]]) -> tuple[Ints, Ints]:
        """The cells of the first and of the second trajectory of each pair."""
        remedy = f"give two trajectories, each of {self.horizon} (state, action) pairs of whole numbers"
        try:
            steps = np.array([(pair[0], pair[1]) for pair in pairs])
        except (TypeError, ValueError, LookupError) as error:
            raise InputError(f"A comparison is malformed; {remedy}.") from error
        if not len(steps):
            steps = np.zeros((0, 2, self.horizon, 2), dtype=np.int64)
        if steps.shape[1:] != (2, self.horizon, 2) or steps.dtype.kind not in "iu":
            raise InputError(f"A comparison is malformed; {remedy}.")
        outside = ((steps < 0) | (steps >= (self.states, self.actions))).any(axis=(1, 2, 3))
        if outside.any():
            raise InputError(
                f"Comparison {outside.argmax()} leaves the {self.states} states and {self.actions} actions; "
                "number both from 0."
            )
        cells = steps[..., 0].astype(np.int64) * self.actions + steps[..., 1].astype(np.int64)
        return cells[:, 0], cells[:, 1]


@dataclass(frozen=True, eq=False)
class Round:
    """Questions that can be answered in any order. `notes` are the method's own, a row for each question."""

    phase: str
    first: Ints
    second: Ints
    times: Ints
    notes: Ints = field(default_factory=lambda: np.zeros((0, 0), dtype=np.int64))


@dataclass(frozen=True)
class OpenQuestion:
    """Which of two trajectories is better? The method wants `times` more independent answers to it."""

    number: int
    first: Trajectory
    second: Trajectory
    times: int


def query_matrix(queries: Iterable[Sequence[Trajectory]], *, states: int, actions: int, horizon: int) -> Ints:
    """The query vector of each pair of trajectories, as a row whose columns follow ``reward.ravel()``.

    >>> query_matrix([([(0, 0), (0, 1)], [(0, 1), (0, 1)])], states=1, actions=2, horizon=2).tolist()
    [[1, -1, 0, 0]]
    """
    space = Space(states, actions, horizon)
    return space.matrix(*space.encode(queries)).toarray().astype(np.int64)
