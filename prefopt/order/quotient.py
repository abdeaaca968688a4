"""A preorder's classes of tied items, and the partial order between them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from prefopt.order.poset import Ints, Poset, neighbours


@dataclass(frozen=True, eq=False)
class Quotient:
    """`class_of` gives each item's element of `poset`. Items are positions in `Preorder.items`."""

    poset: Poset
    class_of: Ints

    @cached_property
    def sizes(self) -> Ints:
        return np.bincount(self.class_of, minlength=self.poset.size)

    @cached_property
    def members(self) -> list[list[int]]:
        return neighbours(self.poset.size, self.class_of, np.arange(len(self.class_of)))

    @cached_property
    def representative(self) -> Ints:
        """Each class's first item."""
        return np.unique(self.class_of, return_index=True)[1]

    @cached_property
    def unordered_pairs(self) -> int:
        """How many pairs of items are neither ordered nor tied."""
        sizes = self.sizes
        strict = sizes @ (self.poset.count_at_or_above(self.class_of) - sizes)
        return int((len(self.class_of) ** 2 - sizes @ sizes) // 2 - strict)

    def lift(self, extension: Ints) -> Ints:
        """The items in the order of a linear extension of the classes."""
        return np.argsort(positions(extension)[self.class_of], kind="stable")


def positions(permutation: Ints) -> Ints:
    """The inverse permutation: where each element stands."""
    inverse = np.empty(len(permutation), dtype=np.int64)
    inverse[permutation] = np.arange(len(permutation))
    return inverse
