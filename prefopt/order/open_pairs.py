"""Pairs that were never asked or are undecided, and the two ways to read them.

Read as `incomparable`, a utility must leave them unordered. Read as `free`, it may order them as it likes. The entry
points turn the keyword into a twin of the order whose poset lists the `declared` pairs, and the algorithms and checks
follow that list. Results name the user's own order again.
"""

import copy
import dataclasses

import numpy as np

from prefopt.arguments import require_choice
from prefopt.order.poset import Ints
from prefopt.order.preorder import Preorder, quotient_of

INCOMPARABLE, FREE = "incomparable", "free"


def assuming(order: Preorder, unknown: str) -> Preorder:
    """The order on which to work. A twin is returned as it is, so a caller can pass one on without the keyword."""
    quotient = quotient_of(order)
    require_choice("unknown", unknown, (INCOMPARABLE, FREE))
    if unknown == INCOMPARABLE or order._twin_of is not None:
        return order
    twin = copy.copy(order)
    twin._twin_of = order
    if has_open_pairs(order):
        twin._poset = quotient.poset.declaring(order._apart)
        twin._quotient = dataclasses.replace(quotient, poset=twin._poset)
    return twin


def unknown_of(order: Preorder) -> str:
    return INCOMPARABLE if order._twin_of is None else FREE


def as_given(order: Preorder) -> Preorder:
    """The user's own order, from itself or from its twin."""
    return order if order._twin_of is None else order._twin_of


def has_open_pairs(order: Preorder) -> bool:
    """Whether some pair is unordered without having been declared incomparable. It seldom needs the closure."""
    poset, declared = quotient_of(order).poset, order._apart
    if declared is None or poset.is_chain:
        return False
    # Classes at one depth are unordered, so there are at least so many unordered pairs.
    levels = np.bincount(poset.depth)
    return bool(len(declared) < levels @ (levels - 1) // 2 or order.unasked or order.undecided)


def asks_for_anything(order: Preorder) -> bool:
    """Whether a constant utility would get some pair wrong."""
    poset = quotient_of(order).poset
    return bool(len(poset.edges)) or not poset.needs_one_objective


def binding_pairs(order: Preorder) -> int:
    """How many pairs of items a utility can get wrong."""
    total = len(order) * (len(order) - 1) // 2
    return total if quotient_of(order).poset.declared is None else total - order.unasked - order.undecided


def stated_preferences(order: Preorder) -> Ints | None:
    """The distinct (better, worse) items that were stated, by position. None for scores, which state every pair."""
    quotient = quotient_of(order)
    if order._stated_pairs is None:
        return None if order._apart is None else quotient.representative[quotient.poset.edges]
    pairs = np.unique(order._stated_pairs, axis=0)
    # Merging a cycle has turned some into ties.
    return pairs[np.not_equal(*quotient.class_of[pairs].T)]
