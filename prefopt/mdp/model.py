"""The finite-horizon MDP without rewards."""

from collections.abc import Hashable, Iterable, Mapping
from functools import cached_property
from typing import Any

import numpy as np

from prefopt import limits
from prefopt.arguments import whole
from prefopt.errors import InputError, counted
from prefopt.mdp import trajectories as walks
from prefopt.mdp.graph import Plan, state_graph
from prefopt.mdp.policy import Policy, Trajectory
from prefopt.mdp.probability import (
    Distribution,
    Number,
    as_distribution,
    as_mapping,
    as_number,
    is_exact,
    require_known,
)


class MDP:
    """States, actions, a horizon and dynamics. Fractions stay exact, and an episode ends on entering a terminal state.

    `transitions` maps (state, action), or (stage, state, action) with stages from 1, to a distribution over next
    states. The more specific key wins. Every action needs an entry wherever its state can be reached.

    >>> moves = {("dock", "wait"): {"dock": 1}, ("dock", "sail"): {"dock": "1/3", "sea": "2/3"}}
    >>> mdp = MDP(["dock", "sea"], ["wait", "sail"], 2, initial={"dock": 1}, transitions=moves, terminal=["sea"])
    >>> mdp.count_trajectories(), mdp.final_distribution(Policy({"dock": "sail"}))["sea"]
    (7, Fraction(8, 9))
    """

    def __init__(
        self,
        states: Iterable[Hashable],
        actions: Iterable[Hashable],
        horizon: int,
        *,
        initial: Mapping[Any, Any],
        transitions: Mapping[Any, Any],
        terminal: Iterable[Hashable] = (),
    ) -> None:
        self.states, self.actions = tuple(states), tuple(actions)
        self.state_index, self.action_index = _index(self.states, "state"), _index(self.actions, "action")
        self.horizon: int = whole("The horizon", horizon, 1)
        limits.DECISIONS.require(self.horizon * len(self.states) * len(self.actions), "This MDP has")
        self.terminal: frozenset[Hashable] = frozenset(terminal)
        for state in self.terminal:
            require_known(state, self.state_index, "state", "Among the terminal states")
        self.initial: Distribution = as_distribution(initial, "The initial distribution", self.state_index, "state")
        self.transitions: dict[tuple[Any, ...], Distribution] = {}
        for key, following in as_mapping(transitions, "transitions", "{(state, action): {state: chance}}").items():
            place = self._place_of(key)
            if key[-2] not in self.terminal:
                self.transitions[key] = as_distribution(following, place, self.state_index, "state")
        self._counts: int = walks.count(self)

    @classmethod
    def from_arrays(cls, transitions: Any, initial: Any, horizon: int, *, terminal: Iterable[int] = ()) -> "MDP":
        """From an array (S, A, S), or (H, S, A, S) by stage. States and actions are then 0, 1, 2, ..."""
        table, start = _rectangular(transitions, "transitions"), _rectangular(initial, "initial")
        staged = table.ndim == 4 and len(table) == horizon
        if not (table.ndim == 3 or staged) or start.shape != table.shape[-1:] or len(start) != table.shape[-3]:
            raise InputError(
                f"The shapes are {table.shape} and {start.shape}. Give transitions as (S, A, S) or (H, S, A, S), "
                "and the initial distribution as (S,)."
            )
        moves = {
            (key[0] + staged, *key[1:]): {int(state): table[key][state] for state in np.flatnonzero(table[key])}
            for key in np.ndindex(table.shape[:-1])
        }
        first = dict(enumerate(start.tolist()))
        return cls(first, range(table.shape[-2]), horizon, initial=first, transitions=moves, terminal=terminal)

    @cached_property
    def is_exact(self) -> bool:
        """Whether no probability is a float."""
        return is_exact(mass for row in (self.initial, *self.transitions.values()) for mass in row.values())

    def next_states(self, stage: int, state: Hashable, action: Hashable) -> Distribution:
        following = self.transitions.get((stage, state, action)) or self.transitions.get((state, action))
        if following is None:
            raise InputError(
                f"State {state!r} can be reached at stage {stage}, but has no transition for action {action!r}. "
                "Add one, or make the state terminal."
            )
        return following

    def count_trajectories(self) -> int:
        """How many trajectories have positive probability under some policy. None of them is listed."""
        return self._counts

    def trajectories(self) -> list[Trajectory]:
        """Every feasible trajectory, as (state, action) steps. One that ends in a terminal state has (state,) last."""
        return walks.enumerate_all(self)

    def distribution(self, policy: Policy) -> dict[Trajectory, Number]:
        """The probability of each trajectory that the policy can produce."""
        return walks.distribution(self, policy)

    def final_distribution(self, policy: Policy) -> Distribution:
        """Where the episode is after its last transition. No trajectory is listed."""
        return walks.occupancy(self, policy)[1]

    def expected_return(self, policy: Policy, reward: Any) -> Any:
        """For a reward (S, A) or (H, S, A), a number. For a reward (H, S, A, m), one for each objective."""
        table = reward_table(self, reward)
        total = np.zeros(table.shape[-1], dtype=table.dtype)
        for (stage, state, action), mass in walks.occupancy(self, policy)[0].items():
            weight = mass if table.dtype == object else float(mass)
            total += weight * table[stage - 1, self.state_index[state], self.action_index[action]]
        return total if np.ndim(reward) == 4 else total[0]

    def best_policy(self, reward: Any) -> Plan:
        """A deterministic Markov policy of the highest expected return, and that return, by backward induction."""
        table = reward_table(self, reward)
        if table.shape[-1] != 1:
            raise InputError(f"This reward has {table.shape[-1]} objectives. Weight them into one: reward @ weights.")
        graph = state_graph(self)
        return graph.plan([0] * len(graph.leaves), table[..., 0])

    def __repr__(self) -> str:
        sizes = f"{counted(len(self.states), 'state')} and {counted(len(self.actions), 'action')}"
        return f"<MDP of {sizes}, horizon {self.horizon}>"

    def _place_of(self, key: Any) -> str:
        if not (isinstance(key, tuple) and len(key) in (2, 3)):
            raise InputError(f"A transition is keyed by {key!r}. Use (state, action) or (stage, state, action).")
        place = f"The transition from state {key[-2]!r} by action {key[-1]!r}"
        if len(key) == 3:
            place += f" at stage {key[0]!r}"
            if key[0] not in range(1, self.horizon + 1):
                raise InputError(f"{place}: stages run from 1 to {self.horizon}.")
        require_known(key[-2], self.state_index, "state", place)
        require_known(key[-1], self.action_index, "action", place)
        return place


