"""The textbook scripts reach the same optima as the package."""

import runpy
from pathlib import Path

import numpy as np
import pytest
from ortools.sat.python import cp_model
from pyomo.contrib.solver.common.factory import SolverFactory

from prefopt import (
    Instance,
    Preorder,
    approximate_utility,
    compare_lotteries,
    fit_reward,
    markov_dimension,
    order_dimension,
    policy_optimality,
    repair_order,
)
from prefopt.elicitation import optimal_basis
from tests import orders
from tests.mdps import random_distribution, random_mdp, random_policy
from tests.trajectories import CUBE, SQUARE, returns

MODELS = Path(__file__).parents[1] / "models"
SCRIPTS = sorted(MODELS.glob("*.py"))
SEEDS = pytest.mark.parametrize("seed", range(5))


def build(name, *arguments):
    return runpy.run_path(str(MODELS / f"{name}.py"))["build"](*arguments)


def optimum(model):
    if not isinstance(model, cp_model.CpModel):
        return SolverFactory("highs").solve(model, rel_gap=0, time_limit=60).incumbent_objective
    solver = cp_model.CpSolver()
    assert solver.solve(model) == cp_model.OPTIMAL
    return solver.objective_value


def scored(seed, size=7, criteria=3):
    return Preorder.from_scores(np.random.default_rng(seed).integers(0, 3, (size, criteria)))


@pytest.mark.parametrize("script", SCRIPTS, ids=lambda script: script.stem)
def test_each_runs_and_is_in_the_index(script, capsys):
    runpy.run_path(str(script), run_name="__main__")
    assert capsys.readouterr().out and script.name in (MODELS / "README.md").read_text()


@pytest.mark.parametrize("order", [*map(scored, range(4)), Preorder.from_pairs(orders.standard_example(3))])
def test_dimension(order):
    dimension = order_dimension(order).upper
    assert optimum(build("dimension_linear_orders", order)[0]) == dimension
    assert optimum(build("minimal_utility", order)) == pytest.approx(dimension)
    assert build("side_constraint", order, []).solve().objective == dimension


@pytest.mark.parametrize("order", [scored(0, 5), Preorder.from_pairs(orders.standard_example(3))])
@pytest.mark.parametrize("objectives", [1, 2])
def test_fewer_objectives(order, objectives):
    assert optimum(build("fewer_objectives", order, objectives)) == approximate_utility(order, objectives).upper


@SEEDS
def test_repair(seed):
    rng = np.random.default_rng(seed)
    pairs, ties = ([tuple(rng.choice(5, 2, replace=False).tolist()) for _ in range(count)] for count in (9, 2))
    assert optimum(build("repair_levels", pairs, ties)) == pytest.approx(repair_order(pairs, ties=ties).upper)


@SEEDS
def test_dominance(seed):
    order, rng = scored(seed, criteria=2), np.random.default_rng(seed)
    first, second = (dict(enumerate(random_distribution(rng, 7))) for _ in range(2))
    deficit = compare_lotteries(order, first, second).deficit
    model, _, scale = build("dominance_upset", order, first, second)
    assert -optimum(model) == deficit * scale
    assert 1 - optimum(build("dominance_transport", order, first, second)) == pytest.approx(deficit)


@pytest.mark.parametrize("seed", range(8))
def test_optimality(seed):
    mdp, rng = random_mdp(seed, states=3, terminal=[2]), np.random.default_rng(seed)
    instance = Instance.from_utility(mdp, lambda steps: rng.integers(0, 4, 2))
    result = policy_optimality(instance, random_policy(mdp, seed))
    assert (optimum(build("policy_optimality", instance, result.policy)) < 1e-7) == result.optimal
    assert optimum(build("policy_optimality", instance, result.better_policy or result.policy)) < 1e-7


@SEEDS
def test_the_projector_qp(seed):
    order = Preorder.from_scores(np.random.default_rng(seed).integers(0, 7, (8, 1)))
    assert optimum(build("reward_projector_qp", order, CUBE, 0.1)) == pytest.approx(
        fit_reward(order, CUBE, min_gap=0.1).eta, abs=1e-6
    )


@SEEDS
def test_markov_dimension(seed):
    order = Preorder.from_scores(returns(np.random.default_rng(seed).integers(0, 4, (2, 1, 2, 2)), SQUARE))
    assert optimum(build("markov_dimension", order, SQUARE)) == pytest.approx(markov_dimension(order, SQUARE).upper)


@SEEDS
def test_the_best_basis(seed):
    reward = 4 * np.random.default_rng(seed).random((2, 3))
    assert optimum(build("best_query_basis", reward)) == pytest.approx(optimal_basis([reward]).index[0], abs=1e-5)
