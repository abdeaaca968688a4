"""Checks on a generator's arguments, made before anything is built."""

import numbers

import numpy as np

from prefopt import limits
from prefopt.errors import InputError


def require_whole(least: int = 1, most: int = 10**7, **values: object) -> None:
    for name, value in values.items():
        if not (isinstance(value, numbers.Integral) and least <= int(value) <= most):
            raise InputError(f"{name} is {value!r}. Give a whole number from {least} to {most:,}.")


def require_real(most: float, **values: object) -> None:
    for name, value in values.items():
        if not (isinstance(value, numbers.Real) and 0 <= float(value) <= most):
            raise InputError(f"{name} is {value!r}. Give a number from 0 to {most:g}.")


def require_small(pairs: int) -> None:
    limits.GENERATED.require(pairs, "This instance would have")


def random_state(seed: int) -> np.random.RandomState:
    require_whole(0, 2**32 - 1, seed=seed)
    return np.random.RandomState(seed)
