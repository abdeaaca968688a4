"""The choice of objectives and of the gap ε when open pairs are free.

Each direction of a declared pair is a demand, and goes to one objective. With none declared there is one objective.
"""

import contextlib
from typing import Any

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph

from prefopt.backends.run import Expired, Run
from prefopt.order.critical_pairs import CriticalPairs
from prefopt.order.poset import Ints, edge_array
from prefopt.order.preorder import Preorder, quotient_of
from prefopt.order.quotient import Quotient
from prefopt.reward.design import Design
from prefopt.reward.fit.gaps import Gaps
from prefopt.reward.fit.realizers import Objectives, checked_gap, choose, decide_markov, widest_spacing
from prefopt.reward.markov.result import MarkovResult

# The longest path of edges takes this share of the range, which leaves the rest for returns to spread out in.
_PATH_SHARE = 0.05
_MOST_ROUNDS = 12


def choose_free(
    order: Preorder, design: Design, realizer: Any, min_gap: Any, run: Run, known: MarkovResult | None = None
) -> Objectives:
    quotient, complete = quotient_of(order), True
    demands = edge_array([]) if quotient.poset.needs_one_objective else _demands(quotient)
    checked_gap(min_gap, quotient.poset.depth.max() + 1)
    if realizer is None:
        markov, complete = decide_markov(order, design, run, known)
        if markov and markov._levels is not None:
            colours = np.subtract(*markov._levels[demands.T]).argmax(axis=1)
            allowed = _allowed(quotient, demands, colours, markov._levels.shape[1], min_gap)
            spaced, margin = widest_spacing(design, quotient, markov._levels, [each.edges for each in allowed], run)
            gap = allowed[0].gap if min_gap is not None else min(allowed[0].gap, 0.9 * margin)
            return Objectives([Gaps(quotient, each.demands, gap) for each in allowed], "markov", spaced, complete)
        if not len(demands):
            return Objectives(_allowed(quotient, demands, demands[:, 0], 1, min_gap), "stated", None, complete)
    choice = choose(order, design, "minimum" if realizer is None else realizer, None, run)
    places = np.argsort(choice.extensions, axis=1).T
    colours = np.subtract(*places[demands.T]).argmin(axis=1)
    allowed = _allowed(quotient, demands, colours, places.shape[1], min_gap)
    if realizer is not None:
        return Objectives(allowed, choice.source, None, choice.complete)
    with Run(0.7 * run.remaining) as part:
        allowed = _recoloured(design, allowed, part)
        return Objectives(allowed, "search", None, complete and choice.complete and not part.expired)


def _demands(quotient: Quotient) -> Ints:
    pairs = CriticalPairs(quotient.poset)
    return pairs.ends(np.arange(len(pairs)))


def _allowed(quotient: Quotient, demands: Ints, colours: Ints, objectives: int, min_gap: Any) -> list[Gaps]:
    shares = [demands[colours == colour] for colour in range(objectives)]
    steps = max(Gaps(quotient, share, 0.0).steps for share in shares)
    gap = checked_gap(min_gap, steps + 1) or max(0.5 / (quotient.poset.size - 1), _PATH_SHARE / steps)
    return [Gaps(quotient, share, gap) for share in shares]


def _recoloured(design: Design, allowed: list[Gaps], run: Run) -> list[Gaps]:
    """Fit, move each demand to the objective whose returns meet it best, and go on while the error falls.

    That is done from the colours that it has, and from those that the returns of most disagreement suggest.
    """
    from prefopt.reward.fit.interior import fit_interior

    quotient, gap, objectives = allowed[0].quotient, allowed[0].gap, len(allowed)
    demands = np.concatenate([each.demands for each in allowed])
    given: Ints = np.repeat(np.arange(objectives), [len(each.demands) for each in allowed])
    best, least = allowed, np.inf
    with contextlib.suppress(Expired):
        design.factorise(run)
        for leads in (_disagreements(design, quotient.representative[demands], objectives), np.eye(objectives)[given]):
            colours, last = given, np.inf
            for _ in range(_MOST_ROUNDS):
                colours = _without_cycles(quotient, demands, leads.argmax(axis=1), colours)
                allowed = [Gaps(quotient, demands[colours == colour], gap) for colour in range(objectives)]
                if not all(0 < each.steps * gap <= 1 for each in allowed):
                    break
                parts = [fit_interior(design, each, run) for each in allowed]
                run.check()
                if (eta := sum(part.eta for part in parts)) < least:
                    best, least = allowed, eta
                if eta >= last * (1 - 1e-3):
                    break
                returns = np.column_stack([design.returns(part.coefficients) for part in parts])
                leads, last = np.subtract(*returns[quotient.representative[demands].T]), eta
    return best


def _disagreements(design: Design, pairs: Ints, objectives: int) -> np.ndarray:
    """Each pair's lead along the directions in which these pairs differ most, each direction taken both ways."""
    leads = (design.matrix[pairs[:, 0]] - design.matrix[pairs[:, 1]]) @ design.basis[:-1]
    principal = leads @ np.linalg.eigh(leads.T @ leads)[1][:, ::-1]
    return np.column_stack([(-1) ** k * principal[:, k // 2 % principal.shape[1]] for k in range(objectives)])


def _without_cycles(quotient: Quotient, demands: Ints, wanted: Ints, before: Ints) -> Ints:
    """The wanted colours, except that a demand that would close a cycle keeps the one it had."""
    poset, colours = quotient.poset, wanted.copy()
    while True:
        cyclic = np.zeros(len(demands), dtype=bool)
        for colour in np.unique(colours):
            edges = np.concatenate([poset.covers, demands[colours == colour]])
            graph = sparse.csr_array((np.ones(len(edges)), tuple(edges.T)), shape=(poset.size, poset.size))
            component = csgraph.connected_components(graph, connection="strong")[1]
            cyclic |= (colours == colour) & np.equal(*component[demands.T])
        if not cyclic.any():
            return colours
        colours[cyclic] = before[cyclic]
