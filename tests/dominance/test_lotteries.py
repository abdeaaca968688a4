import random
from fractions import Fraction as F

import networkx as nx
import numpy as np
import pandas as pd
import pyomo.environ as pyo
import pytest
from hypothesis import given
from hypothesis import strategies as st

from prefopt import (
    InputError,
    LimitError,
    Preorder,
    SolverError,
    compare_lotteries,
    dominance_matrix,
    dominance_model,
    order_dimension,
    passes_realizer_test,
)
from prefopt.dominance import methods
from prefopt.dominance.check import is_upset, transport_bound
from prefopt.dominance.models.cpsat import CpSatUpset
from prefopt.dominance.models.lp import LpUpset
from prefopt.dominance.result import upward_moves
from prefopt.order.preorder import quotient_of
from prefopt.order.utilities import is_strictly_monotone
from tests.mdps import random_distribution, upsets
from tests.orders import at_least, build, comparisons

METHODS = list(methods.METHODS)
HALF = F(1, 2)
CLAW = build(4, [(1, 0), (2, 0), (3, 0)])


def checked(order, first, second, **options):
    """The result, once its certificate has passed the checks that need no solver."""
    result = compare_lotteries(order, first, second, **options)
    p, q = (dict(zip(order.items, lottery, strict=True)) for lottery in (first, second))
    slack = 1e-9 if isinstance(result.deficit, float) else 0
    assert is_upset(order, result.upset)
    assert abs(sum(q[item] - p[item] for item in result.upset) - result.deficit) <= slack
    assert abs(transport_bound(order, p, q, upward_moves(result)) - result.deficit) <= slack
    assert (result.transport is None) == (result.utility is not None) == (not result.weak)
    if result.weak:
        for end, lottery in enumerate((q, p)):
            for item, mass in lottery.items():
                assert abs(sum(moved for pair, moved in result.transport.items() if pair[end] == item) - mass) <= slack
    else:
        assert is_strictly_monotone(order, result.utility)
        assert sum((q[item] - p[item]) * result.utility[item] for item in p) > 0
    return result


@pytest.mark.parametrize("method", METHODS)
@given(case=comparisons(most=7), seed=st.integers(0, 10**6), lifted=st.booleans())
def test_every_method_matches_every_upset(method, case, seed, lifted):
    rng, relation = np.random.default_rng(seed), at_least(range(case[0]), *case[1:])
    first, second = random_distribution(rng, case[0]), random_distribution(rng, case[0])
    if lifted:
        first = [F(0)] * case[0]
        for item, mass in enumerate(second):
            first[rng.choice(np.flatnonzero(relation[:, item]))] += mass
    excess = upsets(relation) @ (np.array(second) - np.array(first))
    result = checked(build(*case), first, second, method=method)
    assert (result.deficit, result.method) == (max(excess), method)
    assert (result.weak, result.strict) == (max(excess) == 0, max(excess) == 0 > min(excess))


@pytest.mark.parametrize("method", ["lp", "cpsat"])
@given(case=comparisons(most=7), seed=st.integers(0, 10**6))
def test_each_model_finds_the_heaviest_upset_by_itself(method, case, seed):
    """In `compare_lotteries` a flow stands behind every method, and would cover for a wrong one."""
    rng, order = np.random.default_rng(seed), build(*case)
    first, second = random_distribution(rng, case[0]), random_distribution(rng, case[0])
    formulation = dominance_model(order, first, second, method=method)
    assert formulation.solve(threads=1).status == "optimal"
    found, lead = formulation.decode(), np.array(second) - np.array(first)
    assert is_upset(order, found.items)
    assert found.deficit == sum(lead[list(found.items)]) == max(upsets(at_least(range(case[0]), *case[1:])) @ lead)


@pytest.mark.parametrize(("method", "model"), [("lp", LpUpset), ("cpsat", CpSatUpset)])
def test_the_upset_is_the_named_methods_own(monkeypatch, method, model):
    """Two up-sets are heaviest here, and the flow finds the smaller."""
    lotteries = {0: 1}, {1: 1}
    assert compare_lotteries(CLAW, *lotteries).upset == (1,)
    larger = np.isin(quotient_of(CLAW).representative, [1, 2])
    monkeypatch.setattr(model, "_classes", lambda self: larger)
    assert compare_lotteries(CLAW, *lotteries, method=method).upset == (1, 2)
    monkeypatch.setattr(model, "_classes", lambda self: np.zeros(4, dtype=bool))
    with pytest.raises(SolverError, match=method):
        compare_lotteries(CLAW, *lotteries, method=method)


@given(comparisons(most=25), st.integers(0, 10**6), st.sampled_from([70, 130, 400]))
def test_huge_denominators_match_networkx(case, seed, bits):
    size, draw = case[0], random.Random(seed)
    first, second = (np.diff([0, *sorted(draw.randrange(3**bits) for _ in range(size - 1)), 3**bits]) for _ in range(2))
    graph = nx.DiGraph(np.argwhere(at_least(range(size), *case[1:]).T).tolist())
    graph.add_edges_from(("source", item, {"capacity": mass}) for item, mass in enumerate(second))
    graph.add_edges_from((item, "sink", {"capacity": mass}) for item, mass in enumerate(first))
    result = checked(build(*case), *([F(mass, 3**bits) for mass in lottery] for lottery in (first, second)))
    assert result.deficit == 1 - F(nx.maximum_flow_value(graph, "source", "sink"), 3**bits)


