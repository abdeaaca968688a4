"""Reading an instance file."""

import dataclasses
import math
import warnings
from collections.abc import Iterable
from fractions import Fraction
from pathlib import Path
from typing import Any

import numpy as np
import pydantic

from prefopt import limits
from prefopt.errors import InputError, PrefoptWarning, counted
from prefopt.io.documents import read_document
from prefopt.io.instance import schema
from prefopt.io.options import Reading, ReadOptions
from prefopt.mdp.instance import Instance
from prefopt.mdp.model import MDP
from prefopt.mdp.policy import Policy
from prefopt.mdp.probability import as_discount, require_known
from prefopt.mdp.reward import Reward, tabulated
from prefopt.order.preorder import Preorder

_PLAIN_WORDS = {
    "missing": "this key is missing. Add it",
    "extra_forbidden": "this key is unknown. Check its spelling against docs/formats.md",
    "model_type": "expected an object, in braces",
    "dict_type": "expected an object, in braces",
    "tuple_type": "expected a list of two names",
}


def load_instance(path: Path, cycles: str = "error") -> Instance:
    document = read_document(path, schema.FORMAT, schema.VERSION)
    try:
        content = schema.InstanceFile.model_validate(document)
    except pydantic.ValidationError as error:
        # Of the readings of a number-or-list, the one that got furthest says most.
        faults = error.errors()
        fault = max(
            (each for each in faults if each["loc"][:3] == faults[0]["loc"][:3]), key=lambda each: len(each["loc"])
        )
        steps = [
            f"entry {step + 1}" if isinstance(step, int) else step for step in fault["loc"] if "[" not in str(step)
        ]
        problem = _PLAIN_WORDS.get(fault["type"], fault["msg"].removeprefix("Value error, ").rstrip("."))
        raise InputError(f"{path}, at {' > '.join(steps)}: {problem}.") from None
    if content.version == 1 and (newer := schema.needs_version_2(document)):
        raise InputError(f'{path}: version 1 does not have {newer[0]}. If you meant it, write "version": 2.')
    rows = content.mdp
    transitions = _by_key("mdp > transitions", ((_key(row), row.next) for row in rows.transitions))
    mdp = MDP(
        rows.states, rows.actions, rows.horizon, initial=rows.initial, transitions=transitions, terminal=rows.terminal
    )
    policies = {name: policy_from_rows(name, rules, mdp) for name, rules in content.policies.items()}
    features = content.features and _features(mdp, content.features)
    return _with_preferences(mdp, content.preferences, {"policies": policies, "features": features}, cycles)


def read_instance_file(path: Path, options: ReadOptions) -> Reading:
    with warnings.catch_warnings(record=True, action="always", category=PrefoptWarning) as caught:
        instance = load_instance(path, options.cycles)
    reading = instance_reading(instance, path, options)
    reading.notices[:0] = [str(warning.message) for warning in caught]
    return reading


def instance_reading(instance: Instance, path: Path | None, options: ReadOptions) -> Reading:
    mdp, count, notices = instance.mdp, len(instance.order), []
    if instance.outcomes is not None:
        about, rest = counted(count, "outcome"), counted(instance.unnamed, "reachable final state")
    else:
        about = counted(count, "trajectory", "trajectories")
        rest = counted(instance.unnamed, "feasible trajectory", "feasible trajectories")
    if instance.unnamed:
        notices.append(
            f"The preferences say nothing of {rest}. Dominance and optimality take each as incomparable with "
            "everything; dimension and rewards leave them out."
        )
    source = (
        "the returns of a reward"
        if instance.reward is not None
        else "scores"
        if instance.utility is not None
        else "comparisons"
    )
    summary = (
        f"an MDP ({counted(len(mdp.states), 'state')}, {counted(len(mdp.actions), 'action')}, horizon {mdp.horizon}) "
        f"with {counted(len(instance.policies), 'policy', 'policies')}, and {about} ordered by {source}"
    )
    return Reading(path, options, "instance", summary, instance.order, notices, instance=instance)


def _key(row: schema.Transition) -> tuple[Any, ...]:
    return (row.state, row.action) if row.stage is None else (row.stage, row.state, row.action)


def _by_key(place: str, entries: Iterable[tuple[Any, Any]]) -> dict[Any, Any]:
    table: dict[Any, Any] = {}
    for number, (key, value) in enumerate(entries, 1):
        if key in table:
            raise InputError(f"At {place}, entry {number} repeats entry {list(table).index(key) + 1}. Remove one.")
        table[key] = value
    return table


