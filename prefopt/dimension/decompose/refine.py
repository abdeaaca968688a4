"""Partition refinement, the step shared by modular decomposition and the test for dimension 2."""

from collections.abc import Callable

import numpy as np

from prefopt.order.poset import Ints

Signatures = Callable[[Ints, Ints, Ints], np.ndarray]


def refine(members: Ints, pivot: int, signatures: Signatures) -> list[Ints]:
    """Split `members` until no element outside a part, the pivot included, tells two of its members apart.

    `signatures(part, before, after)` gives a row of bytes per member, saying how it stands to the elements just split
    off before and after its part. Parts come out in the order of those rows. Each pair is looked at once each way.
    """
    parts = []
    stack = [(members, 0, len(members), np.array([pivot]))]
    while stack:
        siblings, start, end, first = stack.pop()
        part = siblings[start:end]
        if len(part) > 1:
            before = np.concatenate([first, siblings[:start]])
            rows = np.ascontiguousarray(signatures(part, before, siblings[end:]))
            if (rows != rows[0]).any():
                keys = rows.view(f"V{rows.shape[1]}").ravel()
                sorting = np.argsort(keys, kind="stable")
                keys, part = keys[sorting], part[sorting]
                cuts = [0, *(np.flatnonzero(keys[1:] != keys[:-1]) + 1).tolist(), len(part)]
                stack += [(part, cuts[k - 1], cuts[k], first[:0]) for k in range(len(cuts) - 1, 0, -1)]
                continue
        parts.append(part)
    return parts