@pytest.mark.parametrize("method", METHODS)
def test_a_tiny_lead_counts(method):
    tiny = F(1, 10**40)
    even, ahead = [HALF, HALF, 0, 0], [HALF - tiny, HALF, tiny, 0]
    assert checked(CLAW, ahead, even, method=method).strict
    assert checked(CLAW, even, ahead, method=method).deficit == tiny


@pytest.mark.parametrize(
    ("first", "second", "deficits"),
    [([0.5, 0.5, 0], [0.8, 0, 0.2], (0.3, 0.2)), ([0.4, 0.3, 0.1, 0.2], [0.3, 0.2, 0.4, 0.1], (0.1, 0.2))],
    ids=["Example 1", "Example 2"],
)
def test_the_papers_incomparable_policies(first, second, deficits):
    chain = Preorder.from_rankings([range(len(first))])
    assert (checked(chain, first, second).deficit, checked(chain, second, first).deficit) == pytest.approx(deficits)


def test_one_realizer_is_not_enough():
    first, second = [0, HALF, 0, HALF], [HALF, 0, HALF, 0]
    assert passes_realizer_test(CLAW, first, second, [(3, 2, 1, 0), (1, 2, 3, 0)])
    result = checked(CLAW, first, second)
    assert (result.upset, result.deficit) == ((2,), HALF)
    assert checked(build(4, [(1, 0), (2, 0), (3, 1), (3, 2)]), first, second).strict


@given(comparisons(), st.integers(0, 10**6))
def test_the_realizer_test_is_necessary_and_exact_on_chains(case, seed):
    order, rng = build(*case), np.random.default_rng(seed)
    first, second = random_distribution(rng, case[0], 3), random_distribution(rng, case[0], 3)
    passed = passes_realizer_test(order, first, second, order_dimension(order).realizer)
    weak = compare_lotteries(order, first, second).weak
    assert passed == weak or (passed and not order.is_total)


def test_float_rounding_decides_nothing():
    chain = build(3, [(1, 0), (2, 1)])
    assert checked(chain, [0.1, 0.2, 0.7], [0.3, 0, 0.7]).strict
    close = checked(chain, [0.3 + 1e-11, 0, 0.7 - 1e-11], [0.3, 0, 0.7])
    assert (close.weak, close.strict, close.deficit) == (True, False, 0)
    assert not compare_lotteries(chain, [0.3 + 1e-11, 0, 0.7 - 1e-11], [0.3, 0, 0.7], tolerance=1e-13).weak


def test_mass_moved_within_a_tie_changes_nothing():
    lotteries = pd.DataFrame({"p": [HALF, 0, HALF], "q": [0, HALF, HALF], "low": [1, 0, 0]})
    matrix = dominance_matrix(build(3, [(2, 1)], [(0, 1)]), lotteries)
    assert all(matrix.pairs[pair].weak and not matrix.pairs[pair].strict for pair in [("p", "q"), ("q", "p")])
    assert matrix.undominated == ("p", "q") and matrix.deficits.loc["low", "p"] == 0.5


def test_when_time_runs_out():
    result = compare_lotteries(CLAW, [1, 0, 0, 0], [0, 1, 0, 0], method="lp", time_limit=0)
    assert (result.deficit, result.method, result.stopped) == (1, "flow", "time_limit")
    matrix = dominance_matrix(CLAW, {"p": {0: 1}, "q": {1: 1}}, time_limit=0)
    assert (matrix.undominated, matrix.stopped) == (None, "time_limit")


@pytest.mark.parametrize("method", ["lp", "cpsat"])
def test_a_side_constraint_on_the_upset(method):
    formulation = dominance_model(CLAW, {0: 1}, {1: "1/4", 2: "3/4"}, method=method)
    if method == "lp":
        formulation.model.without = pyo.Constraint(expr=formulation.holds(2) == 0)
    else:
        formulation.model.add(formulation.holds(2) == 0)
    assert formulation.solve().solved and formulation.decode().deficit == F(1, 4)


def test_the_checks_reject_false_certificates():
    assert not is_upset(CLAW, [0, 1])
    assert transport_bound(CLAW, {2: 1}, {1: 1}, {(1, 2): 1}) is None
    assert transport_bound(CLAW, {2: 1}, {0: 1}, {(0, 1): 1}) == 1
    assert not is_strictly_monotone(CLAW, {0: 0, 1: 1, 2: 1, 3: 0})


def test_enumeration_has_a_limit():
    with pytest.raises(LimitError, match="flow"):
        compare_lotteries(build(30, []), {0: 1}, {1: 1}, method="enumerate")


@pytest.mark.parametrize("lottery", [[1, 0], {9: 1}, {0: "1/3"}, {0: 0.5}, [2, -1, 0, 0], [np.nan, 1, 0, 0], {0: "x"}])
def test_bad_lotteries_are_refused(lottery):
    with pytest.raises(InputError):
        compare_lotteries(CLAW, lottery, {0: 1})
