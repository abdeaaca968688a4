"""The heaviest up-set by one maximum flow (Picard), or by prefix sums on a chain."""

from typing import NamedTuple

import numpy as np

from prefopt.order.poset import Bools, Poset


class Cut(NamedTuple):
    """A heaviest up-set, and the flow up each of the poset's edges that proves it so."""

    upset: Bools
    flow: np.ndarray


def heaviest_upset(poset: Poset, weights: np.ndarray) -> Cut:
    """The weights are whole numbers that sum to 0. Positive weight flows upward until it meets negative weight."""
    size = poset.size
    if poset.is_chain:
        prefix = np.concatenate([np.zeros(1, dtype=weights.dtype), np.cumsum(weights)])
        flow = np.zeros(len(poset.edges), dtype=weights.dtype)
        flow[np.diff(poset.edges, axis=1)[:, 0] == 1] = (np.maximum.accumulate(prefix[::-1])[::-1] - prefix)[1:-1]
        return Cut(np.arange(size) < prefix.argmax(), flow)

    from prefopt.backends.flow import maximum_flow

    source, sink = size, size + 1
    givers, takers = np.flatnonzero(weights > 0), np.flatnonzero(weights < 0)
    upset = np.zeros(size + 2, dtype=bool)
    if not len(givers):
        return Cut(upset[:size], np.zeros(len(poset.edges), dtype=weights.dtype))
    better, worse = poset.edges.T
    unlimited = np.full(len(better), weights[givers].sum() + 1, dtype=weights.dtype)
    flow, side = maximum_flow(
        np.concatenate([worse, np.full(len(givers), source), takers]),
        np.concatenate([better, givers, np.full(len(takers), sink)]),
        np.concatenate([unlimited, weights[givers], -weights[takers]]),
        source,
        sink,
    )
    upset[side] = True
    return Cut(upset[:size], flow[: len(better)])
