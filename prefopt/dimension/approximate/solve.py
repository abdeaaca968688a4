"""The best utility with a given number of objectives, which may be too few."""

import contextlib
import dataclasses
from collections.abc import Callable

import numpy as np

from prefopt import limits
from prefopt.arguments import require_choice, whole
from prefopt.backends.run import Expired, Run
from prefopt.dimension.approximate.annealing import Approximation, opposite_extensions, padded
from prefopt.dimension.approximate.clique_bound import pack_cliques
from prefopt.dimension.approximate.result import ApproximateUtility, checked_approximation
from prefopt.dimension.pipeline import solve_auto
from prefopt.errors import LimitError
from prefopt.order.preorder import Preorder, quotient_of
from prefopt.status import Progress

METHODS = ("auto", "cpsat", "greedy")

# Constraints in a model that CP-SAT solves before the annealing has loaded, and in one that is still worth a try.
_TINY_MODEL, _USEFUL_MODEL = 2_000, 200_000
_FIRST_SWEEPS = 50
_QUICK_EFFORT, _FULL_EFFORT = 0.5, 15.0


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
    require_choice("method", method, METHODS)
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
            finished = False
            with contextlib.suppress(Expired):
                finished = _improve(best, method, run)
            found = (best.extensions, best.lower, best.cost, best.lower_source)
            result = checked_approximation(order, *found, method, run.stopped(finished or best.closed))
        return dataclasses.replace(result, seconds=run.elapsed)


def _improve(best: Approximation, method: str, run: Run) -> bool:
    """Move both bounds, and say whether the method ran its course."""
    objectives, size = best.extensions.shape
    if objectives == 1:
        # One objective orders every pair.
        best.offer_bound(best.cost, "trivial")
    rows = objectives * int(np.count_nonzero(best.apart)) * size // 3
    if method == "cpsat" and not best.closed:
        limits.MODEL_ROWS.require(rows, "The model of this order has about")
    exact = method == "cpsat" or (method == "auto" and rows <= _USEFUL_MODEL)
    if not best.closed:
        _start_from_realizer(best, run)
    if not best.closed:
        pack_cliques(best, run)
    if method == "greedy" or (method == "auto" and rows > _TINY_MODEL):
        # With a model to follow, annealing leaves it most of the time.
        _anneal(best, _part(run, 0.4 if exact else 1.0), patience=3 if exact else 5)
    if exact and not best.closed:
        from prefopt.dimension.approximate.cpsat import ApproximationModel

        ApproximationModel(best, run).solve()
    return not exact and not run.expired


def _start_from_realizer(best: Approximation, run: Run) -> None:
    """A realizer either shows that nothing need be lost, or has good extensions to choose from."""
    objectives = len(best.extensions)
    for target, effort in ((None, _QUICK_EFFORT), (objectives + 1, _FULL_EFFORT)):
        run.check()
        try:
            bounds = solve_auto(best.poset, _part(run, 1 / 3), target=target, effort=effort, optional=True)
        except (Expired, LimitError):
            return
        if bounds.upper <= objectives:
            best.offer(padded(bounds.realizer, objectives))
            return
        if bounds.lower > objectives:
            best.offer_bound(1, "dimension")
        best.choose_from(bounds.realizer, run)
        if best.lower:
            return


def _anneal(best: Approximation, run: Run, patience: int) -> None:
    """Ever slower coolings, until several in a row gain nothing."""
    rng = np.random.default_rng(run.seed)
    sweeps, idle = _FIRST_SWEEPS, 0
    with contextlib.suppress(Expired):
        while idle < patience and not best.closed:
            before = best.cost
            best.anneal(sweeps, rng, run)
            sweeps, idle = 3 * sweeps, 0 if best.cost < before else idle + 1


def _part(run: Run, share: float) -> Run:
    """A share of the time that is left. Made inside the run, it hears the same Ctrl-C."""
    return Run(run.remaining * share, threads=run.threads, seed=run.seed)
