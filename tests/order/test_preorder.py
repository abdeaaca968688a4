import itertools
from decimal import Decimal
from fractions import Fraction

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from prefopt import InputError, LimitError, Preorder
from prefopt.order import poset
from tests.orders import at_least, build, comparisons, pareto, relation_of


def assert_structure(order, relation):
    """Every structure that the order offers, against the closure."""
    position = {item: k for k, item in enumerate(order.items)}
    strict = relation & ~relation.T
    leaders = [position[tied[0]] for tied in order.classes]
    graph = nx.DiGraph((i, j) for i in leaders for j in leaders if strict[i, j])
    graph.add_nodes_from(leaders)
    assert (relation_of(order) == relation).all()
    assert {frozenset(map(position.get, tied)) for tied in order.classes} == {
        frozenset(np.flatnonzero(row)) for row in relation & relation.T
    }
    assert {(position[a], position[b]) for a, b in order.covers} == set(nx.transitive_reduction(graph).edges)
    assert [position[item] for item in order.maximal] == np.flatnonzero(~strict.any(axis=0)).tolist()
    assert order.height == nx.dag_longest_path_length(graph) + 1
    assert order.is_total == (relation | relation.T).all()
    assert order.width == len(order.chain_cover) == len(order.antichain)
    assert not any(relation[position[a], position[b]] for a, b in itertools.permutations(order.antichain, 2))
    assert sorted(position[item] for chain in order.chain_cover for item in chain) == sorted(leaders)
    assert all(strict[position[a], position[b]] for chain in order.chain_cover for a, b in itertools.pairwise(chain))


@given(comparisons(most=14))
def test_pairs_give_their_closure(case):
    order, relation = build(*case), at_least(range(case[0]), *case[1:])
    assert_structure(order, relation)
    assert order.unasked == (~relation & ~relation.T).sum() // 2


@given(st.integers(1, 25), st.integers(1, 4), st.integers(0, 999))
def test_scores_give_the_pareto_order(size, criteria, seed):
    scores = np.random.default_rng(seed).integers(0, 4, (size, criteria))
    assert_structure(Preorder.from_scores(scores), pareto(scores))
    assert (relation_of(Preorder.from_scores(scores, minimize=range(criteria))) == pareto(-scores)).all()


@given(comparisons(), st.randoms())
def test_a_suborder_keeps_what_the_others_implied(case, random):
    kept = random.sample(range(case[0]), random.randint(1, case[0]))
    assert_structure(build(*case).suborder(kept), at_least(range(case[0]), *case[1:])[np.ix_(kept, kept)])


@given(comparisons())
def test_networkx_round_trip(case):
    order = build(*case)
    assert (relation_of(Preorder.from_networkx(order.to_networkx())) == relation_of(order)).all()


@given(comparisons(most=5))
def test_linear_extensions_are_all_the_permutations_that_fit(case):
    order = build(case[0], case[1])
    fitting = {p for p in itertools.permutations(range(case[0])) if all(p.index(a) < p.index(b) for a, b in case[1])}
    assert sorted(order.linear_extensions()) == sorted(fitting)


def test_several_passes_give_what_one_does(monkeypatch):
    monkeypatch.setattr(poset.Poset, "_pass_width", 3)
    pairs = [(i, j) for i, j in np.random.default_rng(0).integers(0, 40, (200, 2)).tolist() if i < j]
    order, relation = build(40, pairs), at_least(range(40), pairs)
    assert_structure(order, relation)
    assert order.unasked == (~relation & ~relation.T).sum() // 2


def test_tied_incomparable_and_never_asked_differ():
    order = Preorder.from_pairs([("a", "b")], ties=[("c", "d")], incomparable=[("a", "c")])
    assert [order.compare("a", other) for other in "abcd"] == ["tied", "better", "incomparable", "incomparable"]
    assert (order.compare("b", "a"), order.compare("b", "c"), order.unasked) == ("worse", "unasked", 2)
    assert order.suborder("ad").compare("a", "d") == "incomparable"


