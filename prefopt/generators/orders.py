"""Classical and random orders, with text labels."""

import itertools
import math
from collections.abc import Iterable

import numpy as np
import pandas as pd

from prefopt.arguments import real, whole
from prefopt.generators.arguments import LARGEST, random_state, require_small
from prefopt.order.preorder import Preorder


def standard_example(n: int) -> Preorder:
    """n tops and n lows, each top above every low but its own. The dimension is n, from n = 2."""
    return crown(n, 0)


def crown(n: int, k: int) -> Preorder:
    """n + k tops and lows in a ring, each top above all but k + 1 consecutive lows."""
    n = whole("n", n, 1, LARGEST)
    k = whole("k", k, 0, LARGEST)
    require_small((n + k) ** 2)
    ring = np.arange(n + k)
    return _two_levels((ring - ring[:, None]) % (n + k) > k)


def boolean_lattice(n: int) -> Preorder:
    """All subsets of n points, by inclusion. The dimension is n."""
    n = whole("n", n, 1, 64)
    require_small(n * 2**n)
    subsets = [subset for size in range(n, -1, -1) for subset in itertools.combinations(range(1, n + 1), size)]
    pairs = ((_set(big), _set(small)) for big in subsets if big for small in itertools.combinations(big, len(big) - 1))
    return Preorder.from_pairs(pairs, items=map(_set, subsets))


def boolean_layers(n: int, small: int, large: int) -> Preorder:
    """The subsets of n points that have one of two sizes, by inclusion."""
    n = whole("n", n, 1, 10_000)
    large = whole("large", large, 1, n)
    small = whole("small", small, 0, large - 1)
    require_small(math.comb(n, large) * math.comb(large, small))
    tops = itertools.combinations(range(1, n + 1), large)
    return Preorder.from_pairs((_set(top), _set(low)) for top in tops for low in itertools.combinations(top, small))


def chain_product(*lengths: int) -> Preorder:
    """The grid with these side lengths. The dimension is the number of sides longer than 1."""
    whole("The number of sides", len(lengths), 1)
    lengths = tuple(whole(f"length {number}", length, 1, LARGEST) for number, length in enumerate(lengths, 1))
    require_small(math.prod(lengths) * len(lengths))
    label = {point: "x".join(map(str, point)) for point in itertools.product(*map(range, lengths))}
    pairs = (
        (name, label[(*point[:axis], value - 1, *point[axis + 1 :])])
        for point, name in label.items()
        for axis, value in enumerate(point)
        if value
    )
    return Preorder.from_pairs(pairs, items=label.values())


def divisibility(n: int) -> Preorder:
    """The numbers 1 to n, each above its divisors."""
    n = whole("n", n, 1, LARGEST)
    require_small(n * n.bit_length())
    pairs = ((str(multiple), str(d)) for d in range(1, n + 1) for multiple in range(2 * d, n + 1, d))
    return Preorder.from_pairs(pairs, items=map(str, range(1, n + 1)))


def partition_lattice(n: int) -> Preorder:
    """The partitions of n points, coarser ones above finer."""
    n = whole("n", n, 1, 9)
    partitions = [tuple(str(point) for point in range(1, n + 1))]
    seen, pairs = set(partitions), []
    for blocks in partitions:
        for one, other in itertools.combinations(blocks, 2):
            merged = tuple(sorted(["".join(sorted(one + other)), *(set(blocks) - {one, other})]))
            pairs.append(("|".join(merged), "|".join(blocks)))
            if merged not in seen:
                seen.add(merged)
                partitions.append(merged)
    return Preorder.from_pairs(pairs, items=map("|".join, partitions))


def interval_order(n: int) -> Preorder:
    """Every interval with distinct ends among 1 to n, each above those that end before it starts."""
    n = whole("n", n, 2, LARGEST)
    require_small(n**4 // 24)
    intervals = list(itertools.combinations(range(1, n + 1), 2))
    pairs = ((f"{c}..{d}", f"{a}..{b}") for a, b in intervals for c, d in intervals if b < c)
    return Preorder.from_pairs(pairs, items=(f"{a}..{b}" for a, b in intervals))


def random_order(size: int, dimension: int, seed: int = 0) -> Preorder:
    """What that many random rankings agree on. Its true dimension can be lower, and the rankings are not kept."""
    size = whole("size", size, 1, LARGEST)
    dimension = whole("dimension", dimension, 1, LARGEST)
    require_small(size * dimension)
    scores = pd.DataFrame(random_state(seed).rand(size, dimension), index=_labels("e", size))
    return Preorder.from_pairs(Preorder.from_scores(scores).covers, items=scores.index)


def random_bipartite(side: int, density: float, seed: int = 0) -> Preorder:
    """`side` tops and as many lows, each top above each low with this probability."""
    side = whole("side", side, 1, LARGEST)
    density = real("density", density, 0, 1)
    require_small(side**2)
    return _two_levels(random_state(seed).rand(side, side) < density)


def random_dag(size: int, density: float, seed: int = 0) -> Preorder:
    """The closure of a graph with each forward edge present with this probability."""
    size = whole("size", size, 1, LARGEST)
    density = real("density", density, 0, 1)
    require_small(max(size, int(size * size * density / 2), size * size // 200))
    rng, labels = random_state(seed), _labels("e", size)
    ends = ((i, i + 1 + j) for i in range(size) for j in np.flatnonzero(rng.rand(size - i - 1) < density))
    return Preorder.from_pairs(((labels[i], labels[j]) for i, j in ends), items=labels)


def _two_levels(above: np.ndarray) -> Preorder:
    tops, lows = _labels("top", len(above)), _labels("low", len(above))
    return Preorder.from_pairs(((tops[i], lows[j]) for i, j in np.argwhere(above).tolist()), items=tops + lows)


def _labels(prefix: str, count: int) -> list[str]:
    return [f"{prefix}{number}" for number in range(1, count + 1)]


def _set(points: Iterable[int]) -> str:
    return "{" + " ".join(map(str, points)) + "}"
