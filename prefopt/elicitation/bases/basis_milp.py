"""The best basis as a MILP, which checks the spanning tree by another route."""

import numpy as np
import pyomo.environ as pyo

from prefopt.backends.run import Run
from prefopt.errors import SolverError
from prefopt.limits import Limit
from prefopt.order.poset import Floats, Ints
from prefopt.status import Status

MILP_CELLS = Limit(64, "state-action pairs in a stage", "Use method 'tree', which gives the same index.")
_SECONDS = 60


def best_basis_by_milp(cells: int, pairs: Ints, weights: Floats) -> Ints:
    """The positions, among `pairs`, of a spanning tree whose least weight is greatest."""
    MILP_CELLS.require(cells, "This MILP has")
    # Only the order of the weights matters, and whole ranks keep the solver's tolerances out of it.
    model = _model(cells, pairs.tolist(), np.unique(-weights, return_inverse=True)[1].tolist())
    with Run(_SECONDS, threads=1) as run:
        outcome = run.solver.solve_model(model, run)
    if run.interrupted:
        raise KeyboardInterrupt
    if outcome.status != Status.OPTIMAL:
        raise SolverError(f"The MILP proved no basis best within {_SECONDS} seconds. Use method 'tree'.")
    return np.flatnonzero([model.chosen[edge].value > 0.5 for edge in model.edges])


def _model(cells: int, pairs: list[list[int]], ranks: list[int]) -> pyo.ConcreteModel:
    """Choose SA−1 edges that can carry a unit from cell 0 to each other cell, so as to minimise the worst rank."""
    model = pyo.ConcreteModel()
    model.edges = pyo.RangeSet(0, len(pairs) - 1)
    model.levels = pyo.RangeSet(0, max(ranks))
    model.chosen = pyo.Var(model.edges, domain=pyo.Binary)
    model.reached = pyo.Var(model.levels, domain=pyo.Binary)
    model.flow = pyo.Var(model.edges)
    model.worst_rank = pyo.Objective(expr=sum(model.reached.values()))
    rules = model.rules = pyo.ConstraintList()
    rules.add(sum(model.chosen.values()) == cells - 1)
    for level in range(max(ranks)):
        rules.add(model.reached[level] >= model.reached[level + 1])
    inflow = [0] * cells
    for edge, (left, right) in enumerate(pairs):
        rules.add(model.chosen[edge] <= model.reached[ranks[edge]])
        rules.add(model.flow[edge] <= (cells - 1) * model.chosen[edge])
        rules.add(model.flow[edge] >= -(cells - 1) * model.chosen[edge])
        inflow[left] -= model.flow[edge]
        inflow[right] += model.flow[edge]
    for cell in range(1, cells):
        rules.add(inflow[cell] == 1)
    return model
