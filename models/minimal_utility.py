"""A minimal utility with its values as variables, as a Pyomo MILP.

u[x, k] is class x's value in objective k, between 0 and n − 1. ahead[x, y, k] says that objective k ranks x above y.

    minimise    Σ_k used[k]
    subject to  u[x, k] ≥ u[y, k] + 1                                 for each cover x > y
                u[x, k] ≥ u[y, k] + 1 − n(1 − ahead[x, y, k])         for each incomparable (x, y)
                Σ_k ahead[x, y, k] ≥ 1
                ahead[x, y, k] + ahead[y, x, k] ≤ used[k]
                used[0] = 1,  used[k + 1] ≤ used[k]

Ranks fit in that range, so the big-M of n cuts off no solution.
"""

import itertools

import pyomo.environ as pyo
from pyomo.contrib.solver.common.factory import SolverFactory

from prefopt import Preorder, check_utility
from prefopt.generators import standard_example


def build(order: Preorder) -> pyo.ConcreteModel:
    """Classes are numbered as in `order.classes`."""
    number = {tied[0]: x for x, tied in enumerate(order.classes)}
    size, objectives = len(number), range(order.width)
    pairs = itertools.permutations(number, 2)
    apart = [(number[a], number[b]) for a, b in pairs if order.compare(a, b) not in ("better", "worse")]

    model = pyo.ConcreteModel()
    model.u = pyo.Var(range(size), objectives, bounds=(0, size - 1), initialize=0)
    model.ahead = pyo.Var(apart, objectives, domain=pyo.Binary)
    model.used = pyo.Var(objectives, domain=pyo.Binary)
    model.rules = pyo.ConstraintList()
    for k in objectives:
        model.rules.add(model.used[k] <= model.used[k - 1] if k else model.used[k] == 1)
        for better, worse in order.covers:
            model.rules.add(model.u[number[better], k] >= model.u[number[worse], k] + 1)
        for x, y in apart:
            model.rules.add(model.u[x, k] >= model.u[y, k] + 1 - size * (1 - model.ahead[x, y, k]))
            model.rules.add(model.ahead[x, y, k] + model.ahead[y, x, k] <= model.used[k])
    for x, y in apart:
        model.rules.add(sum(model.ahead[x, y, k] for k in objectives) >= 1)
    model.objective = pyo.Objective(expr=sum(model.used.values()))
    return model


if __name__ == "__main__":
    order = standard_example(3)
    model = build(order)
    dimension = round(SolverFactory("highs").solve(model, rel_gap=0).incumbent_objective)
    utility = {
        item: [round(model.u[x, k].value, 6) + 0.0 for k in range(dimension)]
        for x, tied in enumerate(order.classes)
        for item in tied
    }
    assert check_utility(order, utility).compatible
    print(f"{dimension} objectives, with the checked utility {utility}")
