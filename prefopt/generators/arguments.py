"""Checks on a generator's arguments, made before anything is built."""

import numpy as np

from prefopt import limits
from prefopt.arguments import whole

LARGEST = 10**7


def require_small(pairs: int) -> None:
    limits.GENERATED.require(pairs, "This instance would have")


def random_state(seed: int) -> np.random.RandomState:
    return np.random.RandomState(whole("seed", seed, 0, 2**32 - 1))
