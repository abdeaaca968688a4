"""The 2026 paper's definitions and λ-SQE, against brute force and its published tables."""

import itertools

import networkx as nx
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import minimize_scalar
from scipy.special import expit

from prefopt import InputError
from prefopt.elicitation import (
    SimulatedRespondent,
    elicit_reward,
    optimal_basis,
    planning_values,
    query_index,
    query_matrix,
    recover_reward,
    reward_distance,
    search_basis,
    suboptimality_gaps,
)
from prefopt.elicitation.bases.sere import commit_answers

stages = st.lists(st.integers(0, 12).map(lambda quarters: quarters / 4), min_size=2, max_size=5)


def search(reward, seed=0, **options):
    horizon, states, actions = np.shape(reward)
    oracle = SimulatedRespondent(reward, seed=seed).sample
    return search_basis(oracle, states=states, actions=actions, horizon=horizon, **options)


@given(stages)
@settings(max_examples=25)
def test_best_basis_and_gaps_match_all_spanning_trees(stage):
    pairs = list(itertools.combinations(range(len(stage)), 2))
    index = {
        tree: min(expit(stage[i] - stage[j]) * expit(stage[j] - stage[i]) for i, j in tree)
        for tree in itertools.combinations(pairs, len(stage) - 1)
        if nx.is_forest(nx.Graph(tree))
    }
    best, gaps = max(index.values()), suboptimality_gaps([[stage]])[0]
    for method in ("tree", "milp"):
        basis = optimal_basis([[stage]], method=method)
        assert tuple((first[0][1], second[0][1]) for first, second in basis.queries[0]) in index
        assert basis.index[0] == pytest.approx(best) == query_index([[stage]], basis.queries[0])
    for pair in pairs:
        assert gaps[pair] == pytest.approx(best - max(value for tree, value in index.items() if pair in tree))


def test_a_basis_has_full_rank(paper_reward):
    queries = itertools.chain(*optimal_basis(paper_reward(0, 3, 1)).queries)
    matrix = query_matrix(queries, states=3, actions=3, horizon=5)
    assert len(matrix) == np.linalg.matrix_rank(matrix) == 5 * 8


def test_probabilities_give_the_reward_in_the_fewest_queries(paper_reward):
    reward, asked = paper_reward(1, 3, 5), []

    def probability(first, second):
        asked.append(1)
        return SimulatedRespondent(reward).probability(first, second)

    assert reward_distance(recover_reward(probability, states=3, actions=3, horizon=5), reward) < 1e-12
    assert len(asked) == 5 * 8


@pytest.mark.parametrize("answer", [0, 1.0, float("nan"), "half"])
def test_a_probability_with_no_logit_is_refused(answer):
    with pytest.raises(InputError, match="strictly between"):
        recover_reward(lambda first, second: answer, states=1, actions=2, horizon=1)


def test_the_search_waits_for_a_positive_lower_bound():
    reward = [[[0, 0.5, 1, 2.5]]]
    found = search(reward, slack=1, delta=0.1, batch=5)
    true_index = query_index(reward, found.basis.queries[0])
    assert found.certified == (True,) and found.rounds[0] > 50
    assert 0 < found.basis.index[0] <= true_index and optimal_basis(reward).index[0] <= 2 * true_index


def test_without_slack_it_ends_only_when_one_basis_is_best():
    stuck = search([[[0, 0.5, 1, 2.5]]], slack=0, delta=0.1, batch=300_000, cap=10**7)
    assert (stuck.certified, stuck.stopped, stuck.rounds[0]) == ((False,), "budget", 10**7)
    assert search([[[0, 1, 2]]], slack=0, delta=0.1, batch=500, cap=10**7).certified == (True,)
    with pytest.raises(InputError, match="give a cap"):
        search([[[0, 1]]], slack=0, delta=0.1)


