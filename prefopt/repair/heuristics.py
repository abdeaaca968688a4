"""Good sets of comparisons to keep, without a solver."""

import numpy as np

from prefopt.backends.run import Run
from prefopt.checkpoints import paced
from prefopt.order.poset import Bools
from prefopt.order.quotient import positions
from prefopt.repair.conflicts import Tangle

_SWEEPS = 10


def keep_greedily(tangle: Tangle, favoured: Bools) -> Bools:
    """Take the favoured comparisons and then the others, heaviest first, each unless it contradicts those taken."""
    at_least = np.eye(tangle.size, dtype=bool)
    kept = np.zeros(len(tangle.signs), dtype=bool)
    ends, signs = tangle.ends.tolist(), tangle.signs.tolist()

    def link(upper: int, lower: int) -> None:
        if not at_least[upper, lower]:
            at_least[np.flatnonzero(at_least[:, upper] & ~at_least[:, lower])] |= at_least[lower]

    # Incomparable pairs come last, when nothing more can order them. A favoured one yields only to its peers.
    guarded = tangle.ends[favoured & (tangle.signs == "?")].T
    for k in paced(np.lexsort((-tangle.weights, ~favoured, tangle.signs == "?")).tolist(), 100):
        (first, second), sign = ends[k], signs[k]
        ahead, behind = at_least[first, second], at_least[second, first]
        kept[k] = not behind if sign == ">" else ahead == behind if sign == "=" else not (ahead or behind)
        links = [(first, second), (second, first)][: ">=".find(sign) + 1]
        if kept[k] and not favoured[k] and guarded.size:
            both = (guarded, guarded[::-1])
            kept[k] = not any(
                (at_least[a, upper] & at_least[lower, b]).any() for upper, lower in links for a, b in both
            )
        for upper, lower in links if kept[k] else ():
            link(upper, lower)
    return kept


def agreeing_with_a_ranking(tangle: Tangle, run: Run) -> Bools:
    """The preferences that fit one ranking, which starts from net wins and moves each item to its best place."""
    strict = tangle.signs == ">"
    lead = np.zeros((tangle.size, tangle.size), dtype=np.int64)
    np.add.at(lead, tuple(tangle.ends[strict].T), tangle.weights[strict])
    lead -= lead.T
    ranking = np.argsort(-lead.sum(axis=1), kind="stable")
    for _ in range(_SWEEPS):
        before = ranking
        for item in ranking.tolist():
            if not run.expired:
                others = ranking[ranking != item]
                ranking = np.insert(others, np.append(0, np.cumsum(lead[item, others])).argmin(), item)
        if (ranking == before).all():
            break
    return strict & np.less(*positions(ranking)[tangle.ends].T)
