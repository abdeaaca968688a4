"""Tests of a saved utility, and of the pairs that it is said to get wrong, for every question that saves one."""

from collections.abc import Hashable, Mapping, Sequence
from typing import Any

import numpy as np

from prefopt.order.poset import Ints
from prefopt.order.preorder import Preorder, Relation, item_positions
from prefopt.questions.audit import require, same
from prefopt.questions.saved import SavedWrongPair


def utility_values(order: Preorder, utility: Mapping[Hashable, Sequence[Any]], objectives: int | None) -> np.ndarray:
    """A row for each item, in the order of `order.items`."""
    require(len(utility) == len(order), "the utility leaves out an item")
    lengths = sorted({len(row) for row in utility.values()})
    require(len(lengths) == 1 and lengths[0] > 0, "the utility's rows are empty, or differ in length")
    if objectives is not None:
        same("the number of the utility's objectives", objectives, lengths[0])
    return np.array([utility[item] for item in order.items])


def ranked_relation(order: Preorder, ranks: Ints, first: Hashable, second: Hashable) -> Relation:
    """How `first` stands to `second` under these ranks, 0 being best."""
    one, other = ranks[item_positions(order, [first, second])]
    if (one <= other).all():
        return Relation.TIED if (one == other).all() else Relation.BETTER
    return Relation.WORSE if (one >= other).all() else Relation.INCOMPARABLE


def is_unordered(relation: Relation) -> bool:
    return relation not in (Relation.BETTER, Relation.WORSE, Relation.TIED)


def require_wrong(order: Preorder, ranks: Ints | None, pairs: Sequence[SavedWrongPair], count: int) -> None:
    """Any of the `count` wrong pairs may be listed, but at least one, and each as it is."""
    listed = {frozenset((pair.first, pair.second)) for pair in pairs}
    require(min(count, 1) <= len(listed) == len(pairs) <= count, "the wrong pairs do not go with their count")
    for pair in pairs:
        name, expected = f"{pair.first!r} against {pair.second!r}", order.compare(pair.first, pair.second)
        same(f"in the order, {name}", pair.expected, expected.value)
        if ranks is not None:
            found = ranked_relation(order, ranks, pair.first, pair.second)
            same(f"under the utility, {name}", pair.found, found.value)
            require(found != expected and not (is_unordered(found) and is_unordered(expected)), f"{name} is not wrong")
