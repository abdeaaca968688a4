"""A lower bound on the wrongly ordered pairs, by packing cliques.

An incomparable pair is wrong exactly when one of its two directions is in no extension. Of c directed pairs that
pairwise conflict, M extensions miss at least c − M, and cliques that share no weight add up.
"""

import numpy as np

from prefopt.backends.run import Run
from prefopt.dimension.approximate.annealing import Approximation
from prefopt.dimension.approximate.proofs import Cliques
from prefopt.order.poset import Ints, bitsets, submatrix

_MOST_PAIRS = 6000
_DIVES = 12


def pack_cliques(best: Approximation, run: Run) -> None:
    """Raise `best.lower` by cliques among the hardest pairs."""
    run.check()
    objectives = len(best.extensions)
    at_least = best.poset.matrix | np.eye(best.poset.size, dtype=bool)
    raised, lowered = _hardest_pairs(best, at_least)
    arcs = submatrix(at_least, lowered, raised)
    conflicts = bitsets(arcs & arcs.T)
    capacity = (best.sizes[raised] * best.sizes[lowered]).tolist()
    unspent, total = (1 << len(raised)) - 1, 0
    # Starting from the pairs with the fewest conflicts leaves the versatile ones for later cliques.
    for root in range(len(raised)):
        while unspent >> root & 1:
            run.check()
            pool = conflicts[root] & unspent
            if pool.bit_count() < objectives:
                break
            clique = [root, *_clique_among(pool, conflicts)]
            if len(clique) <= objectives:
                break
            share = min(capacity[pair] for pair in clique)
            for pair in clique:
                capacity[pair] -= share
                unspent ^= (not capacity[pair]) << pair
            total += share * (len(clique) - objectives)
            best.offer_proof(Cliques(total))


def _hardest_pairs(best: Approximation, at_least: np.ndarray) -> tuple[Ints, Ints]:
    """The directed pairs with the most conflicts to expect, the hardest last."""
    score = np.outer(at_least.sum(axis=0, dtype=np.float32), at_least.sum(axis=1, dtype=np.float32)) * best.apart
    flat = score.ravel()
    chosen = np.argpartition(flat, -_MOST_PAIRS)[-_MOST_PAIRS:] if len(flat) > _MOST_PAIRS else np.arange(len(flat))
    chosen = chosen[flat[chosen] > 0]
    return np.divmod(chosen[np.lexsort((chosen, flat[chosen]))], len(score))


def _clique_among(pool: int, conflicts: list[int]) -> list[int]:
    """The largest of a few greedy cliques in the pool, each started from another of its hardest pairs."""
    best: list[int] = []
    for _ in range(_DIVES):
        if not pool:
            break
        clique, candidates = [], pool
        while candidates:
            clique.append(candidates.bit_length() - 1)
            candidates &= conflicts[clique[-1]]
        pool ^= 1 << clique[0]
        best = max(best, clique, key=len)
    return best