def reward_table(mdp: MDP, reward: Any) -> np.ndarray:
    """Any reward as (H, S, A, m): floats if it was given in floats, and otherwise exact numbers."""
    table, shape = _rectangular(reward, "The reward"), (mdp.horizon, len(mdp.states), len(mdp.actions))
    if not (table.shape == shape[1:] or (table.shape[:3] == shape and table.ndim <= 4 and table.size)):
        raise InputError(f"The reward has shape {table.shape}. Give (S, A), (H, S, A) or (H, S, A, m), with {shape=}.")
    if table.dtype.kind != "f" or not np.isfinite(table).all():
        table = np.frompyfunc(lambda value: as_number(value, "The reward"), 1, 1)(table)
    table = table if table.ndim == 4 else table[..., None]
    return np.broadcast_to(table, (*shape, table.shape[-1]))


def _rectangular(values: Any, name: str) -> np.ndarray:
    try:
        return np.asarray(values)
    except ValueError:
        raise InputError(f"{name} has rows of different lengths. Make them equally long.") from None


def _index(names: tuple[Hashable, ...], noun: str) -> dict[Hashable, int]:
    index: dict[Hashable, int] = {}
    for position, name in enumerate(names):
        if not isinstance(name, Hashable):
            raise InputError(f"The {noun} {name!r} cannot serve as a name. Use text, a number or a tuple.")
        if index.setdefault(name, position) != position:
            raise InputError(f"The {noun} {name!r} is listed twice. List each once.")
    if not index:
        raise InputError(f"The MDP has no {noun}s. List at least one.")
    return index
