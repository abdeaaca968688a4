"""Many trajectories in one array, and the ways into it from the forms in which users give them."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Any

import numpy as np

from prefopt import limits
from prefopt.arguments import whole
from prefopt.checkpoints import paced
from prefopt.errors import InputError
from prefopt.mdp.dynamics import Dynamics
from prefopt.mdp.probability import exactly
from prefopt.mdp.steps import Trajectory
from prefopt.order.poset import Ints

ENDED = -1
# In place of a next state that the trajectory does not give.
UNRECORDED = -2


@dataclass(frozen=True, eq=False)
class Trajectories:
    """`cells` has a row per trajectory and a column per stage. The cell of (s, a) is s·A + a.

    A trajectory may be of any length up to the horizon, and its row holds ENDED after its last move.

    >>> batch = Trajectories.from_array([[(0, 1), (1, 0)], [(1, 1), (-1, -1)]], 2)
    >>> batch.cells.tolist(), batch.steps()
    ([[1, 2], [3, -1]], [((0, 1), (1, 0)), ((1, 1),)])
    """

    cells: Ints
    states: int
    actions: int
    # Each move's next state, where it is needed. Without it, only that of a last move is in doubt.
    following: Ints | None = None
    # For a last move with no recorded next state, by cell: the chance of each one that does not end the episode.
    endings: Mapping[int, Mapping[int, Fraction]] | None = None

    @classmethod
    def from_steps(
        cls, mdp: Dynamics, trajectories: Sequence[Trajectory], *, next_state: bool = False
    ) -> "Trajectories":
        """From well-formed trajectories in the MDP's own names."""
        cells = np.full((len(trajectories), mdp.horizon), ENDED, dtype=np.int32)
        states, actions, width = mdp.state_index, mdp.action_index, len(mdp.actions)
        for row, trajectory in paced(zip(cells, trajectories, strict=True)):
            moves = [states[step[0]] * width + actions[step[1]] for step in trajectory if len(step) == 2]
            row[: len(moves)] = moves
        found = cls(cells, len(states), width)
        if not next_state:
            return found
        following = found._next_states()
        for row, trajectory in zip(following, trajectories, strict=True):
            if len(trajectory) > 1 and len(trajectory[-1]) == 1:
                row[len(trajectory) - 2] = states[trajectory[-1][0]]
        open_ended = np.unique(cells[following[:, -1] == UNRECORDED, -1]).tolist()
        return replace(found, following=following, endings={cell: _ending(mdp, cell) for cell in open_ended})

    @classmethod
    def from_array(
        cls, array: Any, count: int, states: int | None = None, actions: int | None = None
    ) -> "Trajectories":
        """From a user's integers (count, H, 2), with -1 after the end. The sizes default to the least that will do."""
        steps = _checked_steps(array, count)
        state, action = steps[..., 0], steps[..., 1]
        # A state that is listed only as an ending earns nothing, and needs no row in a table.
        acting = state if action.min() >= 0 else np.where(action < 0, 0, state)
        states, actions = _extent("states", states, acting), _extent("actions", actions, action)
        limits.DECISIONS.require(steps.shape[1] * states * actions, "A reward for these trajectories has")
        cells = state.astype(np.int32) * np.int32(actions) + action.astype(np.int32)
        cells[action < 0] = ENDED
        return cls(cells, states, actions)

    @classmethod
    def from_pairs(
        cls, pairs: Iterable[Sequence[Any]], shape: tuple[int, int, int]
    ) -> tuple["Trajectories", "Trajectories"]:
        """The two sides of a user's comparisons, in numbered steps, for a reward of shape (H, S, A)."""
        horizon, states, actions = shape
        remedy = f"give two trajectories, each of {horizon} (state, action) pairs of whole numbers"
        try:
            steps = np.array([(pair[0], pair[1]) for pair in pairs])
        except (TypeError, ValueError, LookupError) as error:
            raise InputError(f"A comparison is malformed; {remedy}.") from error
        if not len(steps):
            steps = np.zeros((0, 2, horizon, 2), dtype=np.int64)
        if steps.shape[1:] != (2, horizon, 2) or steps.dtype.kind not in "iu":
            raise InputError(f"A comparison is malformed; {remedy}.")
        outside = ((steps < 0) | (steps >= (states, actions))).any(axis=(1, 2, 3))
        if outside.any():
            raise InputError(
                f"Comparison {outside.argmax()} leaves the {states} states and {actions} actions; number both from 0."
            )
        cells = steps[..., 0].astype(np.int64) * actions + steps[..., 1].astype(np.int64)
        return cls(cells[:, 0], states, actions), cls(cells[:, 1], states, actions)

    def __len__(self) -> int:
        return len(self.cells)

    @property
    def horizon(self) -> int:
        return self.cells.shape[1]

    def arrivals(self, stage: int) -> tuple[Ints, Ints, np.ndarray]:
        """For the moves at this stage, from 0: each trajectory with a next state and the exact share that goes there.

        The share is 1, except for a last move whose next state is known only by its chances.
        """
        following = self._next_states(slice(stage, stage + 2))[:, 0]
        rows = np.flatnonzero(following >= 0)
        extra: list[tuple[int, int, Fraction]] = []
        for row in np.flatnonzero(following == UNRECORDED).tolist():
            if self.endings is None:
                raise InputError(
                    f"Trajectory {row} does not say where its last move led, which a reward on transitions needs. "
                    "Give each step as (state, action, next_state)."
                )
            extra += [(row, *chance) for chance in self.endings[int(self.cells[row, stage])].items()]
        more = np.array([each[:2] for each in extra], dtype=np.int64).reshape(-1, 2)
        shares = np.concatenate([np.ones(len(rows), dtype=object), np.array([each[2] for each in extra], dtype=object)])
        return np.concatenate([rows, more[:, 0]]), np.concatenate([following[rows], more[:, 1]]), shares

    def subset(self, rows: Ints) -> "Trajectories":
        return replace(self, cells=self.cells[rows], following=None if self.following is None else self.following[rows])

    def _next_states(self, stages: slice = slice(None)) -> Ints:
        if self.following is not None:
            return self.following[:, stages]
        cells = self.cells[:, stages]
        following = np.full(cells.shape, UNRECORDED, dtype=cells.dtype)
        following[:, :-1] = np.where(cells[:, 1:] == ENDED, UNRECORDED, cells[:, 1:] // self.actions)
        return np.where(cells == ENDED, ENDED, following)

    def steps(self) -> list[Trajectory]:
        """Each trajectory as its numbered (state, action) steps."""
        step_of = [divmod(cell, self.actions) for cell in range(self.states * self.actions)]
        rows = self.cells.tolist()
        if self.cells.min(initial=0) == ENDED:
            rows = [[cell for cell in row if cell != ENDED] for row in rows]
        return [tuple(map(step_of.__getitem__, row)) for row in rows]

    def array(self) -> Ints:
        """The integers (N, H, 2) that `from_array` takes."""
        steps = np.stack(np.divmod(self.cells, self.actions), axis=-1)
        steps[self.cells == ENDED] = -1
        return steps


def _ending(mdp: Dynamics, cell: int) -> dict[int, Fraction]:
    state, action = divmod(cell, len(mdp.actions))
    chances = exactly(mdp.next_states(mdp.horizon, mdp.states[state], mdp.actions[action]))
    going = {mdp.state_index[target]: chance for target, chance in chances.items() if target not in mdp.terminal}
    return {target: chance / sum(going.values()) for target, chance in going.items()}


def _checked_steps(trajectories: Any, count: int) -> Ints:
    try:
        steps = np.asarray(trajectories)
    except ValueError as error:
        raise InputError("The trajectories differ in length. Pad each with (-1, -1) after it ends.") from error
    if steps.ndim != 3 or steps.shape[2] != 2 or not steps.shape[1] or steps.dtype.kind not in "iu":
        raise InputError(
            f"The trajectories are {steps.dtype} of shape {steps.shape}. Give integers of shape (N, H, 2): "
            "a state and an action at each stage."
        )
    if len(steps) != count:
        raise InputError(
            f"There are {len(steps):,} trajectories for {count:,} items. Give one per item, in their order."
        )
    if steps.min() < 0:
        over = steps[..., 1] < 0
        broken = (steps < -1).any(axis=(1, 2)) | ((steps[..., 0] < 0) & ~over).any(axis=1)
        broken |= (over[:, :-1] & ~over[:, 1:]).any(axis=1)
        if broken.any():
            raise InputError(
                f"Trajectory {broken.argmax()} has a stray negative entry. Use -1 only after it has ended."
            )
    return steps


def _extent(name: str, given: int | None, used: Ints) -> int:
    needed = max(int(used.max()) + 1, 1)
    if given is not None and whole(name, given, 0) < needed:
        raise InputError(f"{name} is {given!r}, but the trajectories need at least {needed}. Raise it or leave it out.")
    return int(given or needed)
