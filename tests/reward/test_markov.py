import collections
import itertools

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import linprog

from prefopt import Preorder, markov_dimension, order_dimension
from prefopt.mdp.form import Form
from prefopt.mdp.trajectories import Trajectories
from prefopt.reward.check import is_conflict
from prefopt.reward.markov import analysis
from prefopt.reward.table_design import TableDesign
from tests.orders import at_least, build, comparisons, pareto
from tests.trajectories import SIX, SQUARE, all_trajectories, random_trajectories, returns, rising, visits


def checked(order, steps, relation, **options):
    """The result, once its reward or its witness has been held against the definition."""
    result = markov_dimension(order, steps, **options)
    if result.representable:
        assert (pareto(returns(result.reward, steps)) == relation).all() and result.reward.shape[-1] == result.upper
    else:
        matrix = visits(steps, options.get("stationary", False))
        assert not sum(weight * (matrix[a] - matrix[b]) for a, _, b, weight in result.witness).any()
        kinds = {(True, False): ">", (True, True): "=", (False, False): "?"}
        assert all(
            kinds[relation[a, b], relation[b, a]] == sign and weight > 0 for a, sign, b, weight in result.witness
        )
        assert result.consistent == any(sign == "?" for _, sign, _, _ in result.witness)
    return result


def widest_margin(matrix, relation, demands=()):
    strict = [*np.argwhere(relation & ~relation.T).tolist(), *demands]
    rows = [[*(matrix[b] - matrix[a]), 1] for a, b in strict] + [
        [*(one - other), 0] for one in matrix for other in matrix
    ]
    ties = [[*(matrix[a] - matrix[b]), 0] for a, b in np.argwhere(relation & relation.T)]
    sides = [0] * len(strict) + [1] * len(matrix) ** 2
    cost, ranges = [0] * matrix.shape[1] + [-1], [(None, None)] * matrix.shape[1] + [(None, 1)]
    return -linprog(cost, rows, sides, ties, [0] * len(ties), ranges).fun


def test_census_of_the_square():
    pairs, census = list(itertools.permutations(range(4), 2)), collections.Counter()
    for choice in itertools.product(range(3), repeat=6):
        better = [
            pair[:: (0, 1, -1)[way]] for pair, way in zip([p for p in pairs if p[0] < p[1]], choice, strict=True) if way
        ]
        relation = at_least(range(4), better)
        if relation.sum() == 4 + len(better):
            result = checked(build(4, better), SQUARE, relation)
            census[result.upper or ("consistent" if result.consistent else "inconsistent")] += 1
    assert census == {1: 8, 2: 25, "inconsistent": 62, "consistent": 124}


@pytest.mark.parametrize("shortcut", [True, False])
@settings(max_examples=50)
@given(case=comparisons(most=7), seed=st.integers(0, 10**6), stationary=st.booleans())
def test_verdicts_match_one_lp_per_pair(shortcut, case, seed, stationary):
    steps, relation = random_trajectories(np.random.default_rng(seed), case[0]), at_least(range(case[0]), *case[1:])
    with pytest.MonkeyPatch.context() as patch:
        if not shortcut:
            patch.setattr(analysis, "short_witness", lambda *_: None)
        result = checked(build(*case), steps, relation, stationary=stationary)
    matrix = visits(steps, stationary)
    margin = widest_margin(matrix, relation)
    assert result.consistent == (margin > 1e-9) and result.margin == pytest.approx(margin, abs=1e-6)
    apart = np.argwhere(~relation & ~relation.T).tolist()
    assert result.representable == (
        result.consistent and all(widest_margin(matrix, relation, [p]) > 1e-9 for p in apart)
    )


@pytest.mark.parametrize("method", ["auto", "milp"])
def test_markov_dimension_can_exceed_order_dimension(method):
    pairs = [(4, 0), (4, 2), (5, 2), (5, 3)]
    result = checked(build(6, pairs), SIX, at_least(range(6), pairs), method=method)
    assert (order_dimension(build(6, pairs)).upper, result.lower, result.upper, result.status) == (2, 3, 3, "optimal")


@pytest.mark.parametrize("seed", range(6))
def test_planted_rewards_need_no_more_and_both_masters_agree(seed):
    steps = all_trajectories(3, 3)
    truth = returns(np.random.default_rng(seed).integers(0, 20, (3, 1, 3, 4)), steps)
    order = Preorder.from_scores(truth)
    auto, milp = (checked(order, steps, pareto(truth), method=method) for method in ("auto", "milp"))
    assert order_dimension(order).upper <= auto.lower == auto.upper == milp.lower == milp.upper <= 4


def test_a_no_is_put_in_words():
    forced = markov_dimension(build(4, [(1, 0)]), SQUARE)
    assert (forced.consistent, forced.representable, forced.status) == (True, False, "infeasible")
    assert "1 is better than 0" in forced.explanation and "makes 3 at least as good as 2" in forced.explanation
    same = markov_dimension(rising(0, 1), [[(0, 0)], [(0, 0)]])
    assert len(same.witness) == 1 and "same states and actions" in same.explanation


def test_a_very_fine_margin_is_still_found():
    steps = all_trajectories(2, 14)
    result = markov_dimension(Preorder.from_scores(np.arange(len(steps))[:, None]), steps)
    assert result.representable and result.margin == pytest.approx(1 / (len(steps) - 1))


def test_no_time_decides_nothing():
    result = markov_dimension(build(4, [(2, 1)]), SQUARE, time_limit=0)
    assert (result.representable, result.status, result.stopped) == (None, "unknown", "time_limit")


@pytest.mark.parametrize(
    "witness", [[(1, ">", 0, 1)], [(1, ">", 0, 1), (2, ">", 3, 1)], [(2, "?", 3, 1), (3, "?", 2, 1)], []]
)
def test_the_check_rejects_a_false_conflict(witness):
    assert not is_conflict(build(4, [(1, 0)]), TableDesign(Trajectories.from_array(SQUARE, 4), Form()), witness)
