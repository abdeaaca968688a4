"""Writing an instance file. Names become text, and floats become the fractions that they stand for."""

from collections.abc import Hashable, Iterable
from typing import Any

import numpy as np

from prefopt.errors import InputError
from prefopt.files import PathLike
from prefopt.io.documents import exact_text, write_document
from prefopt.io.instance import schema
from prefopt.mdp.instance import Instance, stated_order, subject_of
from prefopt.mdp.model import MDP
from prefopt.mdp.policy import Policy
from prefopt.mdp.preferences import Trajectories
from prefopt.mdp.probability import Distribution, as_number, exactly, to_fraction

Rows = list[dict[str, Any]]


def write_instance(instance: Instance, path: PathLike) -> None:
    """Save an instance, with its policies, so that `read_instance` gives it back.

    The format has no way to declare a pair incomparable, so such a pair comes back as never asked.
    """
    mdp = instance.mdp
    dynamics = {
        "states": _texts(mdp.states),
        "actions": _texts(mdp.actions),
        "horizon": mdp.horizon,
        "initial": _masses(mdp.initial),
        "terminal": [str(state) for state in mdp.states if state in mdp.terminal],
        "transitions": [_choice(*key) | {"next": _masses(following)} for key, following in mdp.transitions.items()],
    }
    policies = dict(zip(_texts(instance.policies), map(policy_rows, instance.policies.values()), strict=True))
    top = {"format": schema.FORMAT, "version": schema.VERSION}
    write_document(top | {"mdp": dynamics, "preferences": _preferences(instance), "policies": policies}, path)


def policy_rows(policy: Policy) -> Rows:
    keyed: list[tuple[dict[str, Any], Hashable, Distribution]] = [
        *(({}, state, rule) for state, rule in policy.rules.items()),
        *(({"stage": int(stage)}, state, rule) for (stage, state), rule in policy.by_stage.items()),
        *(({"history": _steps(history)}, state, rule) for (history, state), rule in policy.by_history.items()),
    ]
    return [when | {"state": str(state), "actions": _masses(rule)} for when, state, rule in keyed]


def _preferences(instance: Instance) -> dict[str, Any]:
    if instance.reward is not None:
        return {"reward": _reward_rows(instance.mdp, instance.reward)}
    subject, order = subject_of(instance), stated_order(instance)
    _texts(order.items)
    named: dict[str, Any]
    if isinstance(subject, Trajectories):
        named = {"trajectories": {str(name): _steps(subject.steps[name]) for name in order.items}}
    else:
        named = {"outcomes": {str(name): _texts(states) for name, states in (instance.outcomes or {}).items()}}
    if (utility := instance.utility) is not None:
        vectors = zip(utility.index, utility.to_numpy(dtype=object), strict=True)
        return named | {"scores": {str(name): list(map(_number, vector)) for name, vector in vectors}}
    ties = [[str(first), str(other)] for first, *others in order.classes for other in others]
    return named | {"better": _steps(order.covers), "tied": ties}


def _reward_rows(mdp: MDP, reward: np.ndarray) -> Rows:
    rows = []
    for state, action in np.ndindex(reward.shape[1:3]):
        values, names = reward[:, state, action], (mdp.states[state], mdp.actions[action])
        if names[0] in mdp.terminal:
            continue
        keys = [names] if (values == values[0]).all() else [(stage + 1, *names) for stage in range(mdp.horizon)]
        rows += [_choice(*key) | {"value": list(map(_number, value))} for key, value in zip(keys, values, strict=False)]
    return rows


def _choice(*key: Any) -> dict[str, Any]:
    return ({"stage": int(key[0])} if len(key) == 3 else {}) | {"state": str(key[-2]), "action": str(key[-1])}


def _masses(distribution: Distribution) -> dict[str, int | str]:
    return {str(name): _number(mass) for name, mass in exactly(distribution).items()}


def _number(value: Any) -> int | str:
    exact = to_fraction(as_number(value, "In the instance"))
    return int(exact) if exact.denominator == 1 else exact_text(exact)


def _steps(steps: Iterable[Iterable[Hashable]]) -> list[list[str]]:
    return [list(map(str, step)) for step in steps]


def _texts(names: Iterable[Hashable]) -> list[str]:
    first: dict[str, Hashable] = {}
    for name in names:
        if first.setdefault(str(name), name) != name:
            raise InputError(f"{first[str(name)]!r} and {name!r} would be the same name in a file. Rename one.")
    return list(first)
