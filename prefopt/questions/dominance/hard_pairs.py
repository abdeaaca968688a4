"""Pairs of lotteries on which a shortcut for dominance is likely to go wrong.

Their masses are sixteenths, so that floats hold them exactly and a reader can check them by hand.
"""

import itertools
from collections.abc import Hashable, Iterator, Mapping, Sequence

import numpy as np

from prefopt.order.poset import Floats
from prefopt.order.preorder import Preorder, quotient_of
from prefopt.order.utilities import at_least_matrix

_UNITS = 16
_EVERY_COIN_UP_TO = 5
_DRAWS = 12


def hard_pairs(
    order: Preorder, rng: np.random.Generator, like: Sequence[Mapping[Hashable, float]] | None = None
) -> Iterator[Floats]:
    """Arrays of shape (2, items), the simplest first. `like` is a pair that went wrong on an order that held this one.

    On small orders every two fair coins between items are paired. The rest are drawn.
    """
    size = len(order)
    if size <= _EVERY_COIN_UP_TO:
        coins = sorted(itertools.combinations_with_replacement(range(size), 2), key=lambda sides: len(set(sides)))
        chosen = np.array(list(itertools.product(coins, repeat=2)))
    else:
        chosen = rng.integers(size, size=(_DRAWS * (10 if like else 1), 2, 2))
    for pair in chosen:
        yield np.array([np.bincount(sides, minlength=size) / 2 for sides in pair])
    if like:
        kept = np.array([[lottery.get(item, 0.0) for item in order.items] for lottery in like])
        # The mass of the items that are gone is tried on each of the others.
        yield from (kept + np.outer(1 - kept.sum(axis=1), heir) for heir in np.eye(size))
    yield from border_pairs(order, rng, _DRAWS)


def border_pairs(order: Preorder, rng: np.random.Generator, count: int) -> Iterator[Floats]:
    """In every fourth pair the first dominates, and the others are one move away from a pair in which it does."""
    size, quotient = len(order), quotient_of(order)
    at_least = at_least_matrix(quotient.poset, quotient.class_of, quotient.class_of)
    for draw in range(count):
        # Moving mass upward gives dominance, and then moving one unit anywhere may just break it.
        second = rng.integers(size, size=_UNITS >> draw % 3)
        first = (rng.random((size, len(second))) * at_least[:, second]).argmax(axis=0)
        if draw % 4:
            first[0] = rng.integers(size)
        yield np.array([np.bincount(units, minlength=size) / len(units) for units in (first, second)])
