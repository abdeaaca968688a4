"""The best utility with a given number of objectives, which may be too few."""

import contextlib
import dataclasses
from collections.abc import Callable

from prefopt import limits
from prefopt.arguments import whole
from prefopt.backends.run import Expired, Run
from prefopt.dimension.approximate.annealing import Approximation, opposite_extensions
from prefopt.dimension.approximate.methods import METHODS
from prefopt.dimension.approximate.proofs import Trivial
from prefopt.dimension.approximate.result import ApproximateUtility, checked_approximation
from prefopt.order.preorder import Preorder, quotient_of
from prefopt.status import Progress


def approximate_utility(
    order: Preorder,
    objectives: int,
    *,
    method: str = "auto",
    time_limit: float | None = 60,
    threads: int | None = None,
    seed: int = 0,
    progress: Callable[[Progress], object] | None = None,
) -> ApproximateUtility:
    """The utility with so many objectives that keeps every preference and tie, and orders fewest incomparable pairs.

    `cpsat` is exact. `greedy` is annealing with a bound from cliques. `auto` is `greedy` and then, on a small order,
    `cpsat`. The result's `lower` and `upper` count pairs of items.

    >>> order = Preorder.from_pairs([(a, b) for a in "ABCD" for b in "abcd" if a.lower() != b])
    >>> result = approximate_utility(order, 2)
    >>> result.status.value, result.upper, len(result.wrong)
    ('optimal', 2, 2)
    """
    chosen = METHODS.choose(method)
    quotient, objectives = quotient_of(order), whole("objectives", objectives, 1)
    poset = quotient.poset
    limits.OBJECTIVES.require(objectives, "You asked for")
    with Run(time_limit, threads=threads, seed=seed) as run:
        start = opposite_extensions(poset, objectives)
        if poset.is_chain:
            result = checked_approximation(order, start, 0, 0, "trivial", method, run.stopped(True))
        else:
            limits.MATRIX_CLASSES.require(poset.size, "This order is not total, and has")
            best = Approximation(poset, quotient.sizes, start)
            if progress:
                best.on_change = lambda: progress(Progress(best.lower, best.cost, run.elapsed))
            if objectives == 1:
                # One objective orders every pair.
                best.offer_proof(Trivial(best.cost))
            finished = False
            with contextlib.suppress(Expired):
                finished = best.closed or chosen.load()(best, run)
            found = (best.extensions, best.lower, best.cost, best.proof.name)
            result = checked_approximation(order, *found, method, run.stopped(finished or best.closed))
        return dataclasses.replace(result, seconds=run.elapsed)
