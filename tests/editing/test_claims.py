"""`decode` claims only what was proved for the model as it stands, and warm starts and symmetry lose nothing."""

import numpy as np
import pyomo.environ as pyo
import pytest
from ortools.sat.python import cp_model

from prefopt import (
    InputError,
    PrefoptError,
    PrefoptWarning,
    Preorder,
    approximate_utility,
    approximation_model,
    compare_lotteries,
    dimension_model,
    dominance_model,
    fit_reward,
    markov_dimension,
    markov_model,
    order_dimension,
    repair_model,
    repair_order,
    reward_model,
)
from prefopt.elicitation import basis_model, optimal_basis
from tests import orders
from tests.editing.cases import approximation, dimension, markov
from tests.editing.tools import aim, require
from tests.trajectories import SQUARE, rising

BOTH = pytest.mark.parametrize("method", ["cpsat", "milp"])
APART = Preorder.from_pairs([], items="abcd")
THREE = Preorder.from_pairs(orders.standard_example(3))
DIAMOND = Preorder.from_pairs([(3, 1), (3, 2), (1, 0), (2, 0)], items=range(4))
CYCLE = [("a", "b"), ("b", "c"), ("b", "c"), ("c", "a")]


@BOTH
def test_a_bound_is_dropped_with_the_row_that_it_rested_on(method):
    formulation = dimension_model(APART, method=method)
    row = require(formulation, formulation.utility("a", 0) == formulation.utility("b", 0))
    formulation.solve(threads=1)
    assert formulation.decode().lower == 3
    if method == "milp":
        row.deactivate()
    else:
        row.proto.clear_linear()
    assert (formulation.decode().lower, formulation.decode().upper) == (2, 3)


@BOTH
def test_values_that_break_a_later_row_are_refused(method):
    formulation = dimension_model(APART, method=method)
    formulation.solve(threads=1)
    held = formulation.decode().utility.loc["a", "u1"]
    a = formulation.utility("a", 0)
    require(formulation, a >= 3 if held < 2 else a <= 0)
    with pytest.raises(InputError, match="do not satisfy"):
        formulation.decode()
    assert formulation.solve(threads=1).solved and formulation.decode().utility.loc["a", "u1"] != held


def test_an_objective_edited_in_place_is_not_ours():
    formulation = dimension_model(APART, method="milp")
    formulation.model.objectives_used.sense = pyo.maximize
    assert formulation.solve().objective == 4
    assert (formulation.decode().lower, formulation.decode().upper) == (2, 4)


def test_other_values_are_not_called_optimal():
    formulation = reward_model(rising(2, 1, 3, 0), SQUARE, min_gap=0.1)
    least = formulation.solve().objective
    for entry in formulation.rewards():
        entry.value = 3
    fit = formulation.decode()
    assert fit.status == "feasible" and fit.lower == pytest.approx(least) and fit.eta > 10


@pytest.mark.parametrize(
    ("build", "family", "reason"),
    [
        (lambda: dimension_model(THREE, method="milp"), "somewhere", "gets .* wrong"),
        (lambda: markov_model(DIAMOND, SQUARE), "somewhere", "get .* wrong"),
        (lambda: repair_model(CYCLE), "forbids", "still contradict"),
        (lambda: dominance_model(rising(0, 1), {1: 1}, {0: 1}), "closed", "not one that is better"),
        (lambda: reward_model(rising(2, 1, 3, 0), SQUARE, min_gap=0.1), "step", "least gap"),
    ],
)
def test_a_relaxed_model_gives_no_false_answer(build, family, reason):
    formulation = build()
    formulation.model.component(family).deactivate()
    assert formulation.solve().solved
    with pytest.raises(InputError, match=reason):
        formulation.decode()


def test_the_users_own_cpsat_solve_is_decoded_without_its_bound():
    formulation = dimension_model(THREE)
    formulation.solver = cp_model.CpSolver()
    formulation.solver.solve(formulation.model)
    assert (formulation.decode().lower, formulation.decode().upper) == (2, 3)


def test_hints_given_after_a_solve_are_the_values_now_held():
    formulation = dominance_model(rising(0, 1, 2), {0: 1}, {1: 0.5, 2: 0.5}, method="cpsat")
    formulation.solve()
    assert formulation.decode().deficit == 1
    for item in range(3):
        formulation.model.add_hint(formulation.holds(item), item == 2)
    assert formulation.decode() == ((2,), 0.5)
    assert formulation.solve().objective == formulation.decode().deficit == 1


def test_duals_are_for_the_model_that_was_solved():
    formulation = dominance_model(rising(0, 1, 2), {0: 1}, {1: 0.25, 2: 0.75})
    cap = require(formulation, formulation.holds(1) <= 0)
    assert (formulation.solve().objective, formulation.dual(cap)) == pytest.approx((0.75, 0.25))
    require(formulation, 2 * formulation.holds(2) <= 1)
    with pytest.raises(PrefoptError, match="call solve"):
        formulation.dual(cap)
    assert formulation.solve().objective == 0
    with pytest.raises(PrefoptError, match="no branching"):
        formulation.dual(cap)


