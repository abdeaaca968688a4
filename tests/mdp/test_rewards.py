"""Rewards on transitions and with discounts, visits, policies from arrays, and Gymnasium both ways."""

import itertools
from fractions import Fraction

import gymnasium as gym
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from prefopt import (
    MDP,
    InputError,
    Instance,
    Policy,
    PrefoptWarning,
    Reward,
    compare_policies,
    from_gymnasium,
    read_instance,
    with_reward,
    write_instance,
)

DISCOUNT = Fraction(3, 4)


def random_case(seed):
    rng = np.random.default_rng(seed)
    shares = rng.integers(1, 4, size=(3, 2, 3)).tolist()
    moves = {
        (f"s{s}", f"a{a}"): {f"s{t}": Fraction(share, sum(shares[s][a])) for t, share in enumerate(shares[s][a])}
        for s, a in np.ndindex(2, 2)
    }
    mdp = MDP(["s0", "s1", "s2"], ["a0", "a1"], 3, initial={"s0": 1}, transitions=moves, terminal=["s2"])
    return mdp, moves, {(*move, after): int(rng.integers(-3, 4)) for move in moves for after in moves[move]}


def value(moves, pay, choose, stage=0, state="s0"):
    if stage == 3 or state == "s2":
        return 0
    return max(
        sum(
            chance * (pay[state, action, after] + DISCOUNT * value(moves, pay, choose, stage + 1, after))
            for after, chance in moves[state, action].items()
        )
        for action in choose(state)
    )


@settings(max_examples=20)
@given(st.integers(0, 10**6))
def test_planning_visits_and_returns_match_a_recursion(tmp_path_factory, seed):
    mdp, moves, pay = random_case(seed)
    reward = Reward.from_function(mdp, lambda *step: pay[step], discount=DISCOUNT)
    assert mdp.best_policy(reward).value == value(moves, pay, lambda _: ["a0", "a1"])
    policy, expected = (
        Policy({"s0": "a1", "s1": "a0"}),
        value(moves, pay, lambda state: ["a1" if state == "s0" else "a0"]),
    )
    assert mdp.expected_return(policy, reward) == expected
    visits = mdp.visits(policy, discount=DISCOUNT)
    assert expected == sum(visits[int(s[1]), int(a[1])] * moves[s, a][t] * pay[s, a, t] for s, a, t in pay)
    write_instance(Instance.from_reward(mdp, reward), path := tmp_path_factory.mktemp("reward") / "in.json")
    instance = read_instance(path)
    assert np.ravel(instance.expected_utility(policy, instance.utility)).tolist() == [expected]


def test_a_policy_from_an_array_or_a_function_is_the_same_policy():
    mdp, _, _ = random_case(0)
    forms = [np.array([1, 0, 0]), np.array([[0, 1], [1, 0], [0, 0]]), lambda state: "a1" if state == "s0" else "a0"]
    expected = mdp.final_distribution(Policy({"s0": "a1", "s1": "a0"}))
    assert [mdp.final_distribution(Policy(form, mdp=mdp)) for form in forms] == [expected] * 3


def test_only_the_goal_counts_on_a_frozen_lake():
    lake = from_gymnasium(gym.make("FrozenLake-v1", desc=["SF", "HG"]), 3)
    policies = {f"{a}{b}": Policy({0: a, 1: b}) for a, b in itertools.product((1, 2), (0, 1, 3))}
    goal = {name: lake.mdp.final_distribution(policy).get(3, 0) for name, policy in policies.items()}
    matrix = compare_policies(Instance.from_reward(lake.mdp, lake.transition_reward), policies)
    assert all(pair.deficit == max(goal[second] - goal[first], 0) for (first, second), pair in matrix.pairs.items())
    with pytest.warns(PrefoptWarning, match="transition_reward"):
        Instance.from_reward(lake.mdp, 2 * lake.reward)


def test_wrappers_are_applied_or_refused():
    def make():
        return gym.make("FrozenLake-v1", is_slippery=False)

    shifted = from_gymnasium(gym.wrappers.TransformReward(make(), lambda reward: 10 * reward - 1), 6)
    assert shifted.mdp.best_policy(shifted.transition_reward).value == 4
    with pytest.raises(InputError, match="NormalizeReward"):
        from_gymnasium(gym.wrappers.NormalizeReward(make()), 6)


def test_a_wrapped_environment_pays_the_reward_step_by_step():
    env = gym.make("FrozenLake-v1")
    mdp = from_gymnasium(env, 5).mdp
    wrapped = with_reward(env, Reward.from_function(mdp, lambda *step: [step[2], step[1]]), weights=[1, 100])
    wrapped.reset(seed=0)
    for _ in range(3):
        after, paid, ended, _, info = wrapped.step(3)
        assert (paid, info["original_reward"], ended) == (after + 300, 0, False)
