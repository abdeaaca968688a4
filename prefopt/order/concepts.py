"""The concept lattice of a formal context."""

from collections import Counter
from typing import Any

import pandas as pd

from prefopt import limits
from prefopt.errors import InputError
from prefopt.order.poset import Poset, bitsets, edge_array


def concept_lattice(table: Any) -> tuple[list[str], Poset]:
    """The concepts, each named by its attributes, with more general ones first."""
    try:
        frame = pd.DataFrame(table)
    except (TypeError, ValueError):
        raise InputError(f"The context is {table!r:.60}; give a table: objects down, attributes across.") from None
    if not frame.isin([0, 1]).all(axis=None):
        raise InputError("A formal context holds only True and False (or 1 and 0): objects down, attributes across.")
    names = [str(name) for name in frame.columns]
    holders = bitsets(frame.to_numpy(dtype=bool).T)

    extents = [(1 << len(frame)) - 1]
    seen = set(extents)
    for attribute in holders:
        for narrower in [extent & attribute for extent in extents]:
            if narrower not in seen:
                seen.add(narrower)
                extents.append(narrower)
        limits.CONCEPTS.require(len(extents), "This context has")
    extents.sort(key=int.bit_count, reverse=True)
    number = {extent: position for position, extent in enumerate(extents)}
    intents = [[name for name, has in zip(names, holders, strict=True) if extent & has == extent] for extent in extents]

    edges = []
    for parent, extent in enumerate(extents):
        # A narrower concept is a cover exactly when each attribute that it adds leads straight to it.
        for child, ways in Counter(number[extent & attribute] for attribute in holders).items():
            if child != parent and ways == len(intents[child]) - len(intents[parent]):
                edges.append((parent, child))
    labels = ["{" + ", ".join(intent) + "}" for intent in intents]
    if len(set(labels)) < len(labels):
        raise InputError("Two concepts would get the same name; give each attribute a name of its own, with no comma.")
    return labels, Poset(len(extents), edge_array(edges))
