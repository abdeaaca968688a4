"""Optimality in floating point by column generation, for a graph that is too large for one linear program.

    minimise    regret ≥ 0
    subject to  u · (d_k − own) ≤ regret        for each deterministic policy found so far, with distribution d_k
                u[better] ≥ u[worse] + 1        for each cover,        0 ≤ u ≤ span

Backward induction under u finds the next policy. If none gains, u shows that the given policy is optimal. If the least
regret is above 0, the duals are the shares of a mixture. It dominates unless the span binds, and then the span grows.
The program has a variable for each class, however many nodes there are.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy import sparse

from prefopt.backends.run import Run
from prefopt.backends.solver import Arrays, Tuning
from prefopt.errors import SolverError
from prefopt.mdp.graph import DecisionGraph
from prefopt.mdp.planning import backward_induction
from prefopt.order.poset import Floats, Ints, Poset
from prefopt.status import Status

# The master's utility swings between extremes, so policies are also sought near the best utility so far.
_SMOOTHING = 0.8
_FIRST_SPAN, _GROWTH, _WIDEST_SPAN = 10, 4, 1e9
# The most total lift over covers, in tolerances, that still counts as rounding.
_LIFT_NOISE = 1000
_TUNING = Tuning(feasibility=1e-9, dual_feasibility=1e-10, keep_tiny_entries=True, presolve=False)
_NEGLIGIBLE = 1e-12


class Rival(NamedTuple):
    """A deterministic policy: its action at each node, and by class its mass less that of the given policy."""

    actions: Ints
    lead: Floats


class Finding(NamedTuple):
    """A utility by class, and any dominating mixture of rivals. If `settled`, that or else the policy maximises it."""

    utility: Floats
    mixture: list[tuple[Rival, float]]
    settled: bool


class Pricing:
    """`own` is the given policy's mass in each class."""

    def __init__(self, graph: DecisionGraph, poset: Poset, leaf_class: Ints, own: Floats, tolerance: float) -> None:
        self._graph, self._poset, self._leaf_class, self._own = graph, poset, leaf_class, own
        self._tolerance, self._rivals, self.solver_seconds = tolerance, list[Rival](), 0.0
        covers = poset.covers
        places = np.arange(len(covers)).repeat(2), covers.ravel()
        self._steps = sparse.csr_array((np.tile([1.0, -1.0], len(covers)), places), (len(covers), poset.size + 1))

    def findings(self, run: Run) -> Iterator[Finding]:
        """Dominating mixtures, each better than the last, and in the end a settled finding. It may give up sooner."""
        noise, depth = _LIFT_NOISE * self._tolerance, self._poset.depth
        utility = centre = (depth.max() - depth).astype(float)
        span, grown, least, bound = _FIRST_SPAN * (depth.max() + 1.0), False, np.inf, 0.0
        mixture: list[tuple[Rival, float]] = []
        while True:
            known = len(self._rivals)
            for trial in (_SMOOTHING * centre + (1 - _SMOOTHING) * utility, utility)[centre is utility :]:
                run.check()
                rival = best_response(self._graph, trial[self._leaf_class])
                lead = np.bincount(self._leaf_class, self._graph.flow(rival)[1], len(trial)) - self._own
                regret, allowed = float(lead @ trial), self._tolerance * (np.ptp(trial) or 1) / 2
                if mixture and regret <= sum(share * (each.lead @ trial) for each, share in mixture) + allowed:
                    yield Finding(trial, mixture, True)
                    return
                if not mixture and regret <= min(noise / 2, allowed):
                    yield Finding(trial, [], True)
                    return
                if regret < least:
                    centre, least = trial, regret
                if lead @ utility > bound + min(noise, allowed) / 10:
                    self._rivals.append(Rival(rival, lead))
            if len(self._rivals) == known and not grown:
                return
            utility, bound, shares, shortfall = self._master(span, run)
            gains, grown = bound > noise / 4, False
            if gains and shortfall <= self._tolerance / 2:
                mixture = [(rival, share) for rival, share in zip(self._rivals, shares, strict=True) if share > 0]
                yield Finding(utility, mixture, False)
            elif gains and span < _WIDEST_SPAN:
                span, grown = span * _GROWTH, True

    def _master(self, span: float, run: Run) -> tuple[Floats, float, list[float], float]:
        """The utility, the least regret, the rivals' shares, and at most how far that mixture falls short."""
        size, covers, count = self._poset.size, self._steps.shape[0], len(self._rivals)
        leads = np.array([rival.lead for rival in self._rivals])
        cuts = np.column_stack([np.where(abs(leads) > _NEGLIGIBLE, -leads, 0), np.ones(count)])
        matrix = sparse.vstack([self._steps, sparse.csr_array(cuts)], format="csr")
        rows = np.repeat([1.0, 0.0], [covers, count]), np.full(covers + count, np.inf)
        columns = np.zeros(size + 1), np.append(np.full(size, span), np.inf)
        cost = np.append(np.zeros(size), 1.0)
        outcome, values, duals = run.solver.solve_arrays(Arrays(cost, matrix, rows, columns), run, _TUNING)
        self.solver_seconds += outcome.solver_seconds
        if outcome.status != Status.OPTIMAL or values is None or duals is None:
            run.check()
            raise SolverError(f"{run.solver.title} could not solve the master program.")
        lifts, shares = np.maximum(duals[:covers], 0), np.maximum(duals[covers:], 0)
        unmatched = (self._steps.T @ lifts)[:size] - shares @ leads
        return values[:size], values[size], shares.tolist(), float(np.maximum(unmatched, 0).sum())


def best_response(graph: DecisionGraph, leaf_values: Floats) -> Ints:
    """The action at each node that gives the highest expected value."""
    actions = np.empty(graph.node_count, dtype=np.min_scalar_type(len(graph.actions)))

    def highest(nodes: slice, table: np.ndarray) -> np.ndarray:
        actions[nodes] = chosen = table.argmax(axis=1)
        return table[np.arange(len(table)), chosen]

    backward_induction(graph, leaf_values, highest)
    return actions


def mixed_plays(graph: DecisionGraph, mixture: list[tuple[Rival, float]]) -> np.ndarray:
    """The mass that the mixture puts on each choice, in shape (nodes, A)."""
    plays, total = np.zeros((graph.node_count, len(graph.actions))), sum(share for _, share in mixture)
    for rival, share in mixture:
        plays[np.arange(len(plays)), rival.actions] += share / total * graph.flow(rival.actions)[0]
    return plays
