"""Monitors, goals and tracked returns, against episodes that are listed here and a direct evaluator of formulas."""

import itertools
import json
from collections import Counter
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
    LimitError,
    Policy,
    Preorder,
    Reward,
    compare_policies,
    from_gymnasium,
    limits,
    optimal_policies,
    policy_optimality,
    read_instance,
    solve,
    verify,
    write_instance,
)
from prefopt.mdp.monitors.formulas import parse
from prefopt.mdp.monitors.progression import Progression

UNARY = {
    "!": lambda f, t, k: not f(t, k),
    "X": lambda f, t, k: k + 1 < len(t) and f(t, k + 1),
    "WX": lambda f, t, k: k + 1 == len(t) or f(t, k + 1),
    "F": lambda f, t, k: any(f(t, j) for j in range(k, len(t))),
    "G": lambda f, t, k: all(f(t, j) for j in range(k, len(t))),
}


def until(f, g, t, k):
    return any(g(t, j) and all(f(t, i) for i in range(k, j)) for j in range(k, len(t)))


BINARY = {
    "&": lambda f, g, t, k: f(t, k) and g(t, k),
    "or": lambda f, g, t, k: f(t, k) or g(t, k),
    "->": lambda f, g, t, k: not f(t, k) or g(t, k),
    "<->": lambda f, g, t, k: f(t, k) == g(t, k),
    "U": until,
    "W": lambda f, g, t, k: until(f, g, t, k) or UNARY["G"](f, t, k),
    "R": lambda f, g, t, k: all(g(t, j) or any(f(t, i) for i in range(k, j)) for j in range(k, len(t))),
}
ATOMS = [
    ("a", lambda t, k: "a" in t[k]),
    ('"G"', lambda t, k: "G" in t[k]),
    ("last", lambda t, k: k + 1 == len(t)),
    ("true", lambda t, k: True),
]


def larger(smaller):
    def one(name, part):
        return f"{name} ({part[0]})", lambda t, k: UNARY[name](part[1], t, k)

    def two(name, left, right):
        return f"({left[0]}) {name} ({right[0]})", lambda t, k: BINARY[name](left[1], right[1], t, k)

    unary = st.builds(one, st.sampled_from(list(UNARY)), smaller)
    return unary | st.builds(two, st.sampled_from(list(BINARY)), smaller, smaller)


@settings(max_examples=150)
@given(st.recursive(st.sampled_from(ATOMS), larger, max_leaves=6))
def test_progression_agrees_with_the_semantics_on_every_short_trace(formula):
    automaton = Progression(parse(formula[0], ["a", "G"], "It"), "goal")
    letters = [frozenset(names) for names in ((), "a", "G", "aG")]
    for trace in (trace for length in (1, 2, 3) for trace in itertools.product(letters, repeat=length)):
        state = automaton.begin(trace[0])
        for letter in trace[1:]:
            state = automaton.step(state, letter)
        assert automaton.accepts(state) == formula[1](trace, 0)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("F(key & )", r"cannot go on with '\)':\n  F\(key & \)\n {10}\^"),
        ("F(key", "ends too soon"),
        ("F kye", r"unknown label 'kye':\n  F kye\n {4}\^"),
        ("key # door", "cannot go on with '#'"),
        ("X " * 200 + "key", "levels of operators"),
    ],
)
def test_a_bad_formula_is_pointed_at(text, words):
    with pytest.raises((InputError, LimitError), match=words):
        parse(text, ["key"], "The goal")


def test_operators_bind_as_documented():
    assert parse("!a U b & GF a | b -> a", "ab", "").text == "(!(((!a U b) & G F a) | b) | a)"


def random_mdp(rng, horizon=3):
    def row():
        shares = rng.integers(0, 3, 3) + np.eye(3, dtype=int)[rng.integers(3)]
        return {state: Fraction(int(share), int(shares.sum())) for state, share in enumerate(shares) if share}

    moves = {(s, a): row() for s in range(2) for a in range(2)} | {(2, 0, 0): row()}
    return MDP(range(3), range(2), horizon, initial=row(), transitions=moves, terminal=[2])


def episodes(mdp, policy):
    """The first state, the (state, action, next state) steps, and the probability."""
    waiting = [(state, (), state, mass) for state, mass in mdp.initial.items()]
    while waiting:
        first, steps, state, mass = waiting.pop()
        if state in mdp.terminal or len(steps) == mdp.horizon:
            yield first, steps, mass
            continue
        for action, share in policy.actions(state, [step[:2] for step in steps]).items():
            for after, chance in mdp.next_states(len(steps) + 1, state, action).items():
                waiting.append((first, (*steps, (state, action, after)), after, mass * share * chance))


