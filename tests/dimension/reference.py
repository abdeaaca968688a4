"""Independent answers for orders too large to enumerate: plain SAT on the definition, with no symmetry breaking."""

import itertools

import numpy as np
from pysat.solvers import Cadical195

from prefopt import Preorder
from prefopt.dimension.bounds import Bounds
from prefopt.dimension.proofs import Trivial
from prefopt.dimension.upper.width import width_realizer
from prefopt.order.critical_pairs import CriticalPairs
from prefopt.order.preorder import quotient_of
from tests.orders import relation_of


def fits(order, objectives):
    """Whether so many linear extensions realize an order without ties."""
    relation = relation_of(order)
    size = len(relation)

    def before(k, x, y):
        return (k * size + x) * size + y + 1 if x < y else -before(k, y, x)

    with Cadical195() as solver:
        for x, y in itertools.permutations(range(size), 2):
            if not relation[y, x]:
                solver.add_clause([before(k, x, y) for k in range(objectives)])
            for k in range(objectives):
                if relation[x, y]:
                    solver.add_clause([before(k, x, y)])
                for z in range(x + 1, size):
                    if x < y != z:
                        solver.add_clause([before(k, x, y), before(k, y, z), before(k, z, x)])
        return objectives > 0 and solver.solve()


def circulant(size, offsets, seed=0):
    """A bipartite order with a rotational symmetry, its items in random order."""
    pairs = [(f"top{i}", f"low{(i + offset) % size}") for i in range(size) for offset in offsets]
    return shuffled(pairs, seed)


def shuffled(pairs, seed=0):
    return Preorder.from_pairs([pairs[index] for index in np.random.default_rng(seed).permutation(len(pairs))])


def unsolved(order):
    """The critical pairs, and bounds that no search has touched."""
    poset = quotient_of(order).poset
    return CriticalPairs(poset), Bounds(Trivial(1), width_realizer(poset))


def realizes(poset, realizer):
    place = np.argsort(realizer, axis=1)
    return ((place[:, :, None] < place[:, None]).all(axis=0) == poset.matrix).all()
