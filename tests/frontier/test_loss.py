import itertools

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import linprog

from prefopt import InputError, Instance, Preorder, fit_reward, frontier_loss, pareto_frontier
from tests.mdps import deterministic_policies, one_state, over_all, random_mdp

SEEDS = st.integers(0, 10**6)


def loss_of(mdp, true, rough, **options):
    return frontier_loss(over_all(mdp, []), dict(enumerate(true)), dict(enumerate(rough)), **options)


@pytest.mark.parametrize(
    ("true", "rough", "loss", "regret"),
    [
        ([1, 0], [0, 0], 0, 1),
        ([1, 0], [0.5, 0.51], 1, 1),
        ([(1, 0), (0, 1), (0, 0)], [(1, 0), (0, 1), (0.6, 0.6)], 1 / 2, 0.6),
        ([(1, 0), (0, 1), (0.4, 0.4)], [(1, 0), (0, 1), (0.6, 0.6)], 1 / 5, 0.2),
    ],
)
def test_worked_examples(true, rough, loss, regret):
    result = loss_of(one_state(len(true), 1), true, rough)
    assert (result.lower, result.upper, result.regret) == pytest.approx((loss, loss, regret))


@given(SEEDS, st.integers(1, 3), st.sampled_from([2, 5, 1000]))
def test_the_loss_stays_under_its_bounds(seed, objectives, levels):
    mdp = random_mdp(seed, horizon=3)
    true, rough = np.random.default_rng(seed).integers(0, levels, (2, mdp.count_trajectories(), objectives)) / levels
    result = loss_of(mdp, true, rough)
    chain = [0, result.lower, result.upper, result.range_bound, result.span_bound, result.eta_bound, result.paper_bound]
    assert all(small <= large + 1e-9 for small, large in itertools.pairwise(chain))
    assert objectives == 3 or (result.status == "optimal" and result.regret <= result.regret_bound + 1e-9)


def sampled_side(true, rough):
    """On a bandit with points in general position, the optimal policies mix two arms. Try a grid of those."""

    def optimal(values):
        mixes = []
        for one, other in itertools.combinations_with_replacement(np.eye(len(values)), 2):
            middle = (one + other) / 2 @ values
            if (
                -linprog(-values.sum(axis=1), -values.T, -middle, np.ones((1, len(values))), [1]).fun
                < middle.sum() + 1e-9
            ):
                mixes.append(np.linspace(one, other, 400))
        return np.concatenate(mixes) @ true

    return (optimal(true)[:, None] - optimal(rough)).clip(0).sum(axis=2).min(axis=1).max()


@settings(max_examples=12)
@given(SEEDS)
def test_two_objectives_match_the_definition_on_a_grid(seed):
    true, rough = np.random.default_rng(seed).random((2, 5, 2))
    expected = max(sampled_side(true, rough), sampled_side(rough, true))
    assert loss_of(one_state(5, 1), true, rough).upper == pytest.approx(expected, abs=6e-3)


@settings(max_examples=15)
@given(SEEDS)
def test_the_frontier_supports_every_policy(seed):
    mdp, rng = random_mdp(seed), np.random.default_rng(seed)
    reward = rng.integers(0, 4, (2, 2, 2, 2)).astype(float)
    frontier, instance = pareto_frontier(mdp, reward), Instance.from_reward(mdp, reward)
    assert np.array([mdp.expected_return(policy, reward) for policy in frontier.policies]) == pytest.approx(
        frontier.points
    )
    assert pareto_frontier(instance, instance.utility).points == pytest.approx(frontier.points)
    assert (np.diff(frontier.points, axis=0) * [-1, 1] > 0).all()
    weights = np.linspace([0, 1], [1, 0], 101).T
    everyone = np.array([mdp.expected_return(policy, reward) for policy in deterministic_policies(mdp)])
    assert (frontier.points @ weights).max(axis=0) == pytest.approx((everyone @ weights).max(axis=0))


def test_a_fit_gives_both_utilities_if_everything_is_named():
    instance = over_all(one_state(2, 2), [(3, 0), (1, 3), (2, 1)])
    fit = fit_reward(instance.order, instance.trajectory_array(), min_gap=0.1)
    assert frontier_loss(instance, fit).paper_bound == pytest.approx(2 * (121 / 400) ** 0.5)
    partial = Instance(one_state(3, 1), Preorder.from_pairs([(0, 1)]), trajectories={0: [(0, 0)], 1: [(0, 1)]})
    with pytest.raises(InputError, match="leave out 1 feasible"):
        frontier_loss(partial, fit_reward(partial.order, partial.trajectory_array()))


def test_no_time_gives_bounds():
    result = loss_of(one_state(2, 1), [(1, 0), (0, 1)], [(0, 0), (1, 1)], time_limit=0)
    assert (result.lower, result.upper, result.status, result.stopped) == (
        0,
        result.range_bound,
        "feasible",
        "time_limit",
    )


@settings(max_examples=25)
@given(SEEDS, st.sampled_from([3, 1000]), st.integers(1, 2))
def test_the_lower_bound_is_near_the_exact_index_when_an_objective_is_idle(seed, levels, horizon):
    """A constant third objective changes nothing, but takes the route for three objectives."""
    mdp = random_mdp(seed, actions=3, horizon=horizon)
    true, rough = np.random.default_rng(seed).integers(0, levels, (2, mdp.count_trajectories(), 2)) / levels
    exact = loss_of(mdp, true, rough).upper
    bounded = loss_of(mdp, *(np.pad(values, [(0, 0), (0, 1)]) for values in (true, rough)))
    assert 0.5 * exact - 0.01 <= bounded.lower <= exact + 1e-9


@settings(max_examples=8)
@given(SEEDS)
def test_the_lower_bound_in_three_objectives_is_below_the_index_on_a_grid(seed):
    """On a bandit in general position, the optimal policies mix three arms. The grid's step bounds its error."""
    true, rough = np.random.default_rng(seed).random((2, 4, 3))
    grid = np.array([(a, b, 16 - a - b) for a in range(17) for b in range(17 - a)]) / 16

    def optimal(values):
        def is_face(arms):
            middle = arms.mean(axis=0) @ values
            return -linprog(-values.sum(axis=1), -values.T, -middle, [[1] * 4], [1]).fun < middle.sum() + 1e-9

        triples = map(np.array, itertools.combinations_with_replacement(np.eye(4), 3))
        return np.unique(np.concatenate([grid @ arms for arms in triples if is_face(arms)]), axis=0)

    first, second = optimal(true), optimal(rough)
    sides = [(first @ true, second @ true), (second @ rough, first @ rough)]
    expected = max((own[:, None] - other).clip(0).sum(axis=2).min(axis=1).max() for own, other in sides)
    assert loss_of(one_state(4, 1), true, rough).lower == pytest.approx(expected, abs=0.06)


def test_many_objectives_have_a_lower_bound_without_a_frontier():
    result = loss_of(one_state(2, 1), [[1] * 8, [0] * 8], [[0.5] * 8, [0.51] * 8])
    assert 4 < result.lower <= 8 <= result.upper