@pytest.mark.parametrize(
    ("side", "r_max", "slack", "batch", "optimal", "found", "t_stop"),
    [
        (3, 1, 0.1, 1250, [0.243, 0.243, 0.247, 0.246, 0.246], [0.243, 0.242, 0.247, 0.246, 0.246], 4300),
        (3, 3, 0.3, 400, [0.196, 0.198, 0.225, 0.214, 0.215], [0.196, 0.198, 0.224, 0.214, 0.214], 4928),
        (5, 3, 1.0, 150, [0.237, 0.233, 0.236, 0.241, 0.240], [0.233, 0.227, 0.234, 0.237, 0.239], 444),
    ],
    ids=["table-3", "table-4", "table-7"],
)
def test_published_tables(paper_reward, side, r_max, slack, batch, optimal, found, t_stop):
    rewards = [paper_reward(seed, side, r_max) for seed in range(5)]
    runs = [
        search(reward, seed, slack=slack, delta=0.001, batch=batch, cap=10**6) for seed, reward in enumerate(rewards)
    ]
    indices = [
        [query_index(reward, own) for own in run.basis.queries] for reward, run in zip(rewards, runs, strict=True)
    ]
    assert np.mean([optimal_basis(reward).index for reward in rewards], axis=0) == pytest.approx(optimal, abs=0.00051)
    assert np.mean(indices, axis=0) == pytest.approx(found, abs=0.01)
    assert np.mean([run.rounds + batch for run in runs]) == pytest.approx(t_stop, rel=0.15)


@pytest.mark.parametrize(
    ("side", "r_max", "epsilon", "total"),
    [(3, 3, 0.1, 2.5e9), (5, 1, 0.1, 1.3e11), (7, 5, 0.1, 2.5e12), (3, 3, 0.5, 8.1e7)],
)
def test_the_cost_of_sere_at_the_best_index(paper_reward, side, r_max, epsilon, total):
    indices = np.concatenate([optimal_basis(paper_reward(seed, side, r_max)).index for seed in range(5)])
    costs = [(side**2 - 1) * commit_answers(side**2, epsilon, index, 0.1) for index in indices]
    assert sum(costs) / 5 == pytest.approx(total, rel=0.15)


def test_planning_with_sere_loses_almost_nothing(paper_reward):
    reward, moves = paper_reward(0, 3, 1), np.random.default_rng(0).dirichlet(np.ones(3), (5, 3, 3))
    oracle = SimulatedRespondent(reward).sample
    result = elicit_reward(oracle, states=3, actions=3, horizon=5, epsilon=7.5, delta=0.1, method="sere")
    best, achieved = planning_values(reward, result.reward, transitions=moves, initial=[1, 0, 0])
    assert 0 <= best - achieved < 0.01


@given(st.integers(0, 10**6))
@settings(max_examples=15)
def test_measures_match_their_definitions(seed):
    rng = np.random.default_rng(seed)
    (reward, estimate), moves = rng.normal(size=(2, 2, 2, 2)), rng.dirichlet([1, 1], (2, 2))
    nearest = [minimize_scalar(lambda shift, gap=gap: abs(gap - shift).max()).fun for gap in reward - estimate]
    assert reward_distance(reward, estimate) == pytest.approx(max(nearest), abs=1e-6)

    def value(table, policy):
        last = table[1, [0, 1], policy[2:]]
        return np.mean([table[0, s, policy[s]] + moves[s, policy[s]] @ last for s in (0, 1)])

    policies = list(itertools.product((0, 1), repeat=4))
    chosen = max(policies, key=lambda policy: value(estimate, policy))
    expected = max(value(reward, policy) for policy in policies), value(reward, chosen)
    assert planning_values(reward, estimate, transitions=moves, initial=[0.5, 0.5]) == pytest.approx(expected)


def test_malformed_arrays_are_refused():
    with pytest.raises(InputError, match="shape"):
        reward_distance([[[0, 1]]], [[0, 1]])
    with pytest.raises(InputError, match="sum to 1"):
        planning_values([[[0, 1]]], [[[0, 1]]], transitions=[[[1], [0.5]]], initial=[1])
    with pytest.raises(InputError, match="Comparison 0 leaves"):
        query_index([[[0, 1]]], [([(0, 0)], [(0, 2)])])
