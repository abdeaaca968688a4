"""Stochastic policies, Markov or history-dependent."""

import numbers
from collections.abc import Callable, Hashable, Mapping, Sequence
from fractions import Fraction
from typing import Any

import numpy as np

from prefopt.checkpoints import paced
from prefopt.errors import InputError
from prefopt.mdp.dynamics import Dynamics, require_mdp
from prefopt.mdp.probability import (
    Distribution,
    as_distribution,
    as_mapping,
    exactly,
    is_exact,
    rectangular,
    require_known,
)
from prefopt.mdp.steps import Trajectory

_CERTAIN = Fraction(1)


class Policy:
    """Rules that each give an action, or a mapping from actions to probabilities. The most specific rule wins.

    `rules` is keyed by state, `by_stage` by (stage, state) with stages from 1, and `by_history` by (history, state),
    where a history is the tuple of earlier (state, action) pairs.

    `rules` may also be an array: an action for each state (S,), or chances (S, A) or (H, S, A). Its positions stand for
    the states and actions of `mdp`, or for 0, 1, 2, ... without one. Or it is a function from a state to its rule, or
    to a row of chances.

    >>> Policy([[0.25, 0.75]]).actions(0), Policy(lambda state: state.upper()).actions("up")
    ({0: 0.25, 1: 0.75}, {'UP': Fraction(1, 1)})
    >>> policy = Policy({"dock": "sail"}, by_stage={(2, "dock"): {"sail": "1/4", "wait": "3/4"}})
    >>> policy.actions("dock", [("dock", "sail")])
    {'sail': Fraction(1, 4), 'wait': Fraction(3, 4)}
    """

    def __init__(
        self,
        rules: Any = None,
        *,
        by_stage: Mapping[tuple[int, Any], Any] | None = None,
        by_history: Mapping[tuple[Any, Any], Any] | None = None,
        mdp: Dynamics | None = None,
    ) -> None:
        self._function: Callable[[Any], Any] | None = None
        staged: dict[Any, Any] = {}
        if callable(rules):
            self._function, rules = rules, None
        elif isinstance(rules, np.ndarray | list | tuple):
            rules, staged = _from_array(rectangular(rules, "The policy"), mdp and require_mdp(mdp))
        self.rules = _choices(rules, "rules", "state")
        self.by_stage = _choices(staged, "", "") | _choices(by_stage, "by_stage", "(stage, state)")
        self.by_history = _choices(by_history, "by_history", "(history, state)")
        if not all(isinstance(key, tuple) and len(key) == 2 for key in (*self.by_stage, *self.by_history)):
            raise InputError("A policy's by_stage is keyed by (stage, state), and its by_history by (history, state).")
        for history, _ in self.by_history:
            if not isinstance(history, tuple):
                raise InputError(f"A history of the policy is {history!r}. Give a tuple of (state, action) pairs.")
        if mdp is not None:
            require_names(self, require_mdp(mdp))

    @property
    def is_markov(self) -> bool:
        return not self.by_history

    def actions(self, state: Hashable, history: Sequence[Sequence[Hashable]] = ()) -> Distribution:
        """The distribution over actions in this state, after these (state, action) pairs."""
        try:
            steps = tuple(map(tuple, history))
            hash((steps, state))
        except TypeError:
            given = f"The state is {state!r:.60} and the history {history!r:.60}"
            raise InputError(f"{given}. Give a state's name, and a list of (state, action).") from None
        return rule_at(self, len(steps) + 1, state, steps)

    def __repr__(self) -> str:
        count = len(self.rules) + len(self.by_stage) + len(self.by_history)
        return f"<{'Markov' if self.is_markov else 'History-dependent'} policy of {count:,} rules>"


def rule_at(policy: Policy, stage: int, state: Hashable, history: Trajectory | None) -> Distribution:
    """A history of None stands for any that no rule mentions."""
    rule = policy.by_history.get((history, state)) or policy.by_stage.get((stage, state)) or policy.rules.get(state)
    if rule is None and policy._function is not None:
        return _choice(_by_position(policy._function(state), None), state)
    if rule is None:
        after = f" after {[list(step) for step in history]}" if history and policy.by_history else ""
        raise InputError(f"The policy reaches state {state!r} at stage {stage}{after}, but has no rule there. Add one.")
    return rule


def has_exact_rules(policy: Policy) -> bool:
    tables = (policy.rules, policy.by_stage, policy.by_history)
    return is_exact(mass for table in tables for rule in table.values() for mass in rule.values())


