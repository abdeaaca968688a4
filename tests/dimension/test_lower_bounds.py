import itertools

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from prefopt import Preorder, order_dimension
from prefopt.backends.run import Run
from prefopt.dimension.lower import fractional
from prefopt.dimension.lower.cases import anchor_sets, settle_by_cases
from prefopt.dimension.lower.orderings import MOST_COLUMNS, Orderings, open_sets
from prefopt.dimension.lower.symmetry import Symmetries
from prefopt.dimension.pair_table import Table
from tests import orders
from tests.dimension.reference import circulant, fits, realizes, shuffled, unsolved


@st.composite
def tables(draw):
    """Up to six rows. Closing the columns under a random permutation of the rows plants a symmetry."""
    rng = np.random.default_rng(draw(st.integers(0, 10**6)))
    rows = draw(st.integers(2, 6))
    cells, image = rng.integers(0, 3, (rows, draw(st.integers(1, 4)))), rng.permutation(rows)
    cells[0, 0] = 2
    if draw(st.booleans()):
        for _ in range(6):
            cells = np.unique(np.hstack([cells, cells[image]]), axis=1)
    return Table(cells == 1, *np.nonzero(cells == 2))


def served(table, ordering):
    place = np.argsort(ordering)
    last_blocker = np.where(table.blocks, place[:, None], -1).max(axis=0)
    return place[table.row] > last_blocker[table.column]


def automorphisms(table):
    cells = table.blocks + 2 * table.wanted()
    every = map(np.array, itertools.permutations(range(len(cells))))
    return [image for image in every if sorted(cells[image].T.tolist()) == sorted(cells.T.tolist())]


@given(tables(), st.integers(0, 999))
def test_the_heaviest_path_is_the_heaviest_ordering(table, seed):
    weights = np.random.default_rng(seed).integers(0, 50, len(table.row))
    best = max(weights @ served(table, ordering) for ordering in itertools.permutations(range(len(table.blocks))))
    assert Orderings(table, open_sets(table, 1000), Run()).heaviest(weights) == best


@pytest.mark.parametrize("seed", range(5))
def test_the_heaviest_path_is_exact_with_the_most_columns_and_the_largest_weights(seed):
    rng = np.random.default_rng(seed)
    cells = rng.integers(0, 3, (6, MOST_COLUMNS))
    table = Table(cells == 1, *np.nonzero(cells == 2))
    weights = 2**30 - rng.integers(0, 50, len(table.row))
    best = max(weights @ served(table, ordering) for ordering in itertools.permutations(range(6)))
    assert Orderings(table, open_sets(table, 1000), Run()).heaviest(weights) == best


@given(tables())
def test_orbits_are_those_of_the_whole_group(table):
    rows, group = len(table.blocks), automorphisms(table)
    chain = Symmetries(table, Run()).chain(np.zeros(rows, dtype=int), list(range(rows)))
    for row, orbit in enumerate(chain):
        assert set(orbit) == {image[row] for image in group if (image[:row] == np.arange(row)).all()}


@given(tables(), st.integers(1, 6))
def test_every_set_of_anchors_has_an_image_among_the_cases(table, size):
    rows, group = len(table.blocks), automorphisms(table)
    cases = list(anchor_sets(Symmetries(table, Run()), rows, size))
    images = {tuple(sorted(image[case].tolist())) for case in cases for image in group}
    assert images == set(itertools.combinations(range(rows), size))


SYMMETRIC = st.builds(
    circulant, st.integers(4, 7), st.sets(st.integers(0, 6), min_size=2, max_size=3), st.integers(0, 9)
)
RANDOM = st.integers(0, 999).map(lambda seed: Preorder.from_pairs(orders.random_bipartite(6, 0.6, seed)))
TALL = orders.comparisons(most=12, least=8).map(lambda case: orders.build(*case[:2]))


@given(st.one_of(SYMMETRIC, RANDOM, TALL).filter(lambda order: order.width > 1))
@settings(max_examples=40)
def test_cases_alone_agree_with_the_unbroken_model(order):
    pairs, bounds = unsolved(order)
    list(settle_by_cases(pairs, bounds, Run()))
    assert bounds.lower == bounds.upper and realizes(pairs.poset, bounds.realizer)
    assert not fits(order, bounds.lower - 1)


@pytest.mark.parametrize(
    ("points", "large", "dimension"), [(4, 2, 3), (5, 2, 4), (12, 2, 4), (13, 2, 5), (7, 3, 6), (9, 4, 8)]
)
def test_cases_give_the_published_values(points, large, dimension):
    """Hosten and Morris for pairs of points; Dushnik's formula for the others."""
    result = order_dimension(shuffled(orders.layers(points, 1, large)), threads=1)
    assert (result.lower, result.upper) == (dimension, dimension)


@pytest.mark.parametrize("sizes", [(10_000,), (12, 40)])
@pytest.mark.parametrize("seed", range(4))
def test_a_fractional_witness_is_as_hard_as_claimed(seed, sizes, monkeypatch):
    monkeypatch.setattr(fractional, "_LATTICE_SIZES", sizes)
    order = Preorder.from_pairs(orders.random_bipartite(8, 0.65, seed))
    pairs, bounds = unsolved(order)
    list(fractional.fractional_bounds(pairs, bounds, Run()))
    assert bounds.proof.name == "fractional" and bounds.lower >= 2
    assert not fits(order.suborder(order.classes[x][0] for x in np.unique(bounds.proof.pairs)), bounds.lower - 1)


@pytest.mark.parametrize(("n", "k"), [(5, 2), (8, 3), (12, 4)])
def test_the_fractional_dimension_of_a_crown_is_reached(n, k):
    """The pairs of a crown are symmetric enough for the bound to round up to its known dimension."""
    pairs, bounds = unsolved(shuffled(orders.crown(n, k)))
    list(fractional.fractional_bounds(pairs, bounds, Run()))
    assert bounds.lower == -(-2 * (n + k) // (k + 2))
