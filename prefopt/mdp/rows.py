"""Policies and distributions as the rows of a JSON file. Floats become the fractions that they stand for."""

from collections.abc import Hashable
from typing import Any

from prefopt.mdp.policy import Policy
from prefopt.mdp.probability import Distribution, as_number, exactly, to_fraction
from prefopt.records import exact_text, text_rows

Rows = list[dict[str, Any]]


def policy_rows(policy: Policy) -> Rows:
    keyed: list[tuple[dict[str, Any], Hashable, Distribution]] = [
        *(({}, state, rule) for state, rule in policy.rules.items()),
        *(({"stage": int(stage)}, state, rule) for (stage, state), rule in policy.by_stage.items()),
        *(({"history": text_rows(history)}, state, rule) for (history, state), rule in policy.by_history.items()),
        *((_when(policy, *key[:-1]), key[-1], rule) for key, rule in policy.by_memory.items()),
    ]
    return [when | {"state": str(state), "actions": masses_by_text(rule)} for when, state, rule in keyed]


def _when(policy: Policy, *key: Any) -> dict[str, Any]:
    """From (memory,) or (stage, memory)."""
    monitor = None if policy._memory_as_text else policy._monitor
    stage = {"stage": int(key[0])} if len(key) == 2 else {}
    return stage | {"memory": monitor.text(key[-1]) if monitor else str(key[-1])}


def masses_by_text(distribution: Distribution) -> dict[str, int | str]:
    return {str(name): number_in_a_file(mass) for name, mass in exactly(distribution).items()}


def number_in_a_file(value: Any) -> int | str:
    exact = to_fraction(as_number(value, "In the instance"))
    return int(exact) if exact.denominator == 1 else exact_text(exact)
