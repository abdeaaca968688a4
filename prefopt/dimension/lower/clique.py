"""A large set of pairwise conflicting critical pairs. Each needs an extension of its own."""

import functools
from collections.abc import Callable

import numpy as np

from prefopt.backends.run import Run
from prefopt.order.critical_pairs import CriticalPairs
from prefopt.order.poset import bitsets

_HARDEST_PAIRS, _SHORT_EFFORT = 2000, 20_000


def large_clique(size: int, conflicts: Callable[[int], int], enough: int, effort: int, run: Run) -> list[int]:
    """Branch and bound with greedy colouring as the bound, over vertices 0..size-1, the likeliest last.

    `conflicts` gives a vertex's neighbours as a bitset. The search ends at a clique of size `enough`, once `effort`
    vertices have been looked at, or with the run.
    """
    neighbours = functools.lru_cache(maxsize=4096)(conflicts)
    best: list[int] = []

    def ranked(candidates: int, skipped: int) -> list[tuple[int, int]]:
        """The candidates beyond the first `skipped` independent sets, each with the number of its set."""
        nonlocal effort
        effort -= candidates.bit_count()
        branches, number = [], 0
        while candidates:
            number += 1
            free = candidates
            while free:
                vertex = free.bit_length() - 1
                candidates ^= 1 << vertex
                free ^= (free & neighbours(vertex)) | 1 << vertex
                if number > skipped:
                    branches.append((vertex, number))
        return branches

    for root in range(size - 1, -1, -1):
        if best and (len(best) >= enough or effort <= 0 or run.expired):
            break
        dive, candidates = [root], neighbours(root)
        while candidates:
            dive.append(candidates.bit_length() - 1)
            candidates &= neighbours(dive[-1])
        best = max(best, dive, key=len)
        effort -= 20 * len(dive)
        if size - root >= 200:
            break

    for root in range(size - 1, -1, -1):
        # Only likelier vertices may join, so that each clique is met once and the densest part comes first.
        clique, pools = [root], [neighbours(root) >> root << root]
        stack = [ranked(pools[0], len(best) - 1)]
        while stack:
            if len(best) >= enough or effort <= 0 or run.expired:
                return best
            if not stack[-1] or len(clique) + stack[-1][-1][1] <= len(best):
                stack.pop(), pools.pop(), clique.pop()
                continue
            vertex = stack[-1].pop()[0]
            pools[-1] ^= 1 << vertex
            clique.append(vertex)
            if len(clique) > len(best):
                best = clique.copy()
            pools.append(pools[-1] & neighbours(vertex))
            stack.append(ranked(pools[-1], len(best) - len(clique)))
    return best


def conflicting_pairs(pairs: CriticalPairs, enough: int, run: Run) -> list[int]:
    """Up to `enough` critical pairs of which no two fit in one linear extension, from a short search."""
    hardest = np.argsort(-pairs.difficulty, kind="stable")[:_HARDEST_PAIRS][::-1]
    rows = bitsets(pairs.conflicts(hardest, hardest)) if len(pairs) else []
    return hardest[large_clique(len(hardest), rows.__getitem__, enough, _SHORT_EFFORT, run)].tolist()[:enough]
