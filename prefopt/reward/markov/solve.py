"""The entry point for the Markov dimension."""

import contextlib
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from prefopt.arguments import require_progress
from prefopt.backends.run import Expired, Run
from prefopt.errors import SolverError
from prefopt.mdp.trajectories import Trajectories
from prefopt.order.critical_pairs import CriticalPairs
from prefopt.order.preorder import Preorder, quotient_of, require_order
from prefopt.order.utilities import check_ranks
from prefopt.reward.check import is_conflict, return_ranks
from prefopt.reward.design import Design
from prefopt.reward.markov.components import Demands
from prefopt.reward.markov.cone import Cone, Conflict, Separation, Undecided
from prefopt.reward.markov.lattice import Lattice
from prefopt.reward.markov.methods import METHODS
from prefopt.reward.markov.result import MarkovResult, WeightedComparison
from prefopt.reward.markov.witness import Witness, explain, short_witness
from prefopt.status import Progress

if TYPE_CHECKING:
    from prefopt.reward.markov.model import MarkovModel


def markov_dimension(
    order: Preorder,
    trajectories: Any,
    *,
    stationary: bool = False,
    method: str = "auto",
    states: int | None = None,
    actions: int | None = None,
    solver: Any = None,
    time_limit: float | None = 60,
    threads: int | None = None,
    seed: int = 0,
    progress: Callable[[Progress], object] | None = None,
) -> MarkovResult:
    """Whether a Markov reward can respect the order, whether one gives exactly the order, and with how few components.

    `trajectories` is as in `fit_reward`. Components are assigned by SAT under `auto`, and by `solver` under `milp`.

    >>> square = [[(0, a), (0, b)] for a in (0, 1) for b in (0, 1)]
    >>> result = markov_dimension(Preorder.from_pairs([(1, 0), (2, 3)], items=range(4)), square)
    >>> result.consistent, [comparison[:3] for comparison in result.witness]
    (False, [(1, '>', 0), (2, '>', 3)])
    """
    require_order(order)
    require_progress(progress)
    method = METHODS.for_solver(method, solver)
    with Run(time_limit, threads=threads, seed=seed, solver=solver) as run:
        return analyse(
            order,
            Design(Trajectories.from_array(trajectories, len(order), states, actions), stationary),
            method,
            run,
            progress,
        )


def markov_model(
    order: Preorder,
    trajectories: Any,
    *,
    objectives: int | None = None,
    reach: int = 100,
    stationary: bool = False,
    states: int | None = None,
    actions: int | None = None,
    start: MarkovResult | None = None,
    break_symmetry: bool = False,
) -> "MarkovModel":
    """A Pyomo model of the fewest reward components that give exactly the order, to extend, solve or write.

    Parameters
    ----------
    order, trajectories, stationary, states, actions
        As for `markov_dimension`.
    objectives
        The most components that it may use. The default is the order's width, which a Markov reward may need more than.
    reach
        Rewards lie between -reach and reach, where a preference is a lead of at least 1. What a solver proves holds
        only within this range, so a decoded `lower` comes from conflicting pairs instead.
    start
        A representable result for this order, to warm start from.
    break_symmetry
        As for `dimension_model`.

    Returns
    -------
    A formulation, whose `decode` gives a `MarkovResult`.

    Examples
    --------
    >>> square = [[(0, a), (0, b)] for a in (0, 1) for b in (0, 1)]
    >>> formulation = markov_model(Preorder.from_pairs([(3, 1), (3, 2), (1, 0), (2, 0)], items=range(4)), square)
    >>> formulation.reward(0, 0, 1, objective=0).fix(5)
    >>> formulation.solve().objective, float(formulation.decode().reward[0, 0, 1, 0])
    (2.0, 5.0)
    """
    from prefopt.reward.markov.model import MarkovModel

    quotient_of(order)
    design = Design(Trajectories.from_array(trajectories, len(order), states, actions), stationary)
    if objectives is None and isinstance(start, MarkovResult):
        objectives = max(order.width, start.upper or 1)
    formulation = MarkovModel(order, design, objectives, reach)
    formulation._prepare(start, break_symmetry)
    return formulation