def with_exact_rules(policy: Policy) -> Policy:
    """With each float replaced by the fraction that it stands for."""
    if has_exact_rules(policy):
        return policy
    tables: tuple[Mapping[Any, Distribution], ...] = (policy.rules, policy.by_stage, policy.by_history)
    rules, by_stage, by_history = ({key: exactly(rule) for key, rule in table.items()} for table in tables)
    return Policy(rules, by_stage=by_stage, by_history=by_history)


def require_names(policy: Policy, mdp: Dynamics) -> None:
    """Refuse a rule whose states, actions or stage the MDP does not have."""
    if not isinstance(policy, Policy):
        raise InputError(f"Expected a Policy, not {policy!r}. Make one with Policy({{state: action}}).")
    states, actions = mdp.state_index, mdp.action_index
    if policy._function is not None and not policy.rules:
        # The function is asked once, so that every question is about the same policy even if it draws at random.
        acting = dict.fromkeys(key[-2] for key in mdp.transitions)
        policy.rules = _choices({state: _by_position(policy._function(state), mdp) for state in acting}, "", "")
    rules: list[tuple[int, Trajectory, Hashable, Distribution]] = [
        *((1, (), state, rule) for state, rule in policy.rules.items()),
        *((stage, (), state, rule) for (stage, state), rule in policy.by_stage.items()),
        *((len(history) + 1, history, state, rule) for (history, state), rule in policy.by_history.items()),
    ]
    steps = {step for _, history, _, _ in rules for step in history}
    for step in steps:
        if not (isinstance(step, tuple) and len(step) == 2 and step[0] in states and step[1] in actions):
            raise InputError(f"A history of the policy holds {step!r}, which is not a (state, action) of the MDP.")
    for stage, _, state, rule in paced(rules):
        require_known(state, states, "state", "In the policy")
        if not (isinstance(stage, numbers.Integral) and 1 <= stage <= mdp.horizon):
            raise InputError(f"The policy has a rule for {state!r} at stage {stage!r}. Use 1 to {mdp.horizon}.")
        for action in rule.keys() - actions.keys():
            require_known(action, actions, "action", f"In the policy's rule for {state!r}")


def _from_array(table: np.ndarray, mdp: Dynamics | None) -> tuple[dict[Any, Any], dict[Any, Any]]:
    """The rules by state, and by stage and state."""
    if table.ndim not in (1, 2, 3) or not table.size or (table.ndim == 1 and table.dtype.kind == "f"):
        raise InputError(
            f"The policy is {table.dtype} of shape {table.shape}. Give actions as (S,), or chances as "
            "(S, A) or (H, S, A)."
        )
    states = range(table.shape[table.ndim // 3]) if mdp is None else mdp.states
    if len(states) != table.shape[table.ndim // 3]:
        raise InputError(
            f"The policy has shape {table.shape}, but the MDP has {len(states)} states. Give a row to each."
        )
    if table.ndim == 1:
        by_number = mdp is not None and table.dtype.kind in "iu" and 0 <= table.min() <= table.max() < len(mdp.actions)
        chosen = [mdp.actions[action] if mdp and by_number else action for action in table.tolist()]
        return dict(zip(states, chosen, strict=True)), {}
    # A row of zeros gives no rule, as for a terminal state.
    rules = [
        {state: _by_position(row, mdp) for state, row in zip(states, stage, strict=True) if row.any()}
        for stage in table.reshape(-1, *table.shape[-2:])
    ]
    if table.ndim == 2:
        return rules[0], {}
    return {}, {(stage, state): rule for stage, each in enumerate(rules, 1) for state, rule in each.items()}


def _by_position(choice: Any, mdp: Dynamics | None) -> Any:
    """A row of chances as a mapping from actions. Any other rule is returned as it is."""
    if isinstance(choice, np.generic) or (isinstance(choice, np.ndarray) and not choice.ndim):
        return choice.item()
    if not isinstance(choice, np.ndarray | list):
        return choice
    actions = range(len(choice)) if mdp is None else mdp.actions
    if len(choice) != len(actions):
        raise InputError(f"The policy gives {len(choice)} chances, but the MDP has {len(actions)} actions. Match them.")
    return dict(zip(actions, np.array(choice, dtype=int) if np.asarray(choice).dtype == bool else choice, strict=True))


def _choices(rules: Any, name: str, key_form: str) -> dict[Any, Distribution]:
    given = as_mapping(rules, f"A policy's {name}", f"{{{key_form}: action}}")
    return {key: _choice(choice, key) for key, choice in paced(given.items())}


def _choice(choice: Any, key: object) -> Distribution:
    if isinstance(choice, Hashable):
        return {choice: _CERTAIN}
    try:
        return as_distribution(choice, "")
    except InputError as error:
        # The place is spelled out only on failure, since a history can be long.
        raise InputError(f"The policy's rule for {key!r}{error}") from None
