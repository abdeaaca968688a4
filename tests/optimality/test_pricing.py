"""Column generation in floats, against the exact verdict on instances that are small enough for one."""

import dataclasses
from fractions import Fraction

import numpy as np
import pandas as pd
from hypothesis import given, settings
from hypothesis import strategies as st

from prefopt import (
    MDP,
    Instance,
    Policy,
    compare_policies,
    generators,
    optimal_policies,
    policy_optimality,
    solve,
    verify,
)
from prefopt.backends.run import Run
from prefopt.optimality.at_scale import priced_verdict


@settings(max_examples=30)
@given(st.integers(0, 10**6), st.booleans())
def test_it_agrees_with_exact_arithmetic(seed, found):
    rng = np.random.default_rng(seed)
    shares = rng.integers(1, 4, size=(2, 2))
    moves = {key: {0: Fraction(int(shares[key]), 4), 1: 1 - Fraction(int(shares[key]), 4)} for key in np.ndindex(2, 2)}
    mdp = MDP([0, 1], [0, 1], 4, initial={0: 1}, transitions=moves)
    table, scores = rng.integers(6, size=(6, 2, 2, 2)), rng.integers(4, size=(6, 2, 2))
    instance = Instance.from_monitor(mdp, 0, lambda *key: table[key], lambda *key: scores[key])
    policy = Policy(by_stage={(h, s): int(rng.integers(2)) for h in range(1, 5) for s in (0, 1)})
    policy = optimal_policies(instance, 1, seed=seed)[0].policy if found else policy
    exact = policy_optimality(instance, policy)
    bare = dataclasses.replace(exact, optimal=None, exact=False, utility=None, better_policy=None)
    priced = priced_verdict(instance, bare, 1e-9, Run())
    assert exact.exact and priced.optimal == exact.optimal
    if not priced.optimal:
        assert compare_policies(instance, {"new": priced.better_policy, "old": policy}).undominated == ("new",)


def test_verdicts_on_thousands_of_nodes_are_saved_and_verified():
    instance = generators.key_and_door(4, 30, risk=2)
    instance.policies["found"] = optimal_policies(instance, 1)[0].policy
    solution = solve(instance, time_limit=20)
    assert instance._subject.graph.node_count > 1000
    assert solution.optimality.optimal == ("found",) and solution.optimality["idler"].optimal is False
    assert verify(instance, solution).failed == []


def test_both_methods_of_the_benchmark_judge_a_named_policy_alike(cli, save, tmp_path):
    experiment = 'question = "optimality"\nmethods = ["auto", "lp"]\ninstances = ["key_and_door(4, 12, 1)"]'
    suite = f'format = "prefopt-suite"\nversion = 1\n[[experiments]]\n{experiment}\noptions = [{{}}, {{ policy = 1 }}]'
    cli.text("bench", save(suite, "suite.toml"), "--out", tmp_path / "out")
    runs = pd.read_csv(tmp_path / "out/results.csv")
    assert set(runs.status) == {"optimal"} and runs.groupby("method").is_optimal.sum().tolist() == [1, 1]
