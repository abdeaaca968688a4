"""Checks of dominance and optimality certificates. They use no solver, and are exact when their numbers are."""

from collections import defaultdict
from collections.abc import Collection, Hashable, Mapping
from typing import Any

import numpy as np

from prefopt.mdp.instance import Instance, subject_of, whole_order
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


def is_strictly_monotone(order: Preorder, utility: Mapping[Hashable, Any]) -> bool:
    """Whether better items have higher values, and tied items equal ones."""
    quotient = quotient_of(order)
    values = np.array([utility[item] for item in order.items], dtype=object)
    by_class = values[quotient.representative]
    better, worse = quotient.poset.edges.T
    return bool((by_class[quotient.class_of] == values).all() and (by_class[better] > by_class[worse]).all())


def regret(instance: Instance, distribution: Distribution, utility: Mapping[Hashable, Any]) -> Number | None:
    """How much expected utility the best policy gains over this distribution, as a share of the utility's range.

    A regret of 0 proves optimality: a policy that dominated would do better under any strictly monotone utility. The
    answer is None if the utility is not one.
    """
    if not is_strictly_monotone(whole_order(instance), utility):
        return None
    subject = subject_of(instance)
    in_floats = any(isinstance(value, float) for value in utility.values())
    graph = subject.graph.in_floats if in_floats else subject.graph
    best = graph.action_values([utility[key] for key in subject.leaf_keys])[0]
    own = sum((float(mass) if in_floats else mass) * utility[key] for key, mass in distribution.items() if mass)
    return max(best - own, 0) / (max(utility.values()) - min(utility.values()) or 1)
