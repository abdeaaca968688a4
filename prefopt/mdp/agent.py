"""Running a policy step by step, as a Gymnasium loop does."""

import re
from collections.abc import Hashable
from typing import Any, Protocol

import numpy as np

from prefopt.mdp.observations import state_of
from prefopt.mdp.probability import Distribution
from prefopt.mdp.steps import Trajectory


class Rules(Protocol):
    """What an agent asks of its policy."""

    def _named_states(self) -> set[Hashable]: ...

    def _memory_after(self, memory: Any, history: Trajectory, state: Hashable) -> Any: ...

    def _rule(self, stage: int, state: Hashable, history: Trajectory | None, memory: Any) -> Distribution: ...


class Agent:
    """A policy under way. It keeps the stage, the history and the memory of one episode. `Policy.agent` makes one."""

    def __init__(self, policy: Rules, seed: int | None) -> None:
        self._policy, self._rng = policy, np.random.default_rng(seed)
        self._states = policy._named_states()
        self.reset()

    def reset(self) -> None:
        """Begin a new episode."""
        self._history: Trajectory = ()
        self.memory: Any = None

    def act(self, observation: Any) -> Any:
        """The action to take on seeing this state. Call it once for each step, from the first.

        Parameters
        ----------
        observation
            The state's name. An array or a dict is named as `from_gymnasium` names it.

        Returns
        -------
        Hashable
            An action, drawn at random if the rule has several. A policy from a file names all by text, so if it is
            shown a state that is no text, it gives a numbered action as a number.
        """
        state = state_of(observation)
        as_text = state not in self._states and str(state) in self._states
        state = str(state) if as_text else state
        self.memory = self._policy._memory_after(self.memory, self._history, state)
        rule = self._policy._rule(len(self._history) + 1, state, self._history, self.memory)
        chances = np.array(list(rule.values()), dtype=float)
        action = list(rule)[self._rng.choice(len(rule), p=chances / chances.sum())]
        self._history += ((state, action),)
        return int(action) if as_text and isinstance(action, str) and re.fullmatch(r"-?\d+", action) else action
