"""The entry points: an order's dimension by any method, and its editable model."""

import dataclasses
from collections.abc import Callable

import numpy as np

from prefopt import limits
from prefopt.arguments import require_choice, whole
from prefopt.backends.run import Expired, Run
from prefopt.dimension.bounds import Bounds, LowerBound
from prefopt.dimension.deadline import Deadline
from prefopt.dimension.models.formulation import DimensionModel
from prefopt.dimension.pipeline import solve_auto
from prefopt.dimension.result import DimensionResult, checked_result
from prefopt.dimension.upper.first_fit import first_realizer
from prefopt.dimension.upper.greedy import Heuristics
from prefopt.dimension.upper.width import width_realizer
from prefopt.order.critical_pairs import CriticalPairs
from prefopt.order.preorder import Preorder, quotient_of
from prefopt.status import Progress

MODELS = ("cpsat", "milp")
EXACT_METHODS = ("auto", *MODELS)
METHODS = (*EXACT_METHODS, "greedy", "width")

_RESTARTS = 12


def order_dimension(
    order: Preorder,
    *,
    method: str = "auto",
    time_limit: float | None = 60,
    threads: int | None = None,
    seed: int = 0,
    progress: Callable[[Progress], object] | None = None,
) -> DimensionResult:
    """The fewest objectives whose Pareto order is exactly this order (Drago, Mussi and Metelli 2025, Theorem 4.1).

    `auto`, `cpsat` and `milp` are exact, and give bounds at the time limit or on Ctrl-C. `greedy` and `width` are
    heuristics. Pairs that were never asked count as incomparable.

    >>> result = order_dimension(Preorder.from_pairs([(a, b) for a in "ABC" for b in "abc" if a.lower() != b]))
    >>> result.status.value, result.upper, result.lower_source
    ('optimal', 3, 'clique')
    """
    require_choice("method", method, METHODS)
    poset = quotient_of(order).poset
    with Run(time_limit, threads=threads, seed=seed) as run:

        def report(bounds: Bounds) -> None:
            if progress:
                progress(Progress(bounds.lower, bounds.upper, run.elapsed))

        if poset.is_chain:
            bounds, finished = Bounds(LowerBound.obvious(poset), np.arange(poset.size)[None]), True
        else:
            limits.MATRIX_CLASSES.require(poset.size, "This order is not total, and has")
            if method == "width":
                bounds, finished = (
                    Bounds(LowerBound.obvious(poset), width_realizer(poset, Deadline(poset.size, run))),
                    True,
                )
            elif method == "auto":
                bounds, finished = solve_auto(poset, run, report), False
            else:
                bounds, finished = _solve_whole(order, method, run, report)
        result = checked_result(order, bounds, method, run.stopped(finished or bounds.closed), 0.0)
        return dataclasses.replace(result, seconds=run.elapsed)


def minimal_utility(
    order: Preorder,
    *,
    method: str = "auto",
    time_limit: float | None = 60,
    threads: int | None = None,
    seed: int = 0,
    progress: Callable[[Progress], object] | None = None,
) -> DimensionResult:
    """As `order_dimension`, by an exact method only. The utility is minimal if the status is `optimal`."""
    require_choice("method", method, EXACT_METHODS)
    return order_dimension(order, method=method, time_limit=time_limit, threads=threads, seed=seed, progress=progress)


def dimension_model(order: Preorder, *, method: str = "cpsat", objectives: int | None = None) -> DimensionModel:
    """The native model, to extend and solve. It has no symmetry breaking and no heuristic bound.

    It may use up to `objectives` components. The default is the width, which is enough without side constraints.

    >>> formulation = dimension_model(Preorder.from_pairs([("a", "b"), ("a", "c")]))
    >>> _ = formulation.model.add(formulation.utility("c", 0) > formulation.utility("b", 0))
    >>> formulation.solve().status.value, formulation.decode().realizer
    ('optimal', (('a', 'c', 'b'), ('a', 'b', 'c')))
    """
    require_choice("method", method, MODELS)
    objectives = None if objectives is None else whole("objectives", objectives, 1)
    pairs = CriticalPairs(quotient_of(order).poset)
    return _model_class(method)(order, pairs, objectives or order.width, Run())


def _solve_whole(order: Preorder, method: str, run: Run, report: Callable[[Bounds], object]) -> tuple[Bounds, bool]:
    """The heuristics and then, for a model, the question whether fewer objectives will do."""
    poset = quotient_of(order).poset
    deadline = Deadline(poset.size, run)
    pairs = CriticalPairs(poset, deadline)
    bounds = Bounds(LowerBound.obvious(poset), first_realizer(pairs, deadline))
    report(bounds)
    bounds.on_change = lambda: report(bounds)
    try:
        heuristics = Heuristics(pairs, bounds, run)
        heuristics.colour_once()
        if method == "greedy":
            heuristics.restart(_RESTARTS)
            return bounds, True
        if not bounds.closed:
            _model_class(method)(order, pairs, bounds.upper - 1, run)._tighten(bounds, heuristics.clique, run)
    except Expired:
        pass
    return bounds, False


def _model_class(method: str) -> type[DimensionModel]:
    if method == "cpsat":
        from prefopt.dimension.models.cpsat import CpSatDimension

        return CpSatDimension
    from prefopt.dimension.models.milp import MilpDimension

    return MilpDimension
