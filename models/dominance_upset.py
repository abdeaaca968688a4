"""Dominance as a least-weight up-set, in CP-SAT.

Lottery p dominates q when p(U) ≥ q(U) for every up-set U. With inside[x] saying that U holds item x:

    minimise    Σ_x (p[x] − q[x]) · inside[x]
    subject to  inside[y] ⇒ inside[x]      for each x at least as good as y

The empty set weighs 0, so p dominates exactly when the minimum is 0. Otherwise minus the minimum is the deficit.
CP-SAT needs whole numbers, so the probabilities are multiplied by their common denominator.
"""

import math
from fractions import Fraction

from ortools.sat.python import cp_model

from prefopt import Preorder, compare_lotteries


def build(order: Preorder, first: dict, second: dict) -> tuple[cp_model.CpModel, dict, int]:
    """The model, its variables by item, and the denominator of its objective. The lotteries hold Fractions."""
    weight = {item: Fraction(first.get(item, 0) - second.get(item, 0)) for item in order.items}
    scale = math.lcm(*(value.denominator for value in weight.values()))

    model = cp_model.CpModel()
    inside = {item: model.new_bool_var(f"inside[{item}]") for item in order.items}
    # The graph has the covers, and ties in both directions.
    for upper, lower in order.to_networkx().edges:
        model.add_implication(inside[lower], inside[upper])
    model.minimize(sum(int(weight[item] * scale) * inside[item] for item in order.items))
    return model, inside, scale


if __name__ == "__main__":
    order = Preorder.from_pairs([("tea", "water"), ("coffee", "water"), ("juice", "water")])
    first = {"tea": Fraction(1, 2), "juice": Fraction(1, 2)}
    second = {"water": Fraction(1, 2), "coffee": Fraction(1, 2)}
    model, inside, scale = build(order, first, second)
    solver = cp_model.CpSolver()
    assert solver.solve(model) == cp_model.OPTIMAL
    deficit = Fraction(-round(solver.objective_value), scale)
    assert deficit == compare_lotteries(order, first, second).deficit
    upset = [item for item in order.items if solver.value(inside[item])]
    print(f"deficit {deficit} on the up-set {upset}, as the maximum flow also finds")
