"""The heaviest up-set as a Pyomo linear program. `formulation.py` states it."""

from typing import Any

import pyomo.environ as pyo

from prefopt.backends.formulation import PyomoFormulation
from prefopt.dominance.models.formulation import Upset, UpsetModel


class LpUpset(UpsetModel, PyomoFormulation[Upset]):
    """The objective is the deficit times the number of classes, which keeps it clear of HiGHS's tolerances."""

    def _declare(self) -> None:
        size, scale = len(self._contest.excess), self._contest.scale
        self.model = model = pyo.ConcreteModel("dominance")
        self.inside = model.inside = pyo.Var(range(size), bounds=(0, 1), initialize=0)
        model.closed = pyo.Constraint(pyo.Any)
        weights = (size * count / scale for count in self._contest.excess.tolist())
        deficit = pyo.quicksum(weight * model.inside[element] for element, weight in enumerate(weights))
        model.deficit = pyo.Objective(expr=deficit, sense=pyo.maximize)

    def _close_upward(self, better: int, worse: int) -> None:
        self.model.closed[better, worse] = self.inside[better] >= self.inside[worse]

    def _value(self, variable: Any) -> float:
        return variable.value
