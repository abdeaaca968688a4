"""The benchmark of overruns makes every call that it lists."""

import tomllib
from pathlib import Path

import pytest

from prefopt.questions.limits import benchmark
from prefopt.questions.trial import Contender, Input, Task, Trial

SUITE = Path(__file__).parents[2] / "instances/suites/limits.toml"


def test_the_suite_runs_every_method():
    experiments = tomllib.loads(SUITE.read_text(encoding="utf-8"))["experiments"]
    assert {method for experiment in experiments for method in experiment["methods"]} == set(benchmark.METHODS)


@pytest.mark.parametrize("method", [name for name in benchmark.METHODS if name != "dominance_matrix"])
def test_each_method_makes_its_call(method):
    call = "planted_reward(1, 2, 2, objectives=2)"
    task = Task("limits", Input(call, call, call), Contender(method, method), {}, 0, 60, 4000, 1, ())
    row = benchmark.run(Trial(task, lambda seconds: None, lambda facts: None))
    assert row["status"] in ("optimal", "feasible", "infeasible") and row["stopped"] == "finished"
