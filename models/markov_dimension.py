"""The fewest reward components that give exactly an order, as a big-M Pyomo MILP.

G(x, k) = Σ_h r[h, s_h, a_h, k] is trajectory x's return in component k, and ahead[x, y, k] says that it exceeds y's.

    minimise    Σ_k used[k]
    subject to  G(x, k) ≥ G(y, k) + 1  for each cover x > y,    G(x, k) = G(y, k)  for each tie
                G(x, k) ≥ G(y, k) + 1 − M(1 − ahead[x, y, k])     for each incomparable (x, y), with M = HR + 1
                Σ_k ahead[x, y, k] ≥ 1
                ahead[x, y, k] + ahead[y, x, k] ≤ used[k]
                used[0] = 1,  used[k + 1] ≤ used[k],  0 ≤ r ≤ R

The optimum is the least among rewards of range R. It proves nothing about wider ones, which is why the package uses
cuts.
"""

import itertools

import numpy as np
import pyomo.environ as pyo
from pyomo.contrib.solver.common.factory import SolverFactory

from prefopt import Preorder, markov_dimension


def build(order: Preorder, trajectories: np.ndarray, components: int = 4, reach: int = 20) -> pyo.ConcreteModel:
    """The items are 0..N-1, and the trajectories all have the full length. `reach` is R."""
    steps = [[(h, s, a) for h, (s, a) in enumerate(trajectory)] for trajectory in trajectories.tolist()]
    leaders, slots = [tied[0] for tied in order.classes], range(components)
    apart = [(x, y) for x, y in itertools.permutations(leaders, 2) if order.compare(x, y) not in ("better", "worse")]

    model = pyo.ConcreteModel()
    model.r = pyo.Var(sorted({step for visited in steps for step in visited}), slots, bounds=(0, reach))
    model.ahead = pyo.Var(apart, slots, domain=pyo.Binary)
    model.used = pyo.Var(slots, domain=pyo.Binary)
    model.rules = pyo.ConstraintList()
    for k in slots:
        earned = [sum(model.r[*step, k] for step in visited) for visited in steps]
        model.rules.add(model.used[k] <= model.used[k - 1] if k else model.used[k] == 1)
        for better, worse in order.covers:
            model.rules.add(earned[better] >= earned[worse] + 1)
        for first, *others in order.classes:
            for other in others:
                model.rules.add(earned[other] == earned[first])
        for x, y in apart:
            model.rules.add(earned[x] >= earned[y] + 1 - (len(steps[x]) * reach + 1) * (1 - model.ahead[x, y, k]))
            model.rules.add(model.ahead[x, y, k] + model.ahead[y, x, k] <= model.used[k])
    for x, y in apart:
        model.rules.add(sum(model.ahead[x, y, k] for k in slots) >= 1)
    model.objective = pyo.Objective(expr=sum(model.used.values()))
    return model


if __name__ == "__main__":
    trajectories = np.array([[(0, a), (s, b)] for a, s in [(0, 0), (1, 0), (1, 1)] for b in (0, 1)])
    order = Preorder.from_pairs([(4, 0), (4, 2), (5, 2), (5, 3)], items=range(6))
    count = round(SolverFactory("highs").solve(build(order, trajectories), rel_gap=0).incumbent_objective)
    assert count == markov_dimension(order, trajectories).upper
    print(f"{count} reward components, as the package also finds, for an order of dimension 2")