def policy_from_rows(name: str, rows: list[schema.Rule], mdp: MDP) -> Policy:
    def key(number: int, row: schema.Rule) -> tuple[Any, str]:
        if row.history is not None and row.stage not in (None, len(row.history) + 1):
            raise InputError(
                f"At policies > {name} > entry {number}, the history does not end at that stage. Correct one."
            )
        return (row.stage if row.history is None else tuple(row.history)), row.state

    keyed = _by_key(f"policies > {name}", ((key(number, row), row.actions) for number, row in enumerate(rows, 1)))
    live = {(when, state): rule for (when, state), rule in keyed.items() if state not in mdp.terminal}
    try:
        return Policy(
            {state: rule for (when, state), rule in live.items() if when is None},
            by_stage={key: rule for key, rule in live.items() if isinstance(key[0], int)},
            by_history={key: rule for key, rule in live.items() if isinstance(key[0], tuple)},
        )
    except InputError as error:
        raise InputError(f"Policy {name!r}: {error}") from None


def _with_preferences(mdp: MDP, given: schema.Preferences, extras: dict[str, Any], cycles: str) -> Instance:
    named = given.trajectories if given.outcomes is None else given.outcomes
    compared = bool(given.better or given.tied or given.incomparable)
    if given.reward is not None:
        if named is not None or compared or given.scores is not None:
            raise InputError("The preferences have 'reward' beside other keys. Give the reward alone, or leave it out.")
        return Instance.from_reward(mdp, _reward(mdp, given.reward, given.discount, "preferences > reward"), **extras)
    if given.discount is not None:
        raise InputError("The preferences have a 'discount' but no 'reward'. To fit with a discount, use --discount.")
    if not named:
        raise InputError("The preferences name nothing. Give 'trajectories', 'outcomes' or 'reward'.")
    about: dict[str, Any] = {"trajectories": given.trajectories, "outcomes": given.outcomes, **extras}
    if given.scores is not None:
        if compared:
            raise InputError("The preferences have both 'scores' and comparisons. Give one of the two.")
        return Instance.from_utility(mdp, given.scores, **about)
    for key, pairs in (("better", given.better), ("tied", given.tied), ("incomparable", given.incomparable)):
        for number, pair in enumerate(pairs, 1):
            for name in pair:
                if name not in named:
                    require_known(name, named, "item", f"At preferences > {key} > entry {number}")
    order = Preorder.from_pairs(
        given.better, ties=given.tied, incomparable=given.incomparable, items=named, cycles=cycles
    )
    return Instance(mdp, order, **about)


def _features(mdp: MDP, given: schema.Features) -> Reward:
    features = _reward(mdp, given.steps, given.discount, "features > steps")
    if given.names is None:
        return features
    if not len(given.names) == len(set(given.names)) == features.objectives:
        raise InputError(f"At features > names: give {features.objectives} different names, one for each value.")
    return dataclasses.replace(features, objective_names=tuple(given.names))


def _reward(mdp: MDP, rows: list[schema.Reward], discount: Fraction | None, where: str) -> Reward:
    if not rows:
        raise InputError(f"At {where}, there are no rows. Give at least one.")
    vectors = [row.value if isinstance(row.value, list) else [row.value] for row in rows]
    keys = ((row.stage, row.state, row.action, row.next) for row in rows)
    by_key, objectives = _by_key(where, zip(keys, vectors, strict=True)), len(vectors[0])
    shape = (mdp.horizon, len(mdp.states), len(mdp.actions), objectives)
    limits.DECISIONS.require(math.prod(shape), "Over all its objectives, this reward has")
    for number, (row, values) in enumerate(zip(rows, vectors, strict=True), 1):
        _require_row(mdp, row, f"At {where} > entry {number}")
        if len(values) != objectives:
            raise InputError(
                f"At {where} > entry {number}: there are {len(values)} values, but the first row has {objectives}. "
                "Match them."
            )
    discount, stationary = Fraction(1) if discount is None else discount, all(row.stage is None for row in rows)
    if any(row.next is not None for row in rows):

        def pay(stage: int, state: str, action: str, following: str) -> list[Fraction]:
            keys = ((when, state, action, after) for when in (stage, None) for after in (following, None))
            return next((by_key[key] for key in keys if key in by_key), [Fraction(0)] * objectives)

        return tabulated(mdp, pay, stationary=stationary, discount=discount)
    table = np.full((1 if stationary else mdp.horizon, *shape[1:]), Fraction(0), dtype=object)
    for (stage, state, action, _), values in sorted(by_key.items(), key=lambda entry: entry[0][0] is not None):
        if state not in mdp.terminal:
            table[slice(None) if stage is None else stage - 1, mdp.state_index[state], mdp.action_index[action]] = (
                values
            )
    return Reward(table, mdp.horizon, stationary, discount=as_discount(discount))


def _require_row(mdp: MDP, row: schema.Reward, place: str) -> None:
    require_known(row.state, mdp.state_index, "state", place)
    require_known(row.action, mdp.action_index, "action", place)
    if row.next is not None:
        require_known(row.next, mdp.state_index, "state", place)
    if (row.stage or 1) > mdp.horizon:
        raise InputError(f"{place}: stages run from 1 to {mdp.horizon}.")
