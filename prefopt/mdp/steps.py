"""One trajectory as its steps: whether it is well formed and can occur, and its reserved name."""

import functools
import itertools
import json
import re
from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np

from prefopt.errors import InputError
from prefopt.mdp.dynamics import TIMEOUT, Dynamics, branches
from prefopt.mdp.probability import require_known

# A step is (state, action), by name or by number. A trajectory that ends in a terminal state has (state,) last.
Step = tuple[Any, ...]
Trajectory = tuple[Step, ...]

RESERVED = "@"


def checked_trajectory(mdp: Dynamics, steps: Sequence[Sequence[Hashable]], place: str) -> Trajectory:
    """A well-formed trajectory of this MDP, which may still have probability 0."""
    if isinstance(steps, np.ndarray):
        steps = steps.tolist()
    if not isinstance(steps, Sequence):
        raise InputError(f"{place} is {steps!r}. Give a list of [state, action] steps.")
    for number, step in enumerate(steps, 1):
        if isinstance(step, str) or not isinstance(step, Sequence) or len(step) not in (1, 2):
            raise InputError(f"{place}, step {number}: write [state, action], or [state] for a terminal state.")
        require_known(step[0], mdp.state_index, "state", f"{place}, step {number}")
        if len(step) == 2:
            require_known(step[1], mdp.action_index, "action", f"{place}, step {number}")
        ends = step[0] in mdp.terminal or (mdp._keeps_last_state and number == mdp.horizon + 1 and len(step) == 1)
        if (len(step) == 1) != ends or (len(step) == 1 and number < len(steps)):
            raise InputError(
                f"{place}, step {number}: a terminal state, and no other, comes last and alone as [state]."
            )
    moves = sum(len(step) == 2 for step in steps)
    if moves > mdp.horizon or moves == len(steps) < mdp.horizon:
        raise InputError(f"{place}: it has {moves} moves. Give {mdp.horizon}, or fewer and then a terminal [state].")
    if mdp._keeps_last_state and moves == len(steps):
        raise InputError(f"{place}: other trajectories say where their last move led. End this one with a [state] too.")
    return tuple(map(tuple, steps))


def from_transitions(steps: Any, place: str) -> Any:
    """Steps of (state, action, next state) as pairs, and then the last state. Other forms are returned as they are."""
    steps = steps.tolist() if isinstance(steps, np.ndarray) else steps
    if not (isinstance(steps, Sequence) and steps and all(_is_triple(step) for step in steps)):
        return steps
    for number, (step, following) in enumerate(itertools.pairwise(steps), 1):
        if step[2] != following[0]:
            raise InputError(f"{place}: step {number} ends in {step[2]!r}, but the next starts in {following[0]!r}.")
    return [*(step[:2] for step in steps), steps[-1][2:]]


def _is_triple(step: Any) -> bool:
    return isinstance(step, tuple | list) and len(step) == 3


def is_feasible(mdp: Dynamics, trajectory: Trajectory) -> bool:
    possible = mdp.initial
    for stage, (state, *action) in enumerate(trajectory, 1):
        if state not in possible:
            return False
        if not action:
            return True
        possible = branches(mdp, stage, state, action[0])
    return TIMEOUT in possible


def canonical_key(trajectory: Trajectory) -> str:
    """The reserved name of a trajectory that the user did not name.

    >>> canonical_key((("dock", "sail"), ("open sea",)))
    '@dock:sail "open sea"'
    """
    return RESERVED + " ".join(map(_step_key, trajectory))


@functools.lru_cache(maxsize=65536, typed=True)
def _step_key(step: tuple[Hashable, ...]) -> str:
    return ":".join(
        text if re.fullmatch(r"[\w.-]+", text) else json.dumps(text, ensure_ascii=False) for text in map(str, step)
    )
