"""Memories as a user writes them in a policy: each is either matched, also after saving, or refused."""

from fractions import Fraction

import pytest

from prefopt import MDP, InputError, Instance, Policy, read_instance, write_instance

ROOMS = MDP(["a", "b"], ["a", "b"], 3, initial={"a": 1}, transitions={(s, a): {a: 1} for s in "ab" for a in "ab"})


def leaving_at(memory):
    return {"p": Policy({"a": "a", "b": "b"}, by_memory={(memory, "a"): "b"})}


@pytest.mark.parametrize(("memory", "tenths"), [(0.1, 2), ((0.1,), 2), (Fraction(1, 10), 2), ((0.0,), 1), (0, 1)])
def test_a_return_so_far_is_matched_however_it_is_written(tmp_path, memory, tenths):
    instance = Instance.from_reward(ROOMS, [[0.1, 0.1], [0, 0]], listed=False, policies=leaving_at(memory))
    write_instance(instance, tmp_path / "saved.json")
    for each in (instance, read_instance(tmp_path / "saved.json")):
        assert each.distribution("p") == {Fraction(tenths, 10): 1}


def test_a_memory_of_the_wrong_shape_is_refused():
    with pytest.raises(InputError, match="no return so far"):
        Instance.from_reward(ROOMS, [[1, 1], [0, 0]], listed=False, policies=leaving_at((1, 2)))
    with pytest.raises(InputError, match="a text for each goal"):
        Instance.from_goals(ROOMS, {"visit": "F b"}, labels={"b": ["b"]}, policies=leaving_at("X F b"))


def test_a_memory_too_large_for_a_float_is_saved(tmp_path):
    instance = Instance.from_monitor(ROOMS, 2**1100, lambda m, *_: m, lambda m, s: 1, policies=leaving_at(2**1100))
    write_instance(instance, tmp_path / "saved.json")
    assert read_instance(tmp_path / "saved.json").policies["p"].actions("a") == {"b": 1}


def test_a_label_named_true_is_not_the_constant():
    instance = Instance.from_goals(ROOMS, {"g": 'true & "true"'}, labels={"true": ["b"]})
    assert instance.order.items == ("{}",)
