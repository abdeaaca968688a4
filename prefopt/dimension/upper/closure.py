"""The order of one colour, kept transitive as pairs are reversed in it."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from prefopt.order.critical_pairs import CriticalPairs
from prefopt.order.poset import Ints, bitsets


@dataclass(slots=True)
class Closure:
    """For each element, a bitset of what is at or above it and one of what is at or below it.

    The low `size` bits stand for elements. Bit `size + i` stands for watched pair i: it follows the pair's lowered
    element in `up` and its raised element in `down`. So `up[a] & down[b]` holds the watched pairs that can no longer
    be reversed once a is put before b.
    """

    size: int
    up: list[int]
    down: list[int]

    @classmethod
    def of(
        cls, pairs: CriticalPairs, watched: Ints | None = None, check: Callable[[], object] = lambda: None
    ) -> "Closure":
        size = len(pairs.elements)
        chosen = np.arange(0) if watched is None else watched
        up_columns = np.concatenate([np.arange(size), pairs.lowered[chosen]])
        down_columns = np.concatenate([np.arange(size), pairs.raised[chosen]])
        up, down = [], []
        for start in range(0, size, 256):
            check()
            up += bitsets(pairs.at_most[start : start + 256].take(up_columns, axis=1))
            down += bitsets(pairs.at_least[start : start + 256].take(down_columns, axis=1))
        return cls(size, up, down)

    def copy(self) -> "Closure":
        return Closure(self.size, self.up.copy(), self.down.copy())

    def put_before(self, earlier: int, later: int) -> None:
        """Order two elements that are incomparable so far."""
        up, down = self.up, self.down
        above, below, elements = up[earlier], down[later], (1 << self.size) - 1
        rising = above & elements & ~(up[later] & elements)
        sinking = below & elements & ~(down[earlier] & elements)
        while rising:
            element = rising.bit_length() - 1
            rising ^= 1 << element
            down[element] |= below
        while sinking:
            element = sinking.bit_length() - 1
            sinking ^= 1 << element
            up[element] |= above
