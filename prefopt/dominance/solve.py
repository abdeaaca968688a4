"""The entry points for dominance: two lotteries, many lotteries, or an instance's policies."""

import contextlib
import dataclasses
import itertools
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from prefopt import limits
from prefopt.arguments import several
from prefopt.backends.run import Expired, Run
from prefopt.backends.stoppable import stoppable
from prefopt.checkpoints import paced
from prefopt.dominance.check import flow_bound, is_closed_upward
from prefopt.dominance.flow import heaviest_upset
from prefopt.dominance.lotteries import Contest, as_lottery
from prefopt.dominance.methods import METHODS
from prefopt.dominance.models.formulation import Upset, UpsetModel
from prefopt.dominance.result import DominanceMatrix, DominanceResult
from prefopt.errors import InputError, LimitError, SolverError
from prefopt.mdp.instance import Instance, compared_order, policy_of, require_instance, unnamed_mass
from prefopt.mdp.policy import Policy
from prefopt.mdp.probability import TOLERANCE
from prefopt.order.poset import Bools, Poset
from prefopt.order.preorder import Preorder, require_order

# What a solver working in floats may miss, as a share of all the mass.
_RESOLUTION = 10**6
# A flow cannot be interrupted. Up to this many edges it takes about a second at most.
_QUICK_EDGES = 1_500_000


def compare_lotteries(
    order: Preorder,
    first: Any,
    second: Any,
    *,
    method: str = "flow",
    tolerance: float = TOLERANCE,
    solver: Any = None,
    time_limit: float | None = 60,
    threads: int | None = None,
    seed: int = 0,
) -> DominanceResult:
    """Whether `first` is at least as good as `second` under every compatible utility (2025 paper, Definition 5.2).

    A lottery is a mapping by item, or a sequence in the order of `order.items`. With floats, a deficit below
    `tolerance` is 0. Whichever method finds the up-set, a flow proves that none is heavier, so every answer is exact.
    If a method runs out of time, the flow answers in its place. `solver` is for the method `lp`.
    On an order so large that the flow runs out of time too, there is a LimitError.

    >>> order = Preorder.from_pairs([("win", "draw"), ("draw", "lose")])
    >>> result = compare_lotteries(order, {"win": "1/2", "lose": "1/2"}, {"draw": 1})
    >>> result.weak, result.deficit, result.upset
    (False, Fraction(1, 2), ('win', 'draw'))
    """
    method = METHODS.for_solver(method, solver)
    with Run(time_limit, threads=threads, seed=seed, solver=solver) as run:
        try:
            with run.overtime():
                return decide(Contest.of(order, first, second, tolerance), method, run)
        except Expired:
            if run.interrupted:
                raise KeyboardInterrupt from None
            raise LimitError(
                f"The time limit came before any answer for these {len(order):,} items. "
                "Allow more time, or work on a suborder."
            ) from None


def dominance_matrix(
    order: Preorder,
    lotteries: Mapping[Any, Any] | pd.DataFrame,
    *,
    method: str = "flow",
    tolerance: float = TOLERANCE,
    solver: Any = None,
    time_limit: float | None = 60,
    threads: int | None = None,
    seed: int = 0,
) -> DominanceMatrix:
    """Compare every ordered pair of named lotteries: a mapping, or a DataFrame with items down and lotteries across."""
    method = METHODS.for_solver(method, solver)
    if not isinstance(lotteries, Mapping | pd.DataFrame):
        raise InputError("Give the lotteries by name: as a mapping, or as the columns of a DataFrame.")
    require_order(order)
    limits.LOTTERIES.require(len(lotteries.keys()), "There are")
    with Run(time_limit, threads=threads, seed=seed, solver=solver) as run:
        names, pairs = tuple(lotteries.keys()), {}
        with contextlib.suppress(Expired), run.overtime():
            ready = {}
            for name, masses in paced(lotteries.items(), 1):
                ready[name] = as_lottery(order, masses, f"The lottery {name!r}", tolerance)
            for one, other in itertools.permutations(ready, 2):
                run.check()
                pairs[one, other] = decide(Contest(order, ready[one], ready[other], tolerance), method, run)
        stopped = run.stopped(len(pairs) == len(names) * (len(names) - 1))
        return DominanceMatrix(names, pairs, stopped=stopped, seconds=run.elapsed)


