"""The method `greedy`, whose first steps the editable models start from too."""

import contextlib
from collections.abc import Callable

from prefopt.backends.run import Expired, Run
from prefopt.checkpoints import watching
from prefopt.dimension.bounds import Bounds
from prefopt.dimension.deadline import Deadline
from prefopt.dimension.proofs import obvious_proof
from prefopt.dimension.upper.first_fit import first_realizer
from prefopt.dimension.upper.greedy import Heuristics
from prefopt.order.critical_pairs import CriticalPairs
from prefopt.order.poset import Poset

_RESTARTS = 12


def solve_greedily(poset: Poset, run: Run, report: Callable[[Bounds], object]) -> Bounds:
    pairs, bounds = first_bounds(poset, run, report)
    with contextlib.suppress(Expired):
        run.check()
        heuristics = Heuristics(pairs, bounds, run)
        heuristics.colour_once()
        heuristics.restart(_RESTARTS)
    return bounds


def first_bounds(poset: Poset, run: Run, report: Callable[[Bounds], object]) -> tuple[CriticalPairs, Bounds]:
    """The bounds that a run has however soon it ends. `report` hears them, and each later change."""
    deadline = Deadline(poset.size, run)
    with watching(deadline):
        pairs = CriticalPairs(poset, deadline)
        bounds = Bounds(obvious_proof(poset), first_realizer(pairs, deadline))
    report(bounds)
    bounds.on_change = lambda: report(bounds)
    return pairs, bounds
