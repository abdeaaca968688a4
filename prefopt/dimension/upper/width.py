"""The realizer with one extension per chain of a minimum chain cover (Drago, Mussi and Metelli 2025, section 4)."""

from collections.abc import Callable

import numpy as np

from prefopt import limits
from prefopt.backends.run import Run
from prefopt.dimension.bounds import Bounds
from prefopt.dimension.deadline import Deadline
from prefopt.dimension.proofs import obvious_proof
from prefopt.order.chains import dilworth
from prefopt.order.poset import Ints, Poset, unpack


def solve_by_width(poset: Poset, run: Run, report: Callable[[Bounds], object]) -> Bounds:
    return Bounds(obvious_proof(poset), width_realizer(poset, Deadline(poset.size, run)))


def width_realizer(poset: Poset, check: Callable[[], object] = lambda: None) -> Ints:
    """Each extension lifts one chain above all that is incomparable with it."""
    if poset.is_chain:
        return np.arange(poset.size)[None]
    chains = dilworth(poset).chains
    limits.UTILITY_CELLS.require(len(chains) * poset.size, "The width realizer of this order has")
    return lifted_chains(poset, chains, check)


def lifted_chains(poset: Poset, chains: list[list[int]], check: Callable[[], object]) -> Ints:
    realizer = np.empty((len(chains), poset.size), dtype=np.int64)
    for extension, chain in zip(realizer, chains, strict=True):
        check()
        # An element goes just above the part of the chain that it beats. The numbering settles the remaining pairs.
        slot = -2 * unpack([poset.above[element] for element in chain], poset.size).sum(axis=0, dtype=np.int32)
        slot[chain] -= 1
        # Narrow integers are sorted by radix.
        extension[:] = np.argsort(slot.astype(np.min_scalar_type(-2 * len(chain) - 1)), kind="stable")
    return realizer