def compare_policies(
    instance: Instance,
    policies: Mapping[Any, Policy] | Iterable[str] | None = None,
    *,
    method: str = "flow",
    tolerance: float = TOLERANCE,
    solver: Any = None,
    time_limit: float | None = 60,
    threads: int | None = None,
    seed: int = 0,
) -> DominanceMatrix:
    """The dominance matrix of the instance's policies, of those named, or of a mapping of your own."""
    with Run(time_limit, threads=threads, seed=seed) as run:
        require_instance(instance)
        chosen = instance.policies if policies is None else policies
        chosen = [chosen] if isinstance(chosen, str) else several("policies", chosen, "a list of names, or a mapping")
        if isinstance(chosen, Mapping):
            named = chosen
        else:
            named = {}
            for name in chosen:
                named[name] = policy_of(instance, name)
        limits.LOTTERIES.require(len(named), "There are")
        try:
            with run.overtime():
                lotteries = {name: instance.distribution(policy) for name, policy in named.items()}
                order = compared_order(instance, lotteries.values())
                masses = {name: unnamed_mass(instance, lottery) for name, lottery in lotteries.items()}
        except Expired:
            return DominanceMatrix(tuple(named), {}, stopped=run.stopped(False), seconds=run.elapsed)
        matrix = dominance_matrix(
            order,
            lotteries,
            method=method,
            solver=solver,
            tolerance=tolerance,
            time_limit=None,
            threads=threads,
            seed=seed,
        )
    return dataclasses.replace(matrix, unnamed_mass=masses, seconds=run.elapsed)


def dominance_model(
    order: Preorder, first: Any, second: Any, *, method: str = "lp", start: DominanceResult | Upset | None = None
) -> UpsetModel:
    """The native model of the up-set on which `second` most outweighs `first`, to extend and solve.

    Parameters
    ----------
    order, first, second
        As for `compare_lotteries`.
    method
        "lp" for a Pyomo model, or "cpsat" for a CP-SAT one.
    start
        A result of `compare_lotteries` or of `decode`, to warm start from.

    Returns
    -------
    A formulation, whose `decode` gives the `items` of an up-set and its `deficit`.

    Examples
    --------
    >>> order = Preorder.from_pairs([("win", "draw"), ("draw", "lose")])
    >>> formulation = dominance_model(order, {"lose": 1}, {"win": "1/4", "draw": "3/4"}, method="cpsat")
    >>> _ = formulation.model.add(formulation.holds("draw") == 0)
    >>> formulation.solve().objective, formulation.decode().items
    (0.25, ('win',))
    """
    formulation = METHODS.editable.choose(method).load()(Contest.of(order, first, second, TOLERANCE), Run())
    if isinstance(start, DominanceResult | Upset):
        formulation._start_from(start.items if isinstance(start, Upset) else start.upset)
    elif start is not None:
        raise InputError("The start is no answer about dominance. Give a result of compare_lotteries or of decode.")
    return formulation


def decide(contest: Contest, method: str, run: Run) -> DominanceResult:
    poset, excess, start = contest.quotient.poset, contest.excess, run.elapsed
    if len(poset.edges) > _QUICK_EDGES and not poset.is_chain:
        upset, flow = stoppable(run, heaviest_upset, Poset(poset.size, poset.edges), excess)
    else:
        upset, flow = heaviest_upset(poset, excess)
    # The flow comes first, since it is needed however the method fares.
    proposed = None if method == "flow" else _propose(contest, method, run)
    deficit = int(excess[upset].sum())
    if not is_closed_upward(poset, upset) or flow_bound(poset, excess, flow) != deficit:
        raise SolverError("The maximum flow fails its check. Please report this.")
    if proposed is not None:
        missed = deficit - int(excess[proposed].sum())
        if not is_closed_upward(poset, proposed) or missed * _RESOLUTION > contest.scale:
            raise SolverError(f"Method '{method}' gave an up-set that fails its check. Please report this.")
        upset = upset if missed else proposed

    weak = deficit <= contest.slack
    strict = weak and _differ(contest)
    answered = method == "flow" or proposed is not None
    return DominanceResult(
        weak,
        strict,
        contest.probability(0 if weak else deficit),
        method if answered else "flow",
        contest,
        np.zeros_like(upset) if weak else upset,
        flow,
        stopped=run.stopped(answered),
        seconds=run.elapsed - start,
    )


def _differ(contest: Contest) -> bool:
    """Whether the first lottery, known to dominate weakly, is ahead on some up-set by more than the tolerance."""
    poset, excess = contest.quotient.poset, contest.excess
    # A class is the difference of two up-sets, so a large gap on one class settles it without a second flow.
    if int(abs(excess).max()) > 2 * contest.slack:
        return True
    return bool(contest.slack) and -int(excess[heaviest_upset(poset, -excess).upset].sum()) > contest.slack


def _propose(contest: Contest, method: str, run: Run) -> Bools | None:
    with contextlib.suppress(Expired):
        run.check()
        if not METHODS[method].editable:
            return METHODS[method].load()(contest, run)
        formulation = METHODS[method].load()(contest, run)
        if formulation._solve_in(run).status == "optimal":
            return formulation._classes()
    return None
