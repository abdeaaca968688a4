"""Utilities by name: as users give them, and as the returns of a reward."""

import functools
import math
from collections.abc import Hashable, Mapping
from fractions import Fraction
from typing import Any

import numpy as np
import pandas as pd

from prefopt.errors import InputError
from prefopt.mdp.probability import as_number, to_fraction
from prefopt.order.poset import Ints


def exact_returns(reward: np.ndarray, steps: Ints) -> np.ndarray:
    """Summed exactly, so that the same rewards in another sequence give a tie."""
    exact = np.frompyfunc(to_fraction, 1, 1)(reward)
    scale = math.lcm(*{value.denominator for value in exact.flat})
    whole = np.frompyfunc(lambda value: int(value * scale), 1, 1)(exact)
    total = np.zeros((len(steps), reward.shape[-1]), dtype=object)
    for stage, (states, actions) in enumerate(steps.transpose(1, 2, 0)):
        total[states >= 0] += whole[stage, states[states >= 0], actions[states >= 0]]
    return np.asarray(np.frompyfunc(functools.cache(lambda value: Fraction(value, scale)), 1, 1)(total))


def by_name(utility: Any) -> dict[Hashable, Any]:
    if isinstance(utility, pd.DataFrame):
        return dict(zip(utility.index.tolist(), utility.to_numpy(dtype=object), strict=True))
    if not isinstance(utility, Mapping | pd.Series):
        raise InputError("Give the utility by name: as a mapping, a Series or a DataFrame.")
    return dict(utility.items())


def value_of(values: dict[Hashable, Any], name: Hashable) -> Any:
    if name not in values:
        raise InputError(f"The utility has no value for {name!r}. Give one for everything that can occur.")
    value = values[name]
    if isinstance(value, list | tuple | np.ndarray):
        if not np.size(np.array(value, dtype=object)):
            raise InputError(f"The utility of {name!r} is empty. Give a number for each objective.")
        return np.array([as_number(entry, f"The utility of {name!r}") for entry in value], dtype=object)
    return as_number(value, f"The utility of {name!r}")
