"""The realizer with one extension per chain of a minimum chain cover (Drago, Mussi and Metelli 2025, section 4)."""

import numpy as np

from prefopt import limits
from prefopt.order.chains import dilworth
from prefopt.order.poset import Ints, Poset


def width_realizer(poset: Poset) -> Ints:
    """Each extension lifts one chain above all that is incomparable with it."""
    if poset.is_chain:
        return np.arange(poset.size)[None]
    better = poset.matrix
    chains = dilworth(poset).chains
    limits.UTILITY_CELLS.require(len(chains) * poset.size, "The width realizer of this order has")
    realizer = np.empty((len(chains), poset.size), dtype=np.int64)
    for extension, chain in zip(realizer, chains, strict=True):
        # An element goes just above the part of the chain that it beats. The numbering settles the remaining pairs.
        slot = -2 * np.count_nonzero(better[:, chain], axis=1)
        slot[chain] -= 1
        extension[:] = np.argsort(slot, kind="stable")
    return realizer
