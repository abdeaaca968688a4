"""From a flow along edges to a plan that says which item's mass goes to which."""

from collections import defaultdict

import numpy as np

from prefopt.dominance.lotteries import Contest
from prefopt.order.poset import neighbours

Parcels = list[tuple[int, int]]


def transport_plan(contest: Contest, flow: np.ndarray) -> dict[tuple[int, int], int]:
    """Counts by (from, to) item, moving `second` upward onto `first`. Mass that both share stays where it is."""
    quotient = contest.quotient
    shared = np.minimum(contest.first, contest.second)
    plan: dict[tuple[int, int], int] = defaultdict(int)
    plan.update(((item, item), count) for item, count in enumerate(shared.tolist()) if count)
    surplus, wanted = (contest.second - shared).tolist(), (contest.first - shared).tolist()
    used = np.flatnonzero(flow)
    better, worse = quotient.poset.edges[used].T
    targets, amounts = better.tolist(), flow[used].tolist()
    leaving = neighbours(quotient.poset.size, worse, np.arange(len(used)))

    waiting: list[Parcels] = [[] for _ in leaving]
    for element in reversed(range(len(leaving))):
        parcels, members = waiting[element], quotient.members[element]
        parcels += [(item, surplus[item]) for item in members if surplus[item]]
        for item in members:
            for origin, count in _take(parcels, wanted[item]):
                plan[origin, item] += count
        edges = sorted(leaving[element], key=amounts.__getitem__)
        for edge in edges:
            # The widest edge takes the list itself, so that a long chain does not copy its parcels at every step.
            sent = parcels if edge == edges[-1] else _take(parcels, amounts[edge])
            shorter, longer = sorted([sent, waiting[targets[edge]]], key=len)
            longer += shorter
            waiting[targets[edge]] = longer
    return dict(plan)


def _take(parcels: Parcels, amount: int) -> Parcels:
    taken = []
    while amount and parcels:
        origin, count = parcels.pop()
        if count > amount:
            parcels.append((origin, count - amount))
        taken.append((origin, min(count, amount)))
        amount -= taken[-1][1]
    return taken
