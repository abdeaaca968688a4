"""A user's linear extensions, checked and turned into permutations of classes."""

from collections.abc import Hashable, Iterable, Sequence

import numpy as np

from prefopt.arguments import several
from prefopt.errors import InputError
from prefopt.order.poset import Ints
from prefopt.order.preorder import Preorder, class_labels, item_positions, quotient_of
from prefopt.order.quotient import positions


def numbered_rankings(order: Preorder, rankings: Iterable[Sequence[Hashable]]) -> Ints:
    """Each ranking lists items best first. A class stands where its first listed item does."""
    quotient = quotient_of(order)
    size, rows = quotient.poset.size, []
    for number, ranking in enumerate(several("The realizer", rankings, "a list of lists of items"), 1):
        if not isinstance(ranking, Iterable):
            raise InputError(f"Extension {number} is {ranking!r}; a realizer is a list of lists of items.")
        classes = quotient.class_of[item_positions(order, ranking)]
        row = classes[np.diff(classes, prepend=-1) != 0]
        if len(row) != size or not np.bincount(row, minlength=size).all():
            raise InputError(f"Extension {number} must list every item once, with tied items side by side.")
        rows.append(row)
    if not rows:
        raise InputError("The realizer is empty; give at least one linear extension.")
    return np.array(rows)


def numbered_extensions(order: Preorder, extensions: Iterable[Sequence[Hashable]]) -> Ints:
    """As `numbered_rankings`, where none may go against the order."""
    edges, rows = quotient_of(order).poset.edges, numbered_rankings(order, extensions)
    for number, row in enumerate(rows, 1):
        place = positions(row)
        if (upside_down := place[edges[:, 0]] > place[edges[:, 1]]).any():
            better, worse = class_labels(order, edges[upside_down.argmax()])
            raise InputError(f"Extension {number} puts {worse!r} before the better {better!r}; list items best first.")
    return rows
