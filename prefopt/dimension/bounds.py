"""The best realizer and the best lower bound found so far for one poset."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from prefopt.order.poset import Ints, Poset, edge_array


@dataclass(frozen=True)
class LowerBound:
    """A bound, where it came from, and the (raised, lowered) pairs that alone need so many extensions, if known."""

    value: int
    source: str
    pairs: Ints

    @classmethod
    def obvious(cls, poset: Poset) -> "LowerBound":
        """1 for a chain. Otherwise 2, since two incomparable elements must each come first somewhere."""
        if poset.is_chain:
            return cls(1, "trivial", edge_array([]))
        # Neighbours in the numbering are comparable only through an edge of their own.
        joined = poset.edges[np.diff(poset.edges, axis=1)[:, 0] == 1, 0]
        first = int(np.setdiff1d(np.arange(poset.size - 1), joined)[0])
        return cls(2, "clique", edge_array([(first, first + 1), (first + 1, first)]))

    @classmethod
    def reported(cls, value: int, source: str) -> "LowerBound":
        return cls(value, source, edge_array([]))


class Bounds:
    """Keeps what is offered if it is an improvement, and then calls `on_change`."""

    def __init__(self, proof: LowerBound, realizer: Ints, on_change: Callable[[], object] = lambda: None) -> None:
        self.proof = proof
        self.realizer = realizer
        self.on_change = on_change

    @property
    def lower(self) -> int:
        return self.proof.value

    @property
    def upper(self) -> int:
        return len(self.realizer)

    @property
    def closed(self) -> bool:
        return self.lower >= self.upper

    def offer_proof(self, proof: LowerBound) -> None:
        # At equal value a clique wins, because anyone can check it.
        if (proof.value, proof.source == "clique") > (self.lower, self.proof.source == "clique"):
            self.proof = proof
            self.on_change()

    def offer_realizer(self, realizer: Ints) -> None:
        if len(realizer) < self.upper:
            self.realizer = realizer
            self.on_change()
