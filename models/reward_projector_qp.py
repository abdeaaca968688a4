"""The 2025 paper's projector form of the utility-to-reward QP, in Pyomo.

B has a row of visits for each trajectory. The best reward for a utility u leaves the residual Au, where A = I − BB⁺.
The paper writes B⁺ with an inverse that does not exist, so the pseudo-inverse is used. A is symmetric and idempotent:

    η = minimise  uᵀAu
    subject to    u[x] ≥ u[y] + ε     for each cover x > y of a total order
                  u[x] = u[y]         for each tie
                  u[best] = 1,  u[worst] = 0

A is dense, so this suits a few hundred trajectories. For a partial order, solve it once for each extension of a
realizer.
"""

import numpy as np
import pyomo.environ as pyo
from pyomo.contrib.solver.common.factory import SolverFactory

from prefopt import Preorder, fit_reward


def build(order: Preorder, trajectories: np.ndarray, min_gap: float) -> pyo.ConcreteModel:
    """`u` is numbered as `order.items`, and the trajectories all have the full length."""
    count, horizon, _ = trajectories.shape
    visits = np.zeros((count, horizon, *(trajectories.max(axis=(0, 1)) + 1)))
    visits[np.arange(count)[:, None], np.arange(horizon), trajectories[..., 0], trajectories[..., 1]] = 1
    design = visits.reshape(count, -1)
    projector = np.eye(count) - design @ np.linalg.pinv(design)

    model = pyo.ConcreteModel()
    model.u = pyo.Var(range(count), bounds=(0, 1))
    u = dict(zip(order.items, model.u.values(), strict=True))
    model.rules = pyo.ConstraintList()
    model.rules.add(u[order.classes[0][0]] == 1)
    model.rules.add(u[order.classes[-1][0]] == 0)
    for better, worse in order.covers:
        model.rules.add(u[better] >= u[worse] + min_gap)
    for first, *others in order.classes:
        for other in others:
            model.rules.add(u[other] == u[first])
    terms = (projector[i, j] * model.u[i] * model.u[j] for i in range(count) for j in range(count))
    model.objective = pyo.Objective(expr=pyo.quicksum(terms))
    return model


if __name__ == "__main__":
    trajectories = np.array([[(0, first), (0, second)] for first in (0, 1) for second in (0, 1)])
    order = Preorder.from_rankings([[2, 1, 3, 0]], items=range(4))
    model = build(order, trajectories, 0.1)
    eta = SolverFactory("highs").solve(model, time_limit=60).incumbent_objective
    assert abs(eta - fit_reward(order, trajectories, min_gap=0.1).eta) < 1e-6
    print(f"eta {eta:.4f}, as the Newton solver also finds, at u = {[round(u.value, 4) for u in model.u.values()]}")
