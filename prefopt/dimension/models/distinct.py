"""Ruling out one realizer, as a set of linear extensions, so that the next optimum differs from it."""

import itertools
from collections.abc import Callable, Sequence
from typing import Any

from prefopt.backends.formulation import Formulation
from prefopt.order.poset import Ints, Poset

# Gives an expression that is 0 or 1, and can be 1 only if this objective puts the first class ahead of the second.
Ahead = Callable[[int, int, int], Any]


def exclude_extensions(
    formulation: Formulation[Any], poset: Poset, extensions: Ints, used: Sequence[Any], ahead: Ahead
) -> None:
    """Require an objective in use that follows none of these extensions, or an extension that none follows."""
    listed = sorted(set(map(tuple, extensions.tolist())))
    novel = [formulation._flag() for _ in used]
    missing = [formulation._flag() for _ in listed]
    formulation._require_any(novel + missing)
    for objective, in_use in enumerate(used):
        formulation._require(novel[objective] <= in_use)
        for extension, is_missing in zip(listed, missing, strict=True):
            # Any other linear order swaps two of this one's neighbours.
            swappable = [(x, y) for x, y in itertools.pairwise(extension) if not poset.matrix[x, y]]
            swaps = [ahead(y, x, objective) for x, y in swappable]
            formulation._require_any([*swaps, 1 - novel[objective]])
            formulation._require_any([*swaps, 1 - is_missing, 1 - in_use])
