import itertools

import numpy as np
import pytest
from hypothesis import given

from prefopt import InputError, PrefoptWarning, Preorder, check_utility, order_dimension
from tests.orders import at_least, build, comparisons, relation_of


@given(comparisons(most=6))
def test_the_parts_of_an_order_follow_their_definitions(case):
    size, pairs, ties = case
    order, weak = build(*case), at_least(range(size), pairs, ties)
    strict = weak & ~weak.T
    assert order.minimal == tuple(np.flatnonzero(~strict.any(axis=1)))
    assert order.upset(0) == tuple(np.flatnonzero(weak[:, 0]))
    assert order.downset({0, size - 1}) == tuple(np.flatnonzero(weak[0] | weak[-1]))
    subsets = (subset for count in range(size + 1) for subset in itertools.combinations(range(size), count))
    closed = [subset for subset in subsets if weak[:, list(subset)].any(axis=1).sum() == len(subset)]
    assert sorted(order.upsets()) == sorted(closed)
    assert set(order.critical_pairs) == {
        (a, b)
        for a, b in itertools.permutations([tied[0] for tied in order.classes], 2)
        if not (weak[a, b] or weak[b, a]) and (strict[a] <= strict[b]).all() and (strict[:, b] <= strict[:, a]).all()
    }
    assert (relation_of(order.dual()) == weak.T).all()


@given(comparisons(most=3), comparisons(most=3))
def test_products_and_equality(one, other):
    first, second = build(*one), build(*other)
    assert (relation_of(first.product(second)) == np.kron(relation_of(first), relation_of(second))).all()
    assert (first == second) == np.array_equal(relation_of(first), relation_of(second))


@given(comparisons())
def test_an_order_equals_itself_however_it_is_given(case):
    order = build(*case)
    again = Preorder.from_scores(order_dimension(order, method="width").utility[::-1])
    assert order == again == order.dual().dual() and len({order, again}) == 1
    assert (order == again.dual()) == (order.height == 1) and order != "an order"


def test_the_dual_keeps_what_was_never_asked():
    dual = Preorder.from_pairs([("a", "b")], incomparable=[("a", "c")], items="abc").dual()
    assert [dual.compare(*pair) for pair in ("ab", "ac", "bc")] == ["worse", "incomparable", "unasked"]


@given(comparisons(most=4))
def test_a_realizer_is_checked_as_what_its_lists_agree_on(case):
    order = build(*case)
    extensions = list(order.linear_extensions())
    assert check_utility(order, iter(extensions))
    for count in range(1, len(extensions) + 1):
        places = np.argsort(extensions[:count], axis=1)
        agreed = (places[:, :, None] <= places[:, None]).all(axis=0)
        expected = not (agreed & ~relation_of(order)).any()
        assert check_utility(order, realizer=extensions[:count]).compatible == expected
        if count != len(order) or order.height > 1:
            assert check_utility(order, extensions[:count]).compatible == expected


def test_a_realizer_that_goes_against_the_order_has_wrong_pairs():
    order = Preorder.from_pairs([("a", "b")])
    assert check_utility(order, [["a", "b"], ["b", "a"]]).wrong == (("a", "b", "better", "incomparable"),)
    with pytest.raises(InputError, match="every item"):
        check_utility(order, [["a"]])


def test_numbers_that_could_be_either_stay_a_utility():
    rows = [[0, 1, 2], [0, 2, 1], [1, 0, 2]]
    with pytest.warns(PrefoptWarning, match="realizer="):
        assert check_utility(Preorder.from_pairs([], items=range(3)), rows)
    assert not check_utility(Preorder.from_pairs([(0, 1)]), [[0, 1], [0, 1]])
