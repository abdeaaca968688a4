import itertools
import math
import random
from fractions import Fraction as F

import numpy as np
import pyomo.environ as pyo
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import linprog

from prefopt import (
    MDP,
    Instance,
    Policy,
    Preorder,
    compare_policies,
    optimal_policies,
    optimality_model,
    policy_optimality,
)
from prefopt.backends.run import Run
from prefopt.optimality.check import regret
from prefopt.optimality.column_generation import ExactProgram
from prefopt.optimality.program import Program
from prefopt.optimality.upset_generation import UpsetProgram
from tests.mdps import deterministic_policies, one_state, over_all, random_mdp, random_policy, upsets
from tests.orders import pareto

SEEDS = st.integers(0, 10**6)


def checked(instance, policy):
    """The result, once its certificate has passed the checks that need no solver."""
    result = policy_optimality(instance, policy)
    if result.optimal:
        assert regret(instance, result.distribution, result.utility) <= (0 if result.exact else 1e-9)
    else:
        assert instance.distribution(result.better_policy) == result.better_distribution
        pair = compare_policies(instance, {"new": result.better_policy, "old": result.policy}).pairs["new", "old"]
        assert pair.strict or (not result.exact and pair.deficit < 1e-9)
        assert regret(instance, result.better_distribution, result.better_utility) <= 1e-9
    return result


def optimal_by_brute_force(instance, policy):
    """Whether no mixture of deterministic policies gains on one up-set and loses on none."""
    names = list(instance.order.items)
    vertices = np.array([list(instance.distribution(p).values()) for p in deterministic_policies(instance.mdp)], float)
    own = np.array(list(instance.distribution(policy).values()), float)
    ups = upsets(pareto(instance.utility.loc[names].to_numpy())).astype(float)
    reach = ups @ vertices.T
    best = linprog(-reach.mean(axis=0), -reach, -ups @ own, np.ones((1, len(vertices))), [1])
    return -best.fun - (ups @ own).mean() < 1e-7


@settings(max_examples=25)
@given(SEEDS)
def test_trajectory_orders_match_brute_force(seed):
    mdp, rng = random_mdp(seed), np.random.default_rng(seed)
    if mdp.count_trajectories() > 12:
        mdp = random_mdp(seed, terminal=[1])
    instance = Instance.from_utility(mdp, lambda steps: rng.integers(0, 3, 2))
    policy = random_policy(mdp, seed)
    result = checked(instance, policy)
    assert result.exact and result.optimal == optimal_by_brute_force(instance, policy)
    assert result.optimal or optimal_by_brute_force(instance, result.better_policy)


@settings(max_examples=25)
@given(SEEDS)
def test_outcome_orders_match_brute_force(seed):
    mdp, rng = random_mdp(seed, states=3, terminal=[2]), np.random.default_rng(seed)
    scores = dict(enumerate(rng.integers(0, 3, (3, 2))))
    instance = Instance.from_utility(mdp, scores, outcomes={state: [state] for state in scores})
    policy = random_policy(mdp, seed)
    assert checked(instance, policy).optimal == optimal_by_brute_force(instance, policy)


def test_only_a_mixture_dominates():
    mdp = MDP.from_arrays([[[1, 0]] * 2] * 2, [F(1, 3), F(2, 3)], 1)
    policies = {f"{a}{b}": Policy({0: a, 1: b}) for a in range(2) for b in range(2)}
    instance = over_all(mdp, [(3, 0), (1, 2)], policies=policies)
    assert len(compare_policies(instance).undominated) == 4
    assert [name for name in policies if not checked(instance, name).optimal] == ["00"]
    assert len(policy_optimality(instance, "00").better_policy.actions(1)) == 2


