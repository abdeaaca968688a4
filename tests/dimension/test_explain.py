import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from prefopt import InputError, Preorder, dimension_model, explain_dimension, order_dimension
from tests import orders
from tests.dimension.reference import fits, shuffled


def assert_minimal(order, explanation):
    assert explanation.minimal and explanation.stopped == "finished"
    assert explanation.suborder.items == explanation.items
    assert not fits(order.suborder(explanation.items), explanation.lower - 1)
    for item in explanation.items if explanation.lower > 1 else ():
        assert fits(order.suborder(other for other in explanation.items if other != item), explanation.lower - 1)


@given(orders.comparisons(most=12))
@settings(max_examples=30)
def test_small_preorders(case):
    order = orders.build(*case)
    explanation = explain_dimension(order, threads=1)
    assert explanation.lower == order_dimension(order).upper
    assert_minimal(order, explanation)


@given(st.integers(0, 999), st.sampled_from([0.3, 0.5]))
@settings(max_examples=12)
def test_bipartite_orders(seed, density):
    order = Preorder.from_pairs(orders.random_bipartite(8, density, seed))
    assert_minimal(order, explain_dimension(order, threads=1))


@pytest.mark.parametrize("method", ["auto", "cpsat"])
def test_a_bound_without_a_clique_is_explained(method):
    order = shuffled([*orders.crown(5, 2), ("best", "top0"), ("low3", "worst"), ("aside", "low1")])
    explanation = explain_dimension(order, result=order_dimension(order, method=method, threads=1), threads=1)
    assert explanation.lower == 4
    assert_minimal(order, explanation)


@pytest.mark.parametrize("pairs", [orders.layers(6, 1, 2), orders.crown(6, 2)])
def test_symmetric_orders(pairs):
    order = shuffled(pairs)
    assert_minimal(order, explain_dimension(order, threads=1))


def test_without_time_the_items_still_force_the_bound():
    order = shuffled(orders.layers(7, 1, 2))
    explanation = explain_dimension(order, result=order_dimension(order, method="cpsat", threads=1), time_limit=0)
    assert (explanation.lower, explanation.minimal, explanation.stopped) == (4, False, "time_limit")
    assert order_dimension(explanation.suborder).lower == 4


def test_a_bound_due_to_a_side_constraint_is_not_blamed_on_the_items():
    order = Preorder.from_pairs([], items="abc")
    formulation = dimension_model(order, objectives=3)
    formulation.model.add(formulation.utility("a", 0) == formulation.utility("b", 0))
    formulation.solve(threads=1)
    result = formulation.decode()
    explanation = explain_dimension(order, result=result, threads=1)
    assert (result.lower, explanation.lower) == (3, 2)
    assert_minimal(order, explanation)


def test_another_orders_result_is_refused():
    with pytest.raises(InputError, match="this order"):
        explain_dimension(shuffled(orders.crown(3, 0)), result=order_dimension(shuffled(orders.crown(4, 0))))
