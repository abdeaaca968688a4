"""Writing an instance file. Names become text, and floats become the fractions that they stand for."""

from typing import Any

import numpy as np

from prefopt.files import PathLike
from prefopt.io.documents import write_document
from prefopt.io.instance import schema
from prefopt.mdp.instance import Instance, require_instance, stated_order, subject_of
from prefopt.mdp.model import MDP
from prefopt.mdp.preferences import NamedTrajectories
from prefopt.mdp.rows import Rows, masses_by_text, number_in_a_file, policy_rows
from prefopt.records import text_rows, texts


def write_instance(instance: Instance, path: PathLike) -> None:
    """Save an instance, with its policies, so that `read_instance` gives it back.

    The format has no way to declare a pair incomparable, so such a pair comes back as never asked.
    """
    require_instance(instance)
    mdp = instance.mdp
    dynamics = {
        "states": texts(mdp.states),
        "actions": texts(mdp.actions),
        "horizon": mdp.horizon,
        "initial": masses_by_text(mdp.initial),
        "terminal": [str(state) for state in mdp.states if state in mdp.terminal],
        "transitions": [
            _choice(*key) | {"next": masses_by_text(following)} for key, following in mdp.transitions.items()
        ],
    }
    policies = dict(zip(texts(instance.policies), map(policy_rows, instance.policies.values()), strict=True))
    top = {"format": schema.FORMAT, "version": schema.VERSION}
    write_document(top | {"mdp": dynamics, "preferences": _preferences(instance), "policies": policies}, path)


def _preferences(instance: Instance) -> dict[str, Any]:
    if instance.reward is not None:
        return {"reward": _reward_rows(instance.mdp, instance.reward)}
    subject, order = subject_of(instance), stated_order(instance)
    texts(order.items)
    named: dict[str, Any]
    if isinstance(subject, NamedTrajectories):
        named = {"trajectories": {str(name): text_rows(subject.steps[name]) for name in order.items}}
    else:
        named = {
            "outcomes": {str(name): texts(dict.fromkeys(states)) for name, states in (instance.outcomes or {}).items()}
        }
    if (utility := instance.utility) is not None:
        vectors = zip(utility.index, utility.to_numpy(dtype=object), strict=True)
        return named | {"scores": {str(name): list(map(number_in_a_file, vector)) for name, vector in vectors}}
    ties = [[str(first), str(other)] for first, *others in order.classes for other in others]
    return named | {"better": text_rows(order.covers), "tied": ties}


def _reward_rows(mdp: MDP, reward: np.ndarray) -> Rows:
    rows = []
    for state, action in np.ndindex(reward.shape[1:3]):
        values, names = reward[:, state, action], (mdp.states[state], mdp.actions[action])
        if names[0] in mdp.terminal:
            continue
        keys = [names] if (values == values[0]).all() else [(stage + 1, *names) for stage in range(mdp.horizon)]
        rows += [
            _choice(*key) | {"value": list(map(number_in_a_file, value))}
            for key, value in zip(keys, values, strict=False)
        ]
    return rows


def _choice(*key: Any) -> dict[str, Any]:
    return ({"stage": int(key[0])} if len(key) == 3 else {}) | {"state": str(key[-2]), "action": str(key[-1])}