def test_scores_compare_exactly():
    tiny = Fraction(1, 10**40)
    order = Preorder.from_scores([[Fraction(1, 10)], [Decimal("0.1")], [0.1], [Fraction(1, 10) + tiny], [10**400]])
    assert order.classes == ((4,), (2,), (3,), (0, 1))
    frame = pd.DataFrame({"big": [2**62, 2**62 + 1], "small": [0.5, 0.5]}, index=["x", "y"])
    assert Preorder.from_scores(frame).compare("y", "x") == "better"


def test_rankings_agree_unanimously_with_the_unranked_last():
    order = Preorder.from_rankings([["a", {"b", "c"}], ["a", "b"]], items="abcde")
    assert order.classes == (("a",), ("b",), ("c",), ("d", "e"))
    assert Preorder.from_rankings([["a", "b"], ["b", "a"]]).compare("a", "b") == "incomparable"


@given(st.integers(1, 6), st.integers(1, 5), st.integers(0, 999))
def test_concepts_are_the_closed_attribute_sets(objects, attributes, seed):
    table = np.random.default_rng(seed).random((objects, attributes)) < 0.5
    subsets = itertools.product([False, True], repeat=objects)
    intents = {frozenset(np.flatnonzero(table[list(chosen)].all(axis=0)).tolist()) for chosen in subsets}
    by_name = {"{" + ", ".join(map(str, sorted(intent))) + "}": intent for intent in intents}
    order = Preorder.from_context(table)
    assert set(order.items) == set(by_name)
    assert_structure(order, np.array([[by_name[a] <= by_name[b] for b in order.items] for a in order.items]))


def test_merging_ties_a_cycle():
    order = Preorder.from_pairs([("a", "b"), ("b", "c"), ("c", "a"), ("c", "d")], cycles="merge")
    assert order.classes == (("a", "b", "c"), ("d",))


def test_large_orders_need_no_closure():
    size = 60_000
    comb = Preorder.from_pairs([(i, i + 1) for i in range(size)] + [(i, -i) for i in range(1, size)])
    assert (comb.height, comb.width, len(comb.covers)) == (size + 1, size, 2 * size - 1)
    assert comb.compare(5, -59_000) == "better"
    wide = Preorder.from_scores(np.random.default_rng(0).random((size, 3)))
    with pytest.raises(LimitError, match="suborder"):
        _ = wide.covers
    assert len(wide.suborder(range(50)).covers) > 0


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: Preorder.from_pairs([("a", "b"), ("b", "c")], ties=[("a", "c")]), "cycle: 'a' > 'b' > 'c' = 'a'"),
        (lambda: Preorder.from_pairs([("a", "a")]), "cycle: 'a' > 'a'"),
        (lambda: Preorder.from_pairs([(1, 2), (2, 3)], incomparable=[(3, 1)]), "incomparable, but 1 > 2 > 3"),
        (lambda: Preorder.from_pairs([], ties=[(1, 2)], incomparable=[(1, 2)]), "incomparable, but 1 = 2"),
        (lambda: Preorder.from_pairs(["ab"]), "Entry 1 of pairs"),
        (lambda: Preorder.from_pairs([(1, 2)], items=[1]), "2 is named in pairs"),
        (lambda: Preorder.from_pairs([], items=[1, 1]), "more than once"),
        (lambda: Preorder.from_pairs([]), "empty"),
        (lambda: Preorder.from_scores([[1.0], [float("nan")]]), "Item 1 has no score"),
        (lambda: Preorder.from_scores([["fast"]]), "not a number"),
        (lambda: Preorder.from_scores([1, 2]), "2-d"),
        (lambda: Preorder.from_scores([[1]], minimize=["cost"]), "'cost'"),
        (lambda: Preorder.from_rankings([["a", "a"]]), "twice"),
        (lambda: Preorder.from_context([[2]]), "True and False"),
        (lambda: Preorder.from_networkx(nx.Graph([(1, 2)])), "undirected"),
        (lambda: Preorder.from_pairs([(1, 2)]).compare(1, 3), "3 is not an item"),
    ],
)
def test_bad_input_names_its_cause(call, words):
    with pytest.raises(InputError, match=words):
        call()