def test_every_markov_policy_is_dominated_where_memory_pays():
    mdp = MDP.from_arrays([[[1, 0]] * 2] * 2, [F(1, 2), F(1, 2)], 2)
    instance = Instance.from_utility(mdp, lambda steps: int(steps[1][1] == steps[0][0]))
    for a, b, c in itertools.product(range(2), repeat=3):
        result = checked(instance, Policy(by_stage={(1, 0): a, (1, 1): b, (2, 0): c}))
        assert result.optimal is False and not result.better_policy.is_markov
    assert checked(instance, result.better_policy).optimal


def test_a_mistake_on_a_very_rare_branch_is_found():
    rare = F(1, 10**30)
    instance = over_all(MDP.from_arrays([[[1, 0]] * 2] * 2, [1 - rare, rare], 1), [(0, 1), (2, 3)])
    result = checked(instance, Policy({0: 0, 1: 1}))
    assert (result.optimal, result.exact) == (False, True)


def test_floats_give_a_verdict_within_the_tolerance():
    rng = np.random.default_rng(0)
    mdp = MDP.from_arrays(rng.dirichlet(np.ones(3), (3, 2)), [0.2, 0.3, 0.5], 3)
    instance = Instance.from_utility(mdp, lambda steps: rng.random(2))
    result = checked(instance, random_policy(mdp, 0))
    assert (result.optimal, result.exact) == (False, False)
    assert checked(instance, result.better_policy).optimal


def test_unnamed_trajectories_are_comparable_with_nothing():
    named = {"good": [(0, 0)], "bad": [(0, 1)]}
    instance = Instance(one_state(3, 1), Preorder.from_pairs([("good", "bad")]), trajectories=named)
    result = checked(instance, Policy({0: 2}))
    assert (result.optimal, result.unnamed_mass, result.distribution["@0:2"]) == (True, 1, 1)
    mixed = checked(instance, Policy({0: {1: "1/4", 2: "3/4"}}))
    assert mixed.better_distribution == {"good": F(1, 4), "bad": 0, "@0:2": F(3, 4)}


def test_found_policies_are_optimal_and_differ():
    instance = over_all(one_state(4, 1), [(0, 3), (1, 3), (2, 3)])
    found = optimal_policies(instance, 5)
    assert sorted(next(iter(result.policy.actions(0))) for result in found) == [0, 1, 2]
    assert all(result.exact and checked(instance, result.policy).optimal for result in found)


def test_a_side_constraint_shapes_the_better_policy():
    instance = over_all(one_state(3, 1), [(0, 1), (1, 2)])
    formulation = optimality_model(instance, Policy({0: 2}))
    formulation.model.rare = pyo.Constraint(expr=formulation.probability(0) <= 0.25)
    assert formulation.solve().solved
    assert formulation.decode().actions(0) == {0: F(1, 4), 1: F(3, 4)}


def test_no_time_gives_no_verdict():
    result = policy_optimality(over_all(one_state(2, 1), [(0, 1)]), Policy({0: 1}), time_limit=0)
    assert (result.optimal, result.status, result.stopped) == (None, "unknown", "time_limit")


@pytest.mark.parametrize(("utility", "expected"), [({0: 1, 1: 0}, 1), ({0: 0, 1: 1}, None), ({0: 1, 1: 1}, None)])
def test_the_check_rejects_a_false_utility(utility, expected):
    assert regret(over_all(one_state(2, 1), [(0, 1)]), {1: 1}, utility) == expected


def lopsided(seed, number=F):
    """An instance and a policy whose probabilities span many orders of magnitude."""
    rng = random.Random(seed)

    def masses(size):
        weights = [F(rng.randint(1, 9), 10 ** rng.choice([0, 0, 7, 14])) for _ in range(size)]
        return {key: number(weight / sum(weights)) for key, weight in enumerate(weights)}

    moves = {(state, action): masses(3) for state in range(3) for action in range(2)}
    mdp = MDP(range(3), range(2), 2, initial=masses(3), transitions=moves, terminal=[2])
    instance = Instance.from_utility(mdp, lambda steps: [rng.randint(0, 4), rng.randint(0, 4)])
    return instance, Policy({state: masses(2) for state in range(2)})


