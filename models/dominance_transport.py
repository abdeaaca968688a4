"""Dominance as a transport problem, as a Pyomo LP.

By Strassen's theorem, p dominates q exactly when q's mass can be moved upward so as to give p. With move[y, x] the mass
taken from y to an item x that is at least as good:

    maximise    Σ move[y, x]
    subject to  Σ_x move[y, x] ≤ q[y]      for each y
                Σ_y move[y, x] ≤ p[x]      for each x
                move ≥ 0

The mass that cannot be moved is the deficit. This is the dual of the least-weight up-set.
"""

import pyomo.environ as pyo
from pyomo.contrib.solver.common.factory import SolverFactory

from prefopt import Preorder, compare_lotteries


def build(order: Preorder, first: dict, second: dict) -> pyo.ConcreteModel:
    """Items are numbered as in `order.items`."""
    items = list(enumerate(order.items))
    upward = [(y, x) for y, low in items for x, high in items if order.compare(high, low) in ("better", "tied")]

    model = pyo.ConcreteModel()
    model.move = pyo.Var(upward, domain=pyo.NonNegativeReals)
    model.supply, model.demand = pyo.ConstraintList(), pyo.ConstraintList()
    for number, item in items:
        model.supply.add(sum(model.move[number, :]) <= float(second.get(item, 0)))
        model.demand.add(sum(model.move[:, number]) <= float(first.get(item, 0)))
    model.objective = pyo.Objective(expr=sum(model.move.values()), sense=pyo.maximize)
    return model


if __name__ == "__main__":
    order = Preorder.from_pairs([("gold", "silver"), ("gold", "bronze"), ("silver", "tin"), ("bronze", "tin")])
    first, second = {"gold": 0.5, "silver": 0.5}, {"bronze": 0.5, "tin": 0.5}
    model = build(order, first, second)
    deficit = 1 - SolverFactory("highs").solve(model).incumbent_objective
    assert abs(deficit - compare_lotteries(order, first, second).deficit) < 1e-9
    plan = {(order.items[y], order.items[x]): move.value for (y, x), move in model.move.items() if move.value > 1e-9}
    print(f"deficit {deficit:g}, as the maximum flow also finds, by the plan {plan}")
