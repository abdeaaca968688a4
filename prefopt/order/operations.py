"""New orders from old ones, and the parts of an order, on the numbered form."""

from collections.abc import Iterator

import numpy as np

from prefopt import limits
from prefopt.order.poset import Bools, Ints, Poset
from prefopt.order.quotient import Quotient


def dual(quotient: Quotient) -> Quotient:
    """Classes are numbered best first, so the numbering turns round with the order."""
    last = quotient.poset.size - 1
    return Quotient(Poset(last + 1, last - quotient.poset.edges[:, ::-1]), last - quotient.class_of)


def product(first: Quotient, second: Quotient) -> Quotient:
    """Its items are the pairs of items, with the second varying fastest."""
    rows, columns = first.poset.size, second.poset.size
    items = len(first.class_of) * len(second.class_of)
    edges = len(first.poset.edges) * columns + rows * len(second.poset.edges)
    limits.GENERATED.require(max(items, edges), "This product would have")
    down = first.poset.edges[:, None] * columns + np.arange(columns)[:, None]
    across = np.arange(rows)[:, None, None] * columns + second.poset.edges
    poset = Poset(rows * columns, np.concatenate([down.reshape(-1, 2), across.reshape(-1, 2)]))
    return Quotient(poset, (first.class_of[:, None] * columns + second.class_of).ravel())


def at_or_below(quotient: Quotient, items: Ints) -> Bools:
    """Which items are tied with or worse than one of these."""
    reached = np.zeros(quotient.poset.size, dtype=bool)
    reached[quotient.class_of[items]] = True
    # The edges are sorted and run down the numbering, so one pass reaches everything.
    for better, worse in quotient.poset.edges.tolist():
        if reached[better]:
            reached[worse] = True
    return reached[quotient.class_of]


def upsets(poset: Poset) -> Iterator[Bools]:
    """Each set of elements that holds all that is above any of them, from the empty set to the whole."""
    held = np.zeros(poset.size, dtype=bool)
    while True:
        yield held.copy()
        # Count in binary, skipping the sets that lack a parent. Parents always have the lower numbers.
        for element in reversed(range(poset.size)):
            if not held[element] and held[poset.parents[element]].all():
                held[element] = True
                break
            held[element] = False
        else:
            return


def same_relation(first: Quotient, second: Quotient, partner: Ints) -> bool:
    """Whether the orders agree, when item k of the first is item `partner[k]` of the second."""
    if first.poset.size != second.poset.size:
        return False
    theirs = second.class_of[partner]
    renumbered = theirs[first.representative]
    if (renumbered[first.class_of] != theirs).any():
        return False
    return np.array_equal(np.unique(renumbered[first.poset.covers], axis=0), np.unique(second.poset.covers, axis=0))