@pytest.mark.parametrize("seed", range(12))
def test_tiny_probabilities_get_exact_verdicts(seed):
    instance, policy = lopsided(seed)
    result = checked(instance, policy)
    assert result.exact
    if not result.optimal:
        again = checked(instance, result.better_policy)
        assert again.optimal and again.exact


@pytest.mark.parametrize("seed", range(6))
def test_tiny_float_probabilities_get_a_checked_verdict(seed):
    assert checked(*lopsided(seed, float)).optimal is not None


@pytest.mark.parametrize("seed", range(10))
def test_column_generation_matches_brute_force(seed):
    mdp, rng = random_mdp(seed, terminal=[1]), np.random.default_rng(seed)
    instance, policy = Instance.from_utility(mdp, lambda steps: rng.integers(0, 3, 2)), random_policy(mdp, seed)
    better, utility = ExactProgram(instance, policy).solve(Run(), math.inf)
    assert (better is None) == optimal_by_brute_force(instance, policy)
    assert regret(instance, instance.distribution(better or policy), utility) == 0


def test_a_long_horizon_over_outcomes_is_proved_exactly():
    moves = {
        (s, a): {(s + a) % 8: F(1, 2), (s + 3) % 8: F(1, 3), 8 + (s > a): F(1, 6)} for s in range(8) for a in (0, 1)
    }
    mdp = MDP(range(10), range(2), 130, initial={0: 1}, transitions=moves, terminal=[8, 9])
    instance = Instance.from_utility(
        mdp, {"won": 2, "on": 1, "lost": 0}, outcomes={"won": [8], "on": range(8), "lost": [9]}
    )
    result = policy_optimality(instance, Policy(dict.fromkeys(range(8), 0)))
    assert (result.optimal, result.exact, result.solver_seconds) == (False, True, 0)


@pytest.mark.parametrize("seed", range(4))
def test_the_matrix_and_the_pyomo_model_are_one_program(seed):
    mdp, rng = random_mdp(seed), np.random.default_rng(seed)
    instance, policy = Instance.from_utility(mdp, lambda steps: rng.integers(0, 3, 2)), random_policy(mdp, seed)
    program = Program(instance, instance.distribution(policy))
    outcome, _ = program.attempt(Run(threads=1), 1e-9)
    assert outcome.objective / program.scale == pytest.approx(
        optimality_model(instance, policy).solve().objective, abs=1e-6
    )


@pytest.mark.parametrize("seed", range(4))
def test_an_interior_solution_gives_a_better_policy_that_is_optimal(seed, monkeypatch):
    mdp, rng = random_mdp(seed), np.random.default_rng(seed)
    instance = Instance.from_utility(mdp, lambda steps: rng.random(2))
    with monkeypatch.context() as patch:
        patch.setattr(Program, "stalls_at_vertices", True)
        patch.setattr("prefopt.optimality.strategy._SECOND_OPINION_CLASSES", 0)
        result = checked(instance, random_policy(mdp, seed))
    assert result.optimal == policy_optimality(instance, result.policy).optimal
    assert result.optimal or checked(instance, result.better_policy).optimal


@pytest.mark.parametrize("seed", range(12))
def test_upset_generation_matches_brute_force(seed):
    mdp, rng = random_mdp(seed, terminal=[1] * (seed % 2)), np.random.default_rng(seed)
    instance, policy = Instance.from_utility(mdp, lambda steps: rng.integers(0, 3, 2)), random_policy(mdp, seed)
    better, utility = UpsetProgram(instance, policy).solve(Run())
    assert (better is None) == optimal_by_brute_force(instance, policy)
    assert regret(instance, instance.distribution(better or policy), utility) == 0
    if better:
        assert compare_policies(instance, {"new": better, "old": policy}).pairs["new", "old"].strict
        assert UpsetProgram(instance, better).solve(Run()).better is None