def listed_distribution(mdp, policy, score):
    masses = Counter()
    for first, steps, mass in episodes(mdp, policy):
        masses[score(first, steps)] += mass
    return dict(masses)


@settings(max_examples=12)
@given(st.integers(0, 10**6), st.booleans())
def test_a_monitor_gives_the_verdicts_of_its_listed_episodes(tmp_path_factory, seed, by_reward):
    rng = np.random.default_rng(seed)
    mdp, table, scores = random_mdp(rng), rng.integers(4, size=(4, 3, 2, 3)), rng.integers(3, size=(4, 3, 2))

    def score(first, steps):
        if by_reward:
            return tuple(sum(Fraction(int(table[k][step]), 2**h) for h, step in enumerate(steps)) for k in range(2))
        memory = 0
        for step in steps:
            memory = table[memory][step]
        return tuple(scores[memory, steps[-1][2] if steps else first].tolist())

    coin = Policy({0: {0: "1/3", 1: "2/3"}, 1: int(rng.integers(2))})
    if by_reward:
        instance = Instance.from_reward(mdp, Reward.from_function(mdp, lambda *step: table[:2, *step], discount="1/2"))
    else:
        instance = Instance.from_monitor(mdp, 0, lambda *key: table[key], lambda *key: scores[key])
    assert instance.distribution(coin) == listed_distribution(mdp, coin, score)
    anything = Policy({state: {0: "1/2", 1: "1/2"} for state in (0, 1)})
    named = {k: steps or [(first,)] for k, (first, steps, _) in enumerate(episodes(mdp, anything))}
    utility = {k: score(steps[0][0], steps if len(steps[0]) == 3 else ()) for k, steps in named.items()}
    listed = Instance.from_utility(mdp, utility, trajectories=named)
    verdict = policy_optimality(instance, coin)
    assert verdict.exact and verdict.optimal == policy_optimality(listed, coin).optimal
    found = verdict.better_policy or optimal_policies(instance, 1)[0].policy
    assert instance.distribution(found) == listed_distribution(mdp, found, score)
    assert policy_optimality(listed, found).optimal

    instance.policies |= {"coin": coin, "found": found}
    write_instance(instance, path := tmp_path_factory.mktemp("monitor") / "in.json")
    assert read_instance(path).distribution("found") == instance.distribution(found)


def corridor(horizon=30):
    moves = {(s, a): {min(max(s + a, 0), 4): "3/4"} for s in range(5) for a in (-1, 1)}
    moves = {(s, a): {s: 1} if s in row else row | {s: "1/4"} for (s, a), row in moves.items()}
    return MDP(range(5), (-1, 1), horizon, initial={2: 1}, transitions=moves)


def test_a_ranking_of_goals_matches_each_by_one_at_least_as_good():
    goals, labels = {"left": "F west", "right": "F east", "stay": "G !east & G !west"}, {"west": [0], "east": [4]}
    plain = Instance.from_goals(corridor(), goals, labels=labels).order
    ranked = Instance.from_goals(corridor(), goals, labels=labels, order=Preorder.from_pairs([("left", "right")])).order
    assert plain.compare("{left}", "{right}") == "incomparable" and plain.compare("{left, right}", "{left}") == "better"
    assert ranked.compare("{left}", "{right}") == "better" and ranked.compare("{left, right}", "{left}") == "tied"
    assert ranked.compare("{left}", "{stay}") == "incomparable"


def test_comparing_policies_visits_only_what_they_reach(cli, tmp_path):
    def remember_all(memory, state, action, after):
        return (*memory, action)

    moves = {(0, action): {0: 1} for action in range(4)}
    mdp = MDP([0], range(4), 60, initial={0: 1}, transitions=moves)
    policies = {"low": Policy({0: 0}), "high": Policy({0: 3})}
    instance = Instance.from_monitor(mdp, (), remember_all, lambda memory, _: sum(memory), policies=policies)
    assert compare_policies(instance).undominated == ("high",)
    with pytest.raises(LimitError, match=f"memories, and the limit is {limits.MEMORIES.most:,}"):
        policy_optimality(instance, "high")
    powers = np.array([[[action * 4**stage for action in range(4)]] for stage in range(60)], dtype=object)
    write_instance(Instance.from_reward(mdp, powers, policies=policies), path := tmp_path / "in.json")
    assert verify(path, cli.json("dominance", path)).failed == []