def _started():
    reward, lotteries = [[[0, 1, 5, 6]]], ({0: 1}, {1: 0.5, 2: 0.5})
    whole = markov_model(DIAMOND, SQUARE).solutions(1)[0]
    for method, upset_method in (("cpsat", "cpsat"), ("milp", "lp")):
        for symmetry in (False, True):
            settings = {"method": method, "break_symmetry": symmetry}
            yield dimension_model(THREE, start=order_dimension(THREE), **settings), "upper", 3
            yield approximation_model(THREE, 2, start=approximate_utility(THREE, 2), **settings), "upper", 1
        start = compare_lotteries(DIAMOND, *lotteries)
        yield dominance_model(DIAMOND, *lotteries, method=upset_method, start=start), "deficit", 1
    yield markov_model(DIAMOND, SQUARE, start=whole, break_symmetry=True), "upper", 2
    yield repair_model(CYCLE, start=repair_order(CYCLE)), "upper", 1
    yield basis_model(reward, start=optimal_basis(reward)), "index", optimal_basis(reward).index
    fit = fit_reward(rising(2, 1, 3, 0), SQUARE, min_gap=0.1)
    yield reward_model(rising(2, 1, 3, 0), SQUARE, min_gap=0.1, start=fit), "eta", fit.eta


def test_a_start_is_a_whole_solution_of_the_model():
    for formulation, measure, expected in _started():
        assert getattr(formulation.decode(), measure) == pytest.approx(expected)


def test_a_markov_start_on_another_scale_offers_its_choices():
    formulation = markov_model(DIAMOND, SQUARE, objectives=3, start=markov_dimension(DIAMOND, SQUARE))
    assert [flag.value for flag in formulation.used.values()] == [1, 1, 0]
    assert formulation.solve().objective == 2


def test_a_start_for_another_order_is_refused():
    with pytest.raises(InputError, match="no answer for this order"):
        dimension_model(APART, start=order_dimension(Preorder.from_rankings([list("abcd")])))
    with pytest.raises(InputError, match="has 3 objectives"):
        dimension_model(THREE, objectives=2, start=order_dimension(THREE))


@pytest.mark.parametrize(
    "build",
    [
        lambda rng: dimension(rng, "cpsat", break_symmetry=True),
        lambda rng: dimension(rng, "milp", break_symmetry=True),
        lambda rng: approximation(rng, "cpsat", break_symmetry=True),
        lambda rng: markov(rng, break_symmetry=True),
    ],
)
def test_breaking_symmetry_loses_no_answer(build):
    for seed in range(3):
        case = build(np.random.default_rng(seed))
        best = set(map(case.key, np.flatnonzero(case.own == case.own.min())))
        assert set(map(case.key_of, case.formulation.solutions(20, threads=1))) == best


@BOTH
def test_breaking_symmetry_rules_out_the_mirror_image(method):
    def possible(first, second):
        formulation = dimension_model(Preorder.from_pairs([], items="ab"), method=method, break_symmetry=True)
        require(formulation, formulation.reversal(first, second, 0) == 1)
        return formulation.solve().solved

    assert possible("a", "b") != possible("b", "a")


@BOTH
def test_a_reversal_by_label_orders_its_pair(method):
    formulation = dimension_model(THREE, method=method)
    assert sorted(formulation.critical_pairs) == [(f"low{k}", f"top{k}") for k in range(3)]
    for k in range(3):
        require(formulation, formulation.reversal(f"low{k}", f"top{k}", 2 - k) == 1)
    aim(formulation, formulation.utility("low0", 2))
    formulation.solve(threads=1)
    utility = formulation.decode().utility
    assert all(utility.loc[f"low{k}"].iloc[2 - k] > utility.loc[f"top{k}"].iloc[2 - k] for k in range(3))
    with pytest.raises(InputError, match="not among critical_pairs"):
        formulation.reversal("top0", "top1", 0)


def test_solutions_warn_when_cut_short():
    with pytest.warns(PrefoptWarning, match="may be more"):
        assert dimension_model(THREE, method="milp").solutions(time_limit=0) == []


def test_a_search_held_to_its_hints_proves_nothing():
    order, held = Preorder.from_pairs([], items="abcd"), {"fix_variables_to_their_hinted_value": True}
    formulation = dimension_model(order, start=order_dimension(order, method="width"))
    outcome = formulation.solve(options=held)
    assert (outcome.status, outcome.objective, outcome.bound) == ("feasible", 4, None)
    assert (formulation.decode().lower, formulation.decode().upper) == (2, 4)
    formulation.model.add(sum(formulation.used.values()) <= 3)
    assert formulation.solve(options=held).status == "unknown"
