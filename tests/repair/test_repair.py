import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from prefopt import InputError, Preorder, repair_order
from tests.orders import relation_of

COMPARISONS = st.lists(
    st.tuples(st.integers(0, 4), st.sampled_from(">>>=?"), st.integers(0, 4)), min_size=1, max_size=9
)


def split(comparisons):
    pairs, ties, apart = ([(a, b) for a, sign, b in comparisons if sign == wanted] for wanted in ">=?")
    return {"pairs": pairs, "ties": ties, "incomparable": apart, "items": range(5)}


def is_order(comparisons):
    try:
        Preorder.from_pairs(**split(comparisons))
    except InputError:
        return False
    return True


@given(COMPARISONS)
def test_the_fewest_are_dropped(comparisons):
    result = repair_order(**split(comparisons), threads=1)
    sizes = range(len(comparisons), -1, -1)
    most = next(size for size in sizes if any(map(is_order, itertools.combinations(comparisons, size))))
    assert (result.status, result.lower, result.upper) == ("optimal", *[len(comparisons) - most] * 2)
    for dropped in result.dropped:
        comparisons.remove(dropped)
    assert (relation_of(result.order) == relation_of(Preorder.from_pairs(**split(comparisons)))).all()


def test_a_tournament_matches_the_best_ranking():
    rng = np.random.default_rng(0)
    pairs = [
        pair[:: rng.choice([1, -1])] for pair in itertools.combinations(range(7), 2) for _ in range(rng.integers(1, 4))
    ]
    fewest = min(sum(ranking[a] > ranking[b] for a, b in pairs) for ranking in itertools.permutations(range(7)))
    assert repair_order(pairs).upper == fewest


@pytest.mark.parametrize("seconds", [0, 0.5])
def test_a_time_limit_gives_an_order_and_bounds(seconds):
    rng = np.random.default_rng(0)
    result = repair_order(
        [pair[:: rng.choice([1, -1])] for pair in itertools.combinations(range(60), 2)], time_limit=seconds
    )
    assert (result.status, result.stopped, len(result.order.classes)) == ("feasible", "time_limit", 60)
    assert result.lower < result.upper
