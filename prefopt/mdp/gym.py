"""Gymnasium's tabular environments as MDPs. Only the environment object is touched, so nothing is imported here."""

from collections import defaultdict
from collections.abc import Hashable
from typing import Any, NamedTuple

import numpy as np

from prefopt.errors import InputError
from prefopt.mdp.model import MDP
from prefopt.mdp.probability import Number, exactly


class Environment(NamedTuple):
    """An environment's dynamics, and its own expected reward as an array (S, A)."""

    mdp: MDP
    reward: np.ndarray


def from_gymnasium(env: Any, horizon: int | None = None) -> Environment:
    """From an environment with a transition table `P`, such as FrozenLake, CliffWalking or Taxi.

    States and actions are its integers. Probabilities such as 1/3 become exact. The horizon defaults to its step limit.
    """
    core = getattr(env, "unwrapped", env)
    if not (hasattr(core, "P") and hasattr(core, "initial_state_distrib")):
        raise InputError(f"{core} is not tabular: it has no P and initial_state_distrib. Build an MDP by hand.")
    if getattr(core, "fickle_passenger", False):
        raise InputError("A fickle passenger's changes of mind are not in Taxi's table. Set fickle_passenger=False.")
    if horizon is None and (horizon := getattr(getattr(env, "spec", None), "max_episode_steps", None)) is None:
        raise InputError(f"{core} has no step limit of its own. Give a horizon.")
    states, actions = range(len(core.P)), range(len(core.P[0]))
    initial = exactly({state: float(mass) for state, mass in enumerate(core.initial_state_distrib) if mass})

    transitions, reward = {}, np.zeros((len(states), len(actions)))
    ends: dict[Hashable, bool] = dict.fromkeys(initial, False)
    live = [state for state in states if state in initial]
    # The table has rows for terminal states, not always absorbing, so only what live states reach is believed.
    for state in live:
        for action in actions:
            following: dict[Hashable, Number] = defaultdict(float)
            for chance, target, gain, terminated in core.P[state][action]:
                if not chance:
                    continue
                if int(target) not in ends and not terminated:
                    live.append(int(target))
                if ends.setdefault(int(target), bool(terminated)) != terminated:
                    raise InputError(f"State {target} ends the episode only sometimes. Split it into two states.")
                following[int(target)] += float(chance)
                reward[state, action] += chance * gain
            transitions[state, action] = exactly(following)
    terminal = [state for state, terminated in ends.items() if terminated]
    return Environment(
        MDP(states, actions, horizon, initial=initial, transitions=transitions, terminal=terminal), reward
    )
