"""Verdicts on policies that carry a memory: one that was found in arrays, or one of another monitor."""

from fractions import Fraction

import pytest

from prefopt import MDP, InputError, Instance, Policy, policy_optimality, read_instance, solve, verify, write_instance


def rooms(horizon):
    """Each action leads to its own room, two times in three."""
    moves = {(s, a): {a: Fraction(2, 3), b: Fraction(1, 3)} for s in "ab" for a, b in ("ab", "ba")}
    return MDP(["a", "b"], ["a", "b"], horizon, initial={"a": 1}, transitions=moves)


def counting(mdp, **options):
    return Instance.from_monitor(mdp, 0, lambda seen, s, a, to: seen + (to == "b"), lambda seen, s: seen, **options)


def test_a_better_policy_from_a_large_graph_is_judged_exactly_in_its_turn():
    instance = counting(rooms(35))
    first = policy_optimality(instance, Policy({"a": "a", "b": "a"}))
    assert instance._subject.graph.node_count > 1000 and first.exact
    assert instance.distribution(first.better_policy)[35] == Fraction(2, 3) ** 35
    instance.policies["better"] = first.better_policy
    solution = solve(instance)
    assert solution.optimality["better"].optimal and solution.optimality["better"].exact
    assert verify(instance, solution).failed == []


@pytest.fixture
def one_visit(tmp_path):
    """A policy from a file, which remembers how far its goal has come."""
    instance = Instance.from_goals(
        rooms(4),
        {"visit": "F b"},
        labels={"b": ["b"]},
        policies={"once": Policy({"a": "b", "b": "b"}, by_memory={(("true",), "a"): "a"})},
    )
    write_instance(instance, tmp_path / "goal.json")
    return read_instance(tmp_path / "goal.json").policies["once"]


def test_it_is_never_shown_the_memory_of_another_monitor(one_visit):
    graph = counting(rooms(4))._subject.graph
    with pytest.raises(InputError, match="a memory of its own"):
        graph.rule_of(one_visit, 0)


@pytest.mark.parametrize("listed", [False, True])
def test_its_verdict_is_verified(one_visit, listed):
    mdp, policies = rooms(4), {"once": one_visit}
    instance = Instance.from_reward(mdp, [[0, 0], [1, 1]], policies=policies, listed=listed)
    assert verify(instance, solve(instance)).failed == []