def test_a_file_with_goals_an_automaton_and_totals(tmp_path):
    write_instance(Instance.from_goals(corridor(4), {"g": "true"}, labels={}), path := tmp_path / "in.json")
    document = json.loads(path.read_text()) | {"labels": {"west": [0, 1]}}
    turns = {
        "start": "straight",
        "moves": [{"memory": "left", "action": 1, "to": "turned"}, {"memory": "straight", "action": -1, "to": "left"}],
        "endings": [{"memory": "turned", "scores": 0}, {"scores": 1}],
    }
    totals = {"visits": {"label": "west", "cap": 2, "minimize": True}}
    document["preferences"] = {"goals": {"g": "F west"}, "automata": {"turns": turns}, "totals": totals}
    rules = [{"state": s, "actions": {"-1": 1}} for s in range(5)]
    back = {"memory": "true; left; 1", "state": 1, "actions": {"1": 1}}
    document["policies"] = {"west": rules, "back": [*rules, back]}
    path.write_text(json.dumps(document))
    instance = read_instance(path)

    def score(first, steps):
        visits, actions = sum(step[2] in "01" for step in steps), " ".join(step[1] for step in steps)
        return f"{'{g}' if visits else '{}'}, turns {int('-1 1' not in actions)}, visits {min(visits, 2)}"

    for policy in instance.policies.values():
        assert instance.distribution(policy) == listed_distribution(instance.mdp, policy, score)
    assert instance.order.compare("{g}, turns 1, visits 1", "{g}, turns 0, visits 2") == "better"
    write_instance(instance, tmp_path / "again.json")
    assert read_instance(tmp_path / "again.json").distribution("back") == instance.distribution("back")
    solution = solve(path)
    assert verify(path, solution).failed == [] and solution.optimality
    solution.report(tmp_path / "report.html")


def test_named_outcomes_keep_their_order_in_a_file(tmp_path):
    order = Preorder.from_pairs([("both", "one"), ("one", "none")], items=["both", "one", "none", "unheard of"])

    def seen(memory, state, action, after):
        return memory | ({after} & {0, 4})

    instance = Instance.from_monitor(corridor(8), frozenset(), seen, lambda m, _: order.items[2 - len(m)], order=order)
    instance.policies["best"] = optimal_policies(instance, 1)[0].policy
    write_instance(instance, path := tmp_path / "in.json")
    assert read_instance(path).order == order and read_instance(path).distribution("best")["both"] > 0
    with pytest.raises(InputError, match="no item 'lost'"):
        optimal_policies(Instance.from_monitor(corridor(2), 0, lambda *_: 0, lambda *_: "lost", order=order))
    with pytest.raises(InputError, match="can change"):
        optimal_policies(Instance.from_monitor(corridor(2), 0, lambda *_: [], lambda *_: 0))


def test_a_saved_policy_meets_its_goal_in_gymnasium(tmp_path):
    env = gym.make("FrozenLake-v1", is_slippery=False)
    goal = {"detour": "F(corner & F goal)"}
    instance = Instance.from_goals(from_gymnasium(env, 12).mdp, goal, labels={"corner": [3], "goal": [15]})
    instance.policies["best"] = optimal_policies(instance, 1)[0].policy
    write_instance(instance, tmp_path / "lake.json")
    for policy in (instance.policies["best"], read_instance(tmp_path / "lake.json").policies["best"]):
        agent, cells, ended = policy.agent(), [env.reset(seed=0)[0]], False
        while not ended:
            cell, _, ended, _, _ = env.step(agent.act(cells[-1]))
            cells.append(cell)
        assert 3 in cells and cells[-1] == 15


def test_version_1_lists_a_rewards_trajectories_however_many(tmp_path):
    write_instance(Instance.from_reward(corridor(40), np.eye(5, 2, dtype=int)), path := tmp_path / "in.json")
    document = json.loads(path.read_text())
    assert document["version"] == 2 and len(read_instance(path).order) < 50
    del document["preferences"]["listed"]
    path.write_text(json.dumps(document | {"version": 1}))
    with pytest.raises(LimitError, match='"listed": false'):
        assert read_instance(path).order
