"""The polynomial test for dimension 2.

An order has dimension at most 2 exactly when its incomparable pairs can be oriented transitively (Dushnik and Miller).
On a prime order, McConnell and Spinrad's ordered refinement finds that orientation whenever there is one.
"""

from collections.abc import Callable

import numpy as np

from prefopt.dimension.decompose.modules import decompose
from prefopt.dimension.decompose.refine import refine
from prefopt.order.poset import Bools, Ints, Poset, submatrix, transposed
from prefopt.order.quotient import positions


def two_extensions(better: Bools, check: Callable[[], object] = lambda: None) -> Ints | None:
    """A realizer of two extensions for the prime order with this closure, or None if it has none."""
    size = len(better)
    apart = ~(better | transposed(better))
    np.fill_diagonal(apart, False)

    def signatures(part: Ints, before: Ints, after: Ints) -> np.ndarray:
        check()
        # Transitivity pushes the members that are incomparable with an outsider away from it.
        return np.packbits(np.hstack([submatrix(apart, part, before), ~submatrix(apart, part, after)]), axis=1)

    def sweep(first: int) -> Ints:
        return np.concatenate([[first], *refine(np.delete(np.arange(size), first), first, signatures)])

    # A sweep from any element ends at a source or sink of the orientation, and a sweep from there gives it.
    place = positions(sweep(int(sweep(0)[-1])))
    earlier = np.count_nonzero(apart & (place < place[:, None]), axis=1)
    above = np.count_nonzero(better, axis=0)
    ranks = np.array([above + earlier, above + np.count_nonzero(apart, axis=1) - earlier])
    # A tournament is transitive exactly when its scores all differ.
    return np.argsort(ranks, axis=1) if (np.sort(ranks, axis=1) == np.arange(size)).all() else None


def exceeds_two(poset: Poset, check: Callable[[], object] = lambda: None) -> bool:
    """Whether the dimension is 3 or more, in polynomial time."""
    primes = (node.elements for node in decompose(poset, check) if len(node.elements) > 2)
    return any(two_extensions(submatrix(poset.matrix, prime, prime), check) is None for prime in primes)
