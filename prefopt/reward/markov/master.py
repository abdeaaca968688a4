"""The assignment of critical pairs to components, as a Pyomo MILP or as incremental SAT.

Either is told only which sets of pairs cannot share a component. There is no big-M, so infeasibility is a proof.
"""

from typing import Protocol

import numpy as np

from prefopt.backends.run import Expired, Run
from prefopt.backends.solver import Tuning
from prefopt.order.poset import Ints
from prefopt.status import Status


class Master(Protocol):
    def add_pair(self, component: int | None = None) -> None:
        """One more pair, numbered in turn from 0, which needs a component: this one, if given."""

    def forbid(self, pairs: list[int]) -> None:
        """These pairs cannot all share a component."""

    def assign(self) -> Ints | None:
        """A component for each pair, or None if there is no way."""


class SatMaster:
    def __init__(self, components: int, run: Run) -> None:
        from prefopt.backends.sat import IncrementalSat

        self._sat, self._components, self._pairs = IncrementalSat(run), components, 0

    def add_pair(self, component: int | None = None) -> None:
        choices = range(self._components) if component is None else [component]
        self._sat.add([[self._variable(self._pairs, choice) for choice in choices]])
        self._pairs += 1

    def forbid(self, pairs: list[int]) -> None:
        self._sat.add([-self._variable(pair, choice) for pair in pairs] for choice in range(self._components))

    def assign(self) -> Ints | None:
        while (satisfiable := self._sat.solve_slice()) is None:
            pass
        if not satisfiable:
            return None
        values = np.zeros(self._pairs * self._components, dtype=bool)
        known = self._sat.values()[: len(values)]
        values[: len(known)] = known
        return values.reshape(self._pairs, -1).argmax(axis=1)

    def _variable(self, pair: int, component: int) -> int:
        return pair * self._components + component + 1


class MilpMaster:
    """A binary for each pair and component. The objective keeps as much as it can of the last assignment."""

    def __init__(self, components: int, run: Run) -> None:
        import pyomo.environ as pyo

        self._run, self._choices, self._last = run, range(components), list[int]()
        self.model = model = pyo.ConcreteModel("markov")
        model.takes = pyo.Var(pyo.Any, domain=pyo.Binary, dense=False)
        model.somewhere, model.cuts = pyo.ConstraintList(), pyo.ConstraintList()
        model.kept = pyo.Objective(expr=0, sense=pyo.maximize)

    def add_pair(self, component: int | None = None) -> None:
        pair = len(self.model.somewhere)
        self.model.somewhere.add(sum(self.model.takes[pair, choice] for choice in self._choices) == 1)
        if component is not None:
            self.model.takes[pair, component].setlb(1)

    def forbid(self, pairs: list[int]) -> None:
        for choice in self._choices:
            self.model.cuts.add(sum(self.model.takes[pair, choice] for pair in pairs) <= len(pairs) - 1)

    def assign(self) -> Ints | None:
        takes = self.model.takes
        self.model.kept.expr = sum(takes[pair, choice] for pair, choice in enumerate(self._last))
        # Any assignment will do, so the search need not prove that it keeps the most.
        outcome = self._run.solver.solve_model(self.model, self._run, Tuning(integer_gap=0.5))
        if outcome.status == Status.INFEASIBLE:
            return None
        if not outcome.solved:
            raise Expired
        values = [[takes[pair, choice].value for choice in self._choices] for pair in range(len(self.model.somewhere))]
        self._last = np.argmax(values, axis=1).tolist()
        return np.array(self._last)