def analyse(
    order: Preorder, design: Design, method: str, run: Run, progress: Callable[[Progress], object] | None = None
) -> MarkovResult:
    METHODS.choose(method)
    result, finished = MarkovResult(None, None), False
    with contextlib.suppress(Expired), run.overtime():
        with contextlib.suppress(Undecided):
            for result in _Analysis(order, design, run).findings(method):
                if progress and result.lower and result.upper:
                    progress(Progress(result.lower, result.upper, run.elapsed))
        finished = True
    return replace(result, stopped=run.stopped(finished), seconds=run.elapsed)


class _Analysis:
    def __init__(self, order: Preorder, design: Design, run: Run) -> None:
        self._order, self._design, self._run = order, design, run
        self._quotient = quotient_of(order)

    def findings(self, method: str) -> Iterator[MarkovResult]:
        """All that is known after each step, so that the last one stands if the run ends."""
        design, quotient, run = self._design, self._quotient, self._run
        if short := short_witness(design, quotient):
            yield self._refuted(MarkovResult(False, False, 0.0), short)
            return
        self._lattice = Lattice(design, quotient, run)
        cone = Cone(self._lattice, quotient.poset.covers, run)
        scalar = cone.separate(widest=True) if len(quotient.poset.covers) else self._constant()
        if isinstance(scalar, Conflict):
            yield self._refuted(MarkovResult(False, False, 0.0), explain(scalar, design, quotient, self._lattice, run))
            return
        known = MarkovResult(True, None, scalar.margin, reward=self._table([scalar]))
        if quotient.poset.is_chain:
            yield self._represented(replace(known, lower=1), [scalar])
            return
        yield (known := replace(known, lower=2))

        pairs = CriticalPairs(quotient.poset, run.check)
        demands = Demands(pairs, design.fingerprints()[quotient.representative], cone, run)
        rewards = demands.cover()
        if isinstance(rewards, Conflict):
            short = short_witness(design, quotient, rewards.pairs[0])
            witness = short or explain(rewards, design, quotient, self._lattice, run)
            yield self._refuted(replace(known, representable=False, lower=None), witness)
            return
        clique = demands.clique()
        yield (known := self._represented(replace(known, lower=max(2, len(clique))), rewards))
        for count in range(max(2, len(clique)), len(rewards)):
            master = METHODS[method].load()(count, run)
            if fewer := demands.fit_in(count, master, clique):
                yield self._represented(known, fewer)
                return
            yield (known := replace(known, lower=count + 1))

    def _constant(self) -> Separation:
        """With no strict pair to keep apart, nothing narrows the margin."""
        return Separation(np.zeros(self._lattice.rank), np.zeros(self._quotient.poset.size), 1.0)

    def _table(self, rewards: list[Separation]) -> np.ndarray:
        return self._design.table(np.column_stack([self._lattice.basis @ reward.x for reward in rewards]))

    def _represented(self, known: MarkovResult, rewards: list[Separation]) -> MarkovResult:
        returns = self._design.matrix @ np.column_stack([self._lattice.basis @ reward.x for reward in rewards])
        if not check_ranks(self._order, return_ranks(returns, 0), 0):
            raise SolverError("The Markov reward fails its check. Please report this.")
        levels = returns[self._quotient.representative]
        return replace(known, representable=True, upper=len(rewards), reward=self._table(rewards), _levels=levels)

    def _refuted(self, known: MarkovResult, witness: Witness) -> MarkovResult:
        items = self._order.items
        named = tuple(
            WeightedComparison(items[one], sign, items[other], int(weight)) for one, sign, other, weight in witness
        )
        if not is_conflict(self._order, self._design, named):
            raise SolverError("The conflict between comparisons fails its check. Please report this.")
        return replace(known, witness=named)
