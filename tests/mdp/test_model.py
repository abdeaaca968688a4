import itertools
from collections import Counter
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from prefopt import MDP, InputError, Instance, LimitError, Policy, PrefoptWarning, Preorder, minimal_utility
from tests.mdps import deterministic_policies, one_state, random_mdp, random_policy
from tests.orders import relation_of

SEEDS = st.integers(0, 10**6)
COIN = {("play", "toss"): {"win": "1/2", "lose": "1/4", "play": "1/4"}}


def coin(**changes):
    parts = {"initial": {"play": 1}, "transitions": COIN, "terminal": ["win", "lose"]} | changes
    return MDP(["play", "win", "lose"], ["toss"], 2, **parts)


@given(SEEDS)
def test_distributions_match_the_product_formula(seed):
    mdp = random_mdp(seed, states=3, horizon=3, terminal=[2])
    policy = random_policy(mdp, seed)
    expected, final = Counter(), Counter()
    for states, actions in itertools.product(
        itertools.product(range(3), repeat=4), itertools.product(range(2), repeat=3)
    ):
        length = states.index(2) if 2 in states else 3
        if any(states[length + 1 :]) or any(actions[length:]):
            continue
        mass = mdp.initial.get(states[0], 0)
        for h in range(length):
            mass *= policy.rules[states[h]].get(actions[h], 0)
            mass *= mdp.next_states(h + 1, states[h], actions[h]).get(states[h + 1], 0)
        expected[tuple(zip(states[:length], actions, strict=False)) + ((2,),) * (2 in states)] += mass
        final[states[length]] += mass
    assert mdp.distribution(policy) == +expected
    assert mdp.final_distribution(policy) == +final
    everything = mdp.distribution(Policy({state: {0: 0.5, 1: 0.5} for state in mdp.states}))
    assert mdp.trajectories() == list(everything) and mdp.count_trajectories() == len(everything)


def test_winning_and_losing_by_one_move_differ():
    toss = ("play", "toss")
    assert coin().distribution(Policy({"play": "toss"})) == {
        (toss, ("win",)): Fraction(1, 2),
        (toss, ("lose",)): Fraction(1, 4),
        (toss, toss, ("win",)): Fraction(1, 8),
        (toss, toss, ("lose",)): Fraction(1, 16),
        (toss, toss): Fraction(1, 16),
    }


def test_the_most_specific_rule_wins():
    mdp = MDP.from_arrays([[[1, 0], [0, 1]]] * 2, [1, 0], 3)
    policy = Policy({0: 1, 1: 1}, by_stage={(2, 1): 0, (3, 0): 1}, by_history={(((0, 1), (1, 0)), 0): 0})
    assert mdp.distribution(policy) == {((0, 1), (1, 0), (0, 0)): 1}
    assert mdp.final_distribution(policy) == {0: 1}


@given(SEEDS)
def test_backward_induction_finds_the_best_of_all_policies(seed):
    mdp, rng = random_mdp(seed), np.random.default_rng(seed)
    reward = rng.integers(-5, 5, (2, 2, 2))
    policy, value = mdp.best_policy(reward)
    assert policy.is_markov and value == mdp.expected_return(policy, reward)

    instance = Instance.from_utility(mdp, lambda steps: int(rng.integers(9)))
    returns = {
        name: sum(reward[h, s, a] for h, (s, a) in enumerate(steps)) for name, steps in instance.trajectories.items()
    }
    assert instance.best_policy(returns).value == value
    plan = instance.best_policy(instance.utility)
    if seed % 10 == 0:
        assert plan.value == max(
            instance.expected_utility(p, instance.utility["u1"]) for p in deterministic_policies(mdp)
        )
    assert plan.value == instance.expected_utility(plan.policy, instance.utility["u1"])


def test_reward_to_utility_to_preference_and_back():
    mdp = one_state(2, 3)
    by_reward = Instance.from_reward(mdp, np.broadcast_to([[[0.1, 0.3], [0.2, 0.1]]], (3, 1, 2, 2)))
    assert (len(by_reward.order.classes), by_reward.order.width) == (4, 4)
    assert by_reward.utility.loc["@0:0 0:1 0:0"].tolist() == [Fraction(2, 5), Fraction(7, 10)]
    by_utility = Instance.from_utility(mdp, minimal_utility(by_reward.order).utility)
    assert (relation_of(by_utility.order) == relation_of(by_reward.order)).all()


def test_an_impossible_trajectory_still_links_the_others():
    mdp = MDP.from_arrays([[[1, 0], [1, 0]]] * 2, [1, 0], 1)
    named = {"top": [(0, 0)], "ghost": [(1, 0)], "low": [(0, 1)]}
    with pytest.warns(PrefoptWarning, match="'ghost' cannot occur"):
        instance = Instance(mdp, Preorder.from_pairs([("top", "ghost"), ("ghost", "low")]), trajectories=named)
    assert (instance.order.covers, instance.unnamed) == ((("top", "low"),), 0)


def test_too_many_trajectories_are_counted_and_refused():
    mdp = one_state(4, 40)
    assert mdp.count_trajectories() == 4**40
    with pytest.raises(LimitError, match="outcomes"):
        mdp.trajectories()


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: coin(transitions={("play", "toss"): {"win": "0.9"}}), "'play' by action 'toss'.* sum to 0.9"),
        (lambda: coin(transitions={("play", "toss"): {"win": 2, "lose": -1}}), "'lose' is -1"),
        (lambda: coin(transitions={("play", "toss"): {"draw": 1}}), "no state 'draw'"),
        (lambda: coin(transitions={(1, "play", "toss"): {"play": 1}}), "'play' can be reached at stage 2"),
        (lambda: coin(transitions={(3, "play", "toss"): {"play": 1}}), "from 1 to 2"),
        (lambda: coin(initial={"play": float("nan")}), "not a finite number"),
        (lambda: coin().distribution(Policy(by_stage={(1, "play"): "toss"})), "'play' at stage 2"),
        (lambda: coin().distribution(Policy({"play": "spin"})), "no action 'spin'"),
        (lambda: coin().best_policy(np.zeros((5, 5))), "shape"),
        (lambda: Instance.from_utility(coin(), {"t": 1}, trajectories={"t": [("play", "toss")]}), "1 moves"),
        (lambda: Instance.from_utility(coin(), {"@t": 1}, outcomes={"@t": ["win"]}), "reserved"),
        (lambda: Instance.from_utility(coin(), {"a": 1, "b": 2}, outcomes={"a": ["win"], "b": ["win"]}), "overlap"),
    ],
)
def test_bad_input_names_the_place(call, words):
    with pytest.raises(InputError, match=words):
        call()
