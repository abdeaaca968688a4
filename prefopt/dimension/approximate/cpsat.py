"""The exact model of a utility with too few objectives, in CP-SAT.

    minimise    Σ size[x] size[y] missed[x, y]                       over incomparable x and y, both ways round
    subject to  before[x, y, k] ∨ before[y, z, k] ∨ before[z, x, k]  for each triple, both ways round
                missed[x, y] ∨ ⋁_k before[x, y, k]

`before[y, x, k]` is the negation of `before[x, y, k]`, and is a constant for a comparable pair. Strict orders lose
nothing: breaking an objective's ties along the order keeps every preference and every reversal.
"""

import itertools
from typing import Any

import numpy as np
from ortools.sat.python import cp_model

from prefopt.backends.cpsat import solve_cpsat
from prefopt.backends.outcome import whole_bound
from prefopt.backends.run import Run
from prefopt.dimension.approximate.annealing import Approximation
from prefopt.dimension.approximate.proofs import CpSatBound
from prefopt.order.poset import Ints

# Annealing has found a good utility already, so one worker goes to the core-guided search that raises the bound.
_OPTIONS: dict[str, Any] = {"optimize_with_core": True, "linearization_level": 0, "num_workers": 1}


class ApproximationModel:
    def __init__(self, best: Approximation, run: Run) -> None:
        self._best, self._run = best, run
        self._objectives, self._size = range(len(best.extensions)), best.poset.size
        self._apart = [(x, y) for x, y in np.argwhere(best.apart).tolist()]
        self.model = cp_model.CpModel()
        self._before = [self._linear_order() for _ in self._objectives]
        self._missed = {pair: self.model.new_bool_var("") for pair in self._apart}
        for (x, y), missed in self._missed.items():
            self.model.add_bool_or([missed, *(before[x][y] for before in self._before)])
        weights = [int(best.sizes[x] * best.sizes[y]) for x, y in self._apart]
        self.model.minimize(cp_model.LinearExpr.weighted_sum(list(self._missed.values()), weights))

    def solve(self) -> None:
        """Move the bounds of the approximation."""
        # The callback hears bounds even when no solution comes back.
        bounds = [0.0]
        outcome, solver = solve_cpsat(self.model, self._run, on_bound=bounds.append, **_OPTIONS)
        if outcome.solved:
            self._best.offer(self._extensions(solver))
        self._best.offer_proof(CpSatBound(whole_bound(max(*bounds, outcome.bound or 0))))

    def _linear_order(self) -> list[list[Any]]:
        before: list[list[Any]] = self._best.poset.matrix.tolist()
        for x, y in self._apart:
            if x < y:
                before[x][y] = self.model.new_bool_var("")
                before[y][x] = ~before[x][y]
        for x, y in itertools.combinations(range(self._size), 2):
            self._run.check()
            for z in range(y + 1, self._size):
                for ring in ((before[x][y], before[y][z], before[z][x]), (before[y][x], before[z][y], before[x][z])):
                    if ring[0] is not True and ring[1] is not True and ring[2] is not True:
                        self.model.add_bool_or([literal for literal in ring if literal is not False])
        return before

    def _extensions(self, solver: cp_model.CpSolver) -> Ints:
        beaten = [[sum(map(solver.boolean_value, row)) for row in before] for before in self._before]
        return np.argsort(-np.array(beaten), axis=1)
