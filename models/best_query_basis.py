"""The best query basis for one stage of the 2026 paper, as a Pyomo MILP.

A query compares two of the n state-action pairs, and its answer has variance v = p(1 − p) with p = σ(r_i − r_j). A
basis is a spanning tree of queries, and its index is its least variance. Pair 0 sends one unit of flow to each other
pair:

    maximise    index
    subject to  index ≤ v[i, j] + (1 − ask[i, j]) / 4     for each query
                Σ ask = n − 1
                flow[i, j] + flow[j, i] ≤ (n − 1) · ask[i, j]
                Σ_j (flow[j, i] − flow[i, j]) = 1         for each pair i other than 0

No variance exceeds ¼, so a query that is not asked leaves the index free.
"""

import itertools

import numpy as np
import pyomo.environ as pyo
from pyomo.contrib.solver.common.factory import SolverFactory
from scipy.special import expit

from prefopt.elicitation import optimal_basis


def build(reward: np.ndarray) -> pyo.ConcreteModel:
    """`reward` is one stage's, of shape (S, A). Pair s·A + a is state s with action a."""
    values = np.ravel(reward)
    cells = range(len(values))
    queries = list(itertools.combinations(cells, 2))

    model = pyo.ConcreteModel()
    model.least = pyo.Var(bounds=(0, 0.25))
    model.ask = pyo.Var(queries, domain=pyo.Binary)
    model.flow = pyo.Var(list(itertools.permutations(cells, 2)), domain=pyo.NonNegativeReals)
    model.rules = pyo.ConstraintList()
    model.rules.add(sum(model.ask.values()) == len(values) - 1)
    for i, j in queries:
        chance = expit(values[i] - values[j])
        model.rules.add(model.least <= chance * (1 - chance) + (1 - model.ask[i, j]) / 4)
        model.rules.add(model.flow[i, j] + model.flow[j, i] <= (len(values) - 1) * model.ask[i, j])
    for i in cells[1:]:
        model.rules.add(sum(model.flow[:, i]) - sum(model.flow[i, :]) == 1)
    model.objective = pyo.Objective(expr=model.least, sense=pyo.maximize)
    return model


if __name__ == "__main__":
    reward = np.array([[0.0, 0.5, 1.0], [2.5, 1.8, 0.2]])
    model = build(reward)
    index = SolverFactory("highs").solve(model, rel_gap=0).incumbent_objective
    assert abs(index - optimal_basis([reward]).index[0]) < 1e-5
    asked = [query for query, ask in model.ask.items() if ask.value > 0.5]
    print(f"index {index:.4f}, as the spanning tree also gives, with the queries {asked}")
