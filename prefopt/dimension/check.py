"""Checks of a lower bound's witness against the order itself. They use no solver."""

import numpy as np

from prefopt.order.poset import Ints, Poset
from prefopt.order.utilities import at_least_matrix


def is_clique(poset: Poset, pairs: Ints) -> bool:
    """Whether these (raised, lowered) pairs are incomparable, and no extension can reverse two of them."""
    raised, lowered = pairs.T
    arcs = at_least_matrix(poset, lowered, raised)
    comparable = arcs.diagonal() | at_least_matrix(poset, raised, lowered).diagonal()
    return not comparable.any() and bool((arcs | np.eye(len(pairs), dtype=bool)).all())
