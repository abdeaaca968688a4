"""Stochastic policies, Markov or history-dependent."""

import numbers
from collections.abc import Hashable, Mapping, Sequence
from fractions import Fraction
from typing import Any

from prefopt.checkpoints import paced
from prefopt.errors import InputError
from prefopt.mdp.dynamics import Dynamics
from prefopt.mdp.probability import Distribution, as_distribution, as_mapping, exactly, is_exact, require_known
from prefopt.mdp.steps import Trajectory

_CERTAIN = Fraction(1)


class Policy:
    """Rules that each give an action, or a mapping from actions to probabilities. The most specific rule wins.

    `rules` is keyed by state, `by_stage` by (stage, state) with stages from 1, and `by_history` by (history, state),
    where a history is the tuple of earlier (state, action) pairs.

    >>> policy = Policy({"dock": "sail"}, by_stage={(2, "dock"): {"sail": "1/4", "wait": "3/4"}})
    >>> policy.actions("dock", [("dock", "sail")])
    {'sail': Fraction(1, 4), 'wait': Fraction(3, 4)}
    """

    def __init__(
        self,
        rules: Mapping[Any, Any] | None = None,
        *,
        by_stage: Mapping[tuple[int, Any], Any] | None = None,
        by_history: Mapping[tuple[Any, Any], Any] | None = None,
    ) -> None:
        self.rules = _choices(rules, "rules", "state")
        self.by_stage = _choices(by_stage, "by_stage", "(stage, state)")
        self.by_history = _choices(by_history, "by_history", "(history, state)")
        if not all(isinstance(key, tuple) and len(key) == 2 for key in (*self.by_stage, *self.by_history)):
            raise InputError("A policy's by_stage is keyed by (stage, state), and its by_history by (history, state).")
        for history, _ in self.by_history:
            if not isinstance(history, tuple):
                raise InputError(f"A history of the policy is {history!r}. Give a tuple of (state, action) pairs.")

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
