"""A user's linear extensions, checked and turned into permutations of classes."""

from collections.abc import Hashable, Iterable, Sequence

import numpy as np

from prefopt.errors import InputError
from prefopt.order.poset import Ints
from prefopt.order.preorder import Preorder, class_labels, item_positions, quotient_of
from prefopt.order.quotient import positions


def numbered_extensions(order: Preorder, extensions: Iterable[Sequence[Hashable]]) -> Ints:
    """Each extension lists items best first. A class stands where its first listed item does."""
    quotient = quotient_of(order)
    poset, rows = quotient.poset, []
    for number, extension in enumerate(extensions, 1):
        if not isinstance(extension, Iterable):
            raise InputError(f"Extension {number} is {extension!r}; a realizer is a list of lists of items.")
        classes = quotient.class_of[item_positions(order, extension)]
        row = classes[np.diff(classes, prepend=-1) != 0]
        if len(row) != poset.size or not np.bincount(row, minlength=poset.size).all():
            raise InputError(f"Extension {number} must list every item once, with tied items side by side.")
        place = positions(row)
        if (upside_down := place[poset.edges[:, 0]] > place[poset.edges[:, 1]]).any():
            better, worse = class_labels(order, poset.edges[upside_down.argmax()])
            raise InputError(f"Extension {number} puts {worse!r} before the better {better!r}; list items best first.")
        rows.append(row)
    if not rows:
        raise InputError("The realizer is empty; give at least one linear extension.")
    return np.array(rows)
