"""Order dimension by explicit linear orders, in CP-SAT.

before[k, x, y] says that order k puts x before y, and used[k] that order k counts.

    minimise    Σ_k used[k]
    subject to  before[k, x, y] = ¬before[k, y, x]
                before[k, x, y] ∧ before[k, y, z] ⇒ before[k, x, z]
                before[k, x, y]                                       for each x better than y
                ∨_k (used[k] ∧ before[k, x, y])                       for each incomparable (x, y)
                used[0],  used[k + 1] ⇒ used[k]

The width is always enough orders. The model has n³ clauses for each, so it suits a few dozen items.
"""

import itertools

from ortools.sat.python import cp_model

from prefopt import Preorder, check_utility
from prefopt.generators import standard_example


def build(order: Preorder) -> tuple[cp_model.CpModel, dict]:
    """The model and its `before` literals, over the first item of each class."""
    items, orders = [tied[0] for tied in order.classes], range(order.width)
    model = cp_model.CpModel()
    used = [model.new_bool_var(f"used[{k}]") for k in orders]
    before = {}
    for k in orders:
        for x, y in itertools.combinations(items, 2):
            before[k, x, y] = model.new_bool_var("")
            before[k, y, x] = ~before[k, x, y]
        for x, y, z in itertools.permutations(items, 3):
            model.add_bool_or(~before[k, x, y], ~before[k, y, z], before[k, x, z])
        for better, worse in order.covers:
            model.add_bool_or(before[k, better, worse])
    for x, y in itertools.permutations(items, 2):
        if order.compare(x, y) not in ("better", "worse"):
            shown = [model.new_bool_var("") for _ in orders]
            for k in orders:
                model.add_bool_and(used[k], before[k, x, y]).only_enforce_if(shown[k])
            model.add_bool_or(shown)
    model.add_bool_or(used[0])
    for earlier, later in itertools.pairwise(used):
        model.add_implication(later, earlier)
    model.minimize(sum(used))
    return model, before


if __name__ == "__main__":
    order = standard_example(3)
    model, before = build(order)
    solver = cp_model.CpSolver()
    assert solver.solve(model) == cp_model.OPTIMAL
    dimension = round(solver.objective_value)
    utility = {
        x: [sum(solver.value(before[k, x, y]) for y in order.items if y != x) for k in range(dimension)]
        for x in order.items
    }
    assert check_utility(order, utility).compatible
    print(f"dimension {dimension}, with the checked utility {utility}")
