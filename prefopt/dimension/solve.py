"""The entry points: an order's dimension by any method, and its editable model."""

import contextlib
import dataclasses
from collections.abc import Callable
from typing import Any

import numpy as np

from prefopt import limits
from prefopt.arguments import require_progress, whole
from prefopt.backends.run import Expired, Run
from prefopt.dimension.bounds import Bounds
from prefopt.dimension.methods import METHODS
from prefopt.dimension.models.formulation import DimensionModel
from prefopt.dimension.proofs import (
    obvious_proof,
)
from prefopt.dimension.result import DimensionResult, checked_result
from prefopt.dimension.upper.greedy import Heuristics
from prefopt.dimension.upper.restarts import first_bounds
from prefopt.errors import InputError
from prefopt.methods import Method
from prefopt.order.critical_pairs import CriticalPairs
from prefopt.order.preorder import Preorder, quotient_of
from prefopt.order.utilities import check_utility
from prefopt.status import Progress


def order_dimension(
    order: Preorder,
    *,
    method: str = "auto",
    solver: Any = None,
    time_limit: float | None = 60,
    threads: int | None = None,
    seed: int = 0,
    progress: Callable[[Progress], object] | None = None,
) -> DimensionResult:
    """The fewest objectives whose Pareto order is exactly this order (Drago, Mussi and Metelli 2025, Theorem 4.1).

    `auto`, `cpsat` and `milp` are exact, and give bounds at the time limit or on Ctrl-C. `greedy` and `width` are
    heuristics. `solver` is for `milp`. Pairs that were never asked count as incomparable.

    >>> result = order_dimension(Preorder.from_pairs([(a, b) for a in "ABC" for b in "abc" if a.lower() != b]))
    >>> result.status.value, result.upper, result.lower_source
    ('optimal', 3, 'clique')
    """
    method = METHODS.for_solver(method, solver)
    require_progress(progress)
    chosen, poset = METHODS[method], quotient_of(order).poset
    with Run(time_limit, threads=threads, seed=seed, solver=solver) as run:

        def report(bounds: Bounds) -> None:
            if progress:
                progress(Progress(bounds.lower, bounds.upper, run.elapsed))

        if poset.is_chain:
            bounds = Bounds(obvious_proof(poset), np.arange(poset.size)[None])
        else:
            limits.MATRIX_CLASSES.require(poset.size, "This order is not total, and has")
            if chosen.editable:
                bounds = _solve_by_model(order, chosen, run, report)
            else:
                bounds = chosen.load()(poset, run, report)
        # An exact method stops short only when its time is up. A heuristic can run its course with a gap left.
        finished = bounds.closed or not (chosen.exact or run.expired)
        result = checked_result(order, bounds, method, run.stopped(finished), 0.0)
        return dataclasses.replace(result, seconds=run.elapsed)


def minimal_utility(
    order: Preorder,
    *,
    method: str = "auto",
    solver: Any = None,
    time_limit: float | None = 60,
    threads: int | None = None,
    seed: int = 0,
    progress: Callable[[Progress], object] | None = None,
) -> DimensionResult:
    """As `order_dimension`, by an exact method only. The utility is minimal if the status is `optimal`."""
    METHODS.exact.choose(method)
    return order_dimension(
        order, method=method, solver=solver, time_limit=time_limit, threads=threads, seed=seed, progress=progress
    )


def dimension_model(
    order: Preorder,
    *,
    method: str = "cpsat",
    objectives: int | None = None,
    start: DimensionResult | None = None,
    break_symmetry: bool = False,
) -> DimensionModel:
    """The native model of the dimension, to extend and solve. It holds no heuristic bound.

    Parameters
    ----------
    order
        The preferences.
    method
        "cpsat" for a CP-SAT model, or "milp" for a Pyomo one.
    objectives
        The most components that it may use. The default is the width, which is enough without side constraints.
    start
        A result for this order, to warm start from.
    break_symmetry
        Whether to give conflicting pairs an objective each. That speeds up proofs, and is sound only if your
        constraints and objective treat all objectives alike.

    Returns
    -------
    A formulation, whose `decode` gives a `DimensionResult`.

    Examples
    --------
    >>> formulation = dimension_model(Preorder.from_pairs([("a", "b"), ("a", "c")]))
    >>> _ = formulation.model.add(formulation.utility("c", 0) > formulation.utility("b", 0))
    >>> formulation.solve().status.value, formulation.decode().realizer
    ('optimal', (('a', 'c', 'b'), ('a', 'b', 'c')))
    """
    model_class = METHODS.editable.choose(method).load()
    objectives = None if objectives is None else whole("objectives", objectives, 1)
    pairs = CriticalPairs(quotient_of(order).poset)
    if start is not None:
        if not isinstance(start, DimensionResult) or not check_utility(order, start.utility).compatible:
            raise InputError("The start is no answer for this order. Give a result of order_dimension or of decode.")
        if objectives and start.upper > objectives:
            raise InputError(f"The start has {start.upper} objectives, and the model {objectives}. Allow it as many.")
    formulation = model_class(order, pairs, objectives or max(order.width, start.upper if start else 1), Run())
    formulation._prepare(start, break_symmetry)
    return formulation


def _solve_by_model(order: Preorder, method: Method, run: Run, report: Callable[[Bounds], object]) -> Bounds:
    """The heuristics, and then the model's answer to whether fewer objectives will do."""
    pairs, bounds = first_bounds(quotient_of(order).poset, run, report)
    with contextlib.suppress(Expired):
        heuristics = Heuristics(pairs, bounds, run)
        heuristics.colour_once()
        if not bounds.closed:
            run.check()
            method.load()(order, pairs, bounds.upper - 1, run)._tighten(bounds, heuristics.clique, run)
    return bounds
