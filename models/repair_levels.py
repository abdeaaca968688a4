"""The fewest preferences and ties to drop so that the rest fit an order, as a Pyomo MILP.

They fit an order exactly when the n items can be given levels that respect them all:

    minimise    Σ_k drop[k]
    subject to  level[a] ≥ level[b] + 1 − n · drop[k]         if comparison k prefers a to b
                |level[a] − level[b]| ≤ n · drop[k]           if it ties them
                0 ≤ level ≤ n − 1

Levels cannot say that two items are incomparable. `prefopt.repair_model` can, with a variable for each pair.
"""

import pyomo.environ as pyo
from pyomo.contrib.solver.common.factory import SolverFactory

from prefopt import repair_order


def build(pairs: list[tuple], ties: list[tuple]) -> pyo.ConcreteModel:
    """`pairs` are (better, worse). The comparisons are numbered with those first."""
    items = sorted({item for comparison in pairs + ties for item in comparison})
    n = len(items)

    model = pyo.ConcreteModel()
    model.level = pyo.Var(items, bounds=(0, n - 1))
    model.drop = pyo.Var(range(len(pairs) + len(ties)), domain=pyo.Binary)
    model.rules = pyo.ConstraintList()
    for k, (better, worse) in enumerate(pairs):
        model.rules.add(model.level[better] >= model.level[worse] + 1 - n * model.drop[k])
    for k, (a, b) in enumerate(ties, len(pairs)):
        model.rules.add(model.level[a] - model.level[b] <= n * model.drop[k])
        model.rules.add(model.level[b] - model.level[a] <= n * model.drop[k])
    model.objective = pyo.Objective(expr=sum(model.drop.values()))
    return model


if __name__ == "__main__":
    pairs, ties = [("a", "b"), ("b", "c"), ("c", "a"), ("c", "d"), ("d", "b")], [("a", "d")]
    model = build(pairs, ties)
    count = round(SolverFactory("highs").solve(model, rel_gap=0).incumbent_objective)
    assert count == repair_order(pairs, ties=ties).upper
    dropped = [comparison for k, comparison in enumerate(pairs + ties) if model.drop[k].value > 0.5]
    print(f"{count} dropped, as the package also finds: {dropped}")
