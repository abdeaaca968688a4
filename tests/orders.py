"""Small orders, published families and brute-force references, all built without the package's algorithms."""

import functools
import itertools

import networkx as nx
import numpy as np
from hypothesis import strategies as st

from prefopt import Preorder


def at_least(items, pairs, ties=()):
    """The matrix whose (i, j) says that item i is at least as good as item j."""
    graph = nx.DiGraph([*pairs, *ties, *(tie[::-1] for tie in ties)])
    graph.add_nodes_from(items)
    below = {item: nx.descendants(graph, item) | {item} for item in items}
    return np.array([[other in below[item] for other in items] for item in items])


def relation_of(order):
    return np.array([[order.compare(a, b) in ("better", "tied") for b in order.items] for a in order.items])


def pareto(vectors, tolerance=0):
    vectors = np.asarray(vectors)
    return (vectors[:, None] >= vectors[None] - tolerance).all(axis=2)


@st.composite
def comparisons(draw, most=9, least=1):
    """(size, pairs, ties) without contradictions."""
    size = draw(st.integers(least, most))
    rng = np.random.default_rng(draw(st.integers(0, 10**6)))
    level, density = rng.integers(0, size, size), rng.uniform(0.15, 0.8)
    stated = [(i, j) for i, j in itertools.permutations(range(size), 2) if rng.random() < density]
    return size, [(i, j) for i, j in stated if level[i] > level[j]], [(i, j) for i, j in stated if level[i] == level[j]]


def build(size, pairs, ties=()):
    return Preorder.from_pairs(pairs, ties=ties, items=range(size))


@functools.cache
def all_posets(size):
    """One transitively closed graph for each unlabelled poset of this size."""
    if not size:
        return [nx.DiGraph()]
    found = {}
    for smaller in all_posets(size - 1):
        for antichain in nx.antichains(smaller):
            poset = smaller.copy()
            poset.add_node(size - 1)
            poset.add_edges_from((size - 1, item) for item in antichain)
            poset = nx.transitive_closure_dag(poset)
            alike = found.setdefault(tuple(sorted((poset.in_degree(v), poset.out_degree(v)) for v in poset)), [])
            if not any(nx.is_isomorphic(poset, other) for other in alike):
                alike.append(poset)
    return [poset for alike in found.values() for poset in alike]


def brute_dimension(graph):
    """The fewest linear extensions that put each incomparable pair both ways round, straight from the definition."""
    apart = [(a, b) for a, b in itertools.permutations(graph, 2) if not (graph.has_edge(a, b) or graph.has_edge(b, a))]
    masks = {
        sum(1 << bit for bit, (a, b) in enumerate(apart) if extension.index(a) < extension.index(b))
        for extension in nx.all_topological_sorts(graph)
    }
    everything = (1 << len(apart)) - 1
    for count in itertools.count(1):
        if any(functools.reduce(int.__or__, some) == everything for some in itertools.combinations(masks, count)):
            return count
    raise AssertionError


def standard_example(n):
    return [(f"top{i}", f"low{j}") for i, j in itertools.permutations(range(n), 2)]


def layers(n, small, large):
    subsets = itertools.combinations(range(n), large)
    return [(big, little) for big in subsets for little in itertools.combinations(big, small)]


def crown(n, k):
    """Trotter's crown: each of n + k tops misses k + 1 consecutive lows."""
    size = n + k
    return [(f"top{i}", f"low{j}") for i in range(size) for j in range(size) if (j - i) % size > k]


def chain_product(*lengths):
    points = list(itertools.product(*map(range, lengths)))
    return [(p, q) for p in points for q in points if sum(p) == sum(q) + 1 and min(np.subtract(p, q)) >= 0]


def random_bipartite(side, density, seed=0):
    chosen = np.random.default_rng(seed).random((side, side)) < density
    return [(f"top{i}", f"low{j}") for i, j in np.argwhere(chosen)]
