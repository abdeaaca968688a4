"""The best utility with too few objectives, in CP-SAT, with its values as variables.

It keeps every preference and tie. An incomparable pair is kept only if each item is ahead in some objective:

    minimise    Σ missed[x, y]                                over incomparable items, both ways round
    subject to  u[x, k] > u[y, k]  for each cover x > y,      u[x, k] = u[y, k]  for each tie
                ahead[x, y, k]  ⇒  u[x, k] > u[y, k]
                missed[x, y] ∨ ⋁_k ahead[x, y, k]

A pair that is level everywhere would count twice, but an optimum has none: parting the two loses nothing.
"""

import itertools

from ortools.sat.python import cp_model

from prefopt import Preorder, approximate_utility
from prefopt.generators import standard_example


def build(order: Preorder, objectives: int) -> cp_model.CpModel:
    model, slots = cp_model.CpModel(), range(objectives)
    u = {}
    for tied in order.classes:
        values = [model.new_int_var(0, len(order.classes) - 1, "") for _ in slots]
        u |= dict.fromkeys(tied, values)
    for (better, worse), k in itertools.product(order.covers, slots):
        model.add(u[better][k] > u[worse][k])
    missed = []
    for x, y in itertools.permutations(order.items, 2):
        if order.compare(x, y) not in ("better", "worse", "tied"):
            ahead = [model.new_bool_var("") for _ in slots]
            for k in slots:
                model.add(u[x][k] > u[y][k]).only_enforce_if(ahead[k])
            missed.append(model.new_bool_var(""))
            model.add_bool_or(missed[-1], *ahead)
    model.minimize(sum(missed))
    return model


if __name__ == "__main__":
    order, solver = standard_example(3), cp_model.CpSolver()
    assert solver.solve(build(order, 2)) == cp_model.OPTIMAL
    wrong = round(solver.objective_value)
    assert wrong == approximate_utility(order, 2).upper
    print(f"two objectives must order {wrong} of the incomparable pairs, as the package also finds")
