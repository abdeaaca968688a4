"""Local search for a realizer that a Markov reward fits better."""

import contextlib
from collections.abc import Callable
from typing import NamedTuple

import networkx as nx
import numpy as np

from prefopt.backends.run import Expired, Run
from prefopt.order.critical_pairs import CriticalPairs
from prefopt.order.poset import Ints, Poset
from prefopt.order.quotient import Quotient, positions
from prefopt.reward.design import Design
from prefopt.reward.fit.ladder import Ladder
from prefopt.reward.fit.newton import fit_newton

_MOST_ROUNDS = 40
_PATIENCE = 6
# The search ends once it has sorted this many edges, which keeps it to seconds on a large order.
_EFFORT = 4_000_000


class Trial(NamedTuple):
    """The best fit along one extension: its error, and its returns by item."""

    eta: float
    returns: np.ndarray


def improved_realizer(
    design: Design,
    quotient: Quotient,
    realizer: Ints,
    gap: float,
    run: Run,
    fit: Callable[[Ints], Trial] | None = None,
) -> Ints:
    """Re-sort one extension at a time by its fitted returns, keeping the critical pairs that only it reverses.

    Pairs that it comes to reverse on the way free the other extensions. After a round without gain, the returns are
    shaken. `fit` tries an extension in place of Newton's method on the design.
    """

    def by_newton(extension: Ints) -> Trial:
        run.check()
        found = fit_newton(design, Ladder(quotient, extension, gap), run)
        return Trial(found.eta, design.returns(found.coefficients))

    realizer = realizer.copy()
    with contextlib.suppress(Expired):
        _improve(design, quotient, realizer, fit or by_newton, run)
    return realizer


def _improve(design: Design, quotient: Quotient, realizer: Ints, fit: Callable[[Ints], Trial], run: Run) -> None:
    """In place, so that each gain stands if the run ends."""
    run.check()
    design.factorise(run)
    poset, rng = quotient.poset, np.random.default_rng(run.seed)
    pairs = CriticalPairs(poset, run.check)
    ends = pairs.ends(np.arange(len(pairs)))

    def reversed_by(extension: Ints) -> np.ndarray:
        return np.less(*positions(extension)[ends].T)

    fits, reverses = [fit(extension) for extension in realizer], np.array([reversed_by(e) for e in realizer])
    stale, effort = 0, _EFFORT
    for _ in range(_MOST_ROUNDS):
        stale += 1
        for j in range(len(realizer)):
            if run.expired or effort < 0:
                return
            demands = ends[reverses[j] & (reverses.sum(axis=0) == 1)]
            effort -= 2 * (len(demands) + len(poset.covers))
            target = np.bincount(quotient.class_of, fits[j].returns) / quotient.sizes
            noise = design.returns(design.basis @ rng.standard_normal(design.basis.shape[1]))[quotient.representative]
            target += (stale - 1) * 0.05 * noise / (noise.std() or 1)
            for candidate in _sorted_by(poset, demands, target):
                if (trial := fit(candidate)).eta < fits[j].eta * (1 - 1e-6) - 1e-13:
                    realizer[j], fits[j], reverses[j], stale = candidate, trial, reversed_by(candidate), 0
        if stale >= _PATIENCE:
            break


def _sorted_by(poset: Poset, demands: Ints, target: np.ndarray) -> list[Ints]:
    """Extensions near the order of `target`: built from the top, from the bottom, and the mean of those two."""
    graph = nx.DiGraph()
    graph.add_nodes_from(range(poset.size))
    graph.add_edges_from(np.concatenate([poset.covers, demands]).tolist())
    downward = np.array(list(nx.lexicographical_topological_sort(graph, (-target).tolist().__getitem__)))
    upward = np.array(list(nx.lexicographical_topological_sort(graph.reverse(copy=False), target.tolist().__getitem__)))
    return [downward, upward[::-1], np.argsort(positions(downward) - positions(upward), kind="stable")]
