"""Checks of a lower bound's witness against the order itself. They use no solver."""

import numpy as np

from prefopt.order.poset import Ints, Poset, has_pairs
from prefopt.order.utilities import at_least_matrix


def is_clique(poset: Poset, pairs: Ints) -> bool:
    """Whether these (raised, lowered) pairs are incomparable, and no extension can reverse two of them."""
    if poset.declared is not None:
        if not has_pairs(poset.declared, poset.size, pairs).all():
            return False
        # A log may be far too large for a closure, and the few elements of a clique are not.
        elements = np.unique(pairs)
        poset, pairs = poset.restricted(elements), np.searchsorted(elements, pairs)
    raised, lowered = pairs.T
    arcs = at_least_matrix(poset, lowered, raised)
    comparable = arcs.diagonal() | at_least_matrix(poset, raised, lowered).diagonal()
    return not comparable.any() and bool((arcs | np.eye(len(pairs), dtype=bool)).all())
