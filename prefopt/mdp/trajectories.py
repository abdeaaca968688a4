"""Forward passes over an MDP: counting and listing trajectories, and what a policy does."""

import functools
import json
import re
from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from prefopt import limits
from prefopt.errors import InputError
from prefopt.mdp.policy import Policy, Trajectory, require_names, rule_at
from prefopt.mdp.probability import Distribution, Number, require_known
from prefopt.order.poset import Ints

if TYPE_CHECKING:
    from prefopt.mdp.model import MDP

RESERVED = "@"
# Marks the branch on which the horizon ends the episode. Its final state is no part of the trajectory.
TIMEOUT = object()
Occupancy = dict[tuple[int, Hashable, Hashable], Number]


def branches(mdp: "MDP", stage: int, state: Hashable, action: Hashable) -> Distribution:
    """The ways a trajectory goes on: next states, with all that are not terminal as one at the last stage."""
    following = mdp.next_states(stage, state, action)
    if stage < mdp.horizon:
        return following
    endings = {target: mass for target, mass in following.items() if target in mdp.terminal}
    if len(endings) < len(following):
        endings[TIMEOUT] = sum(mass for target, mass in following.items() if target not in mdp.terminal)
    return endings


def count(mdp: "MDP") -> int:
    """The feasible trajectories. Since it visits every reachable choice, it also finds any missing transition."""
    ways: dict[Hashable, int] = dict.fromkeys(mdp.initial, 1)
    ended = 0
    for stage in range(1, mdp.horizon + 1):
        following: dict[Hashable, int] = defaultdict(int)
        for state, number in ways.items():
            if state in mdp.terminal:
                ended += number
                continue
            for action in mdp.actions:
                for target in branches(mdp, stage, state, action):
                    following[target] += number
        ways = following
    return ended + sum(ways.values())


def require_listable(mdp: "MDP") -> None:
    limits.TRAJECTORIES.require(mdp.count_trajectories(), "This MDP has")
    limits.TRAJECTORY_STEPS.require(mdp.count_trajectories() * mdp.horizon, "This MDP has up to")


def enumerate_all(mdp: "MDP") -> list[Trajectory]:
    require_listable(mdp)
    return [trajectory for trajectory, _ in _walk(mdp, None)]


def distribution(mdp: "MDP", policy: Policy) -> dict[Trajectory, Number]:
    require_names(policy, mdp)
    require_listable(mdp)
    return dict(_walk(mdp, policy))


def _walk(mdp: "MDP", policy: Policy | None) -> Iterator[tuple[Trajectory, Any]]:
    """Trajectories in lexicographic order, with their probabilities under the policy if there is one."""
    # Every trajectory points to the same few step tuples, which keeps a million of them small.
    onward: dict[tuple[int, Hashable, Hashable], tuple[Trajectory, Distribution]] = {}
    stack: list[tuple[Trajectory, Hashable, Any]] = [((), s, p) for s, p in reversed(mdp.initial.items())]
    while stack:
        history, state, mass = stack.pop()
        if state is TIMEOUT or state in mdp.terminal:
            yield (history if state is TIMEOUT else (*history, (state,))), mass
            continue
        stage = len(history) + 1
        rule = rule_at(policy, stage, state, history) if policy else None
        for action in reversed(rule or mdp.actions):
            if (stage, state, action) not in onward:
                onward[stage, state, action] = ((state, action),), branches(mdp, stage, state, action)
            step, following = onward[stage, state, action]
            longer, chosen = history + step, mass * rule[action] if rule else None
            for target, chance in reversed(following.items()):
                stack.append((longer, target, chosen if chosen is None or chance == 1 else chosen * chance))


def occupancy(mdp: "MDP", policy: Policy) -> tuple[Occupancy, Distribution]:
    """The probability of each (stage, state, action), and of each final state.

    A history is told apart from the others only while some rule of the policy may still depend on it.
    """
    require_names(policy, mdp)
    watched: set[Trajectory] = set()
    for history, _ in policy.by_history:
        while history not in watched:
            watched.add(history)
            history = history[:-1]
    visits: Occupancy = defaultdict(int)
    final: Distribution = defaultdict(int)
    layer: dict[tuple[Trajectory | None, Hashable], Number] = {((), state): mass for state, mass in mdp.initial.items()}
    for stage in range(1, mdp.horizon + 2):
        following: dict[tuple[Trajectory | None, Hashable], Number] = defaultdict(int)
        for (known, state), mass in layer.items():
            if state in mdp.terminal or stage > mdp.horizon:
                final[state] += mass
                continue
            for action, share in rule_at(policy, stage, state, known).items():
                visits[stage, state, action] += (chosen := mass * share)
                longer = None if known is None else (*known, (state, action))
                for target, chance in mdp.next_states(stage, state, action).items():
                    following[longer if longer in watched else None, target] += chosen * chance
        layer = following
    return dict(visits), dict(final)


def checked_trajectory(mdp: "MDP", steps: Sequence[Sequence[Hashable]], place: str) -> Trajectory:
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
        if (len(step) == 1) != (step[0] in mdp.terminal) or (len(step) == 1 and number < len(steps)):
            raise InputError(
                f"{place}, step {number}: a terminal state, and no other, comes last and alone as [state]."
            )
    moves = sum(len(step) == 2 for step in steps)
    if moves > mdp.horizon or moves == len(steps) < mdp.horizon:
        raise InputError(f"{place}: it has {moves} moves. Give {mdp.horizon}, or fewer and then a terminal [state].")
    return tuple(map(tuple, steps))


def is_feasible(mdp: "MDP", trajectory: Trajectory) -> bool:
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


def as_array(mdp: "MDP", trajectories: Sequence[Trajectory]) -> Ints:
    """The integer array (N, H, 2) of (state, action), with -1 after termination."""
    array = np.full((len(trajectories), mdp.horizon, 2), -1, dtype=np.int32)
    states, actions = mdp.state_index, mdp.action_index
    for row, trajectory in zip(array, trajectories, strict=True):
        if moves := [(states[step[0]], actions[step[1]]) for step in trajectory if len(step) == 2]:
            row[: len(moves)] = moves
    return array
