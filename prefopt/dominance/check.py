"""Checks of dominance certificates. They use no solver, and are exact when their numbers are."""

from collections import defaultdict
from collections.abc import Collection, Hashable, Mapping

import numpy as np

from prefopt.mdp.probability import Distribution, Number
from prefopt.order.poset import Bools, Poset
from prefopt.order.preorder import Preorder, item_positions, quotient_of


def is_closed_upward(poset: Poset, chosen: Bools) -> bool:
    return not (chosen[poset.edges[:, 1]] & ~chosen[poset.edges[:, 0]]).any()


def flow_bound(poset: Poset, weights: np.ndarray, flow: np.ndarray) -> int | None:
    """No up-set outweighs the positive weight that is left after a flow up the edges. None if the flow is negative."""
    left = weights.copy()
    np.add.at(left, poset.edges[:, 0], flow)
    np.subtract.at(left, poset.edges[:, 1], flow)
    return None if (flow < 0).any() else int(left[left > 0].sum())


def is_upset(order: Preorder, items: Collection[Hashable]) -> bool:
    """Whether these items include all that are tied with or better than any of them."""
    quotient = quotient_of(order)
    listed = np.zeros(len(order), dtype=bool)
    listed[item_positions(order, items)] = True
    chosen = listed[quotient.representative]
    return bool((chosen[quotient.class_of] == listed).all()) and is_closed_upward(quotient.poset, chosen)


def transport_bound(
    order: Preorder, first: Distribution, second: Distribution, plan: Mapping[tuple[Hashable, Hashable], Number]
) -> Number | None:
    """The most by which `second` can outweigh `first` on an up-set, given a plan that moves its mass upward.

    It is 0 if the plan turns `second` into `first`, and None if the plan moves anything down or sideways.
    """
    quotient = quotient_of(order)
    origins, targets = (quotient.class_of[item_positions(order, [pair[end] for pair in plan])] for end in (0, 1))
    if any(mass < 0 for mass in plan.values()) or not quotient.poset.is_above(targets, origins).all():
        return None
    left: Distribution = defaultdict(int, second)
    for (origin, target), mass in plan.items():
        left[origin] -= mass
        left[target] += mass
    return sum(max(mass - first.get(item, 0), 0) for item, mass in left.items())
