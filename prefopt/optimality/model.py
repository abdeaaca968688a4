"""The optimality program as a Pyomo model. `program.py` states it."""

import itertools
from collections.abc import Hashable
from typing import Any

import numpy as np
import pyomo.environ as pyo
from pyomo.core.expr import LinearExpression

from prefopt.backends.formulation import PyomoFormulation
from prefopt.backends.outcome import Outcome
from prefopt.backends.run import Run
from prefopt.errors import InputError
from prefopt.mdp.graph import START
from prefopt.mdp.instance import subject_of, whole_order
from prefopt.mdp.policy import Policy
from prefopt.optimality.program import Program
from prefopt.optimality.verdict import Verdict
from prefopt.order.preorder import item_positions
from prefopt.status import Status


class OptimalityModel(PyomoFormulation[Policy]):
    """`decode` gives the policy found, which dominates the given one at least weakly.

    All masses are multiplied by `scale`.
    """

    def __init__(self, program: Program, run: Run) -> None:
        self._program, self._instance = program, program.instance
        self.scale, self._tuning = program.scale, program.tuning
        self._graph, self._order = subject_of(self._instance).graph, whole_order(self._instance)
        nodes, matrix = program.nodes, program.matrix
        self.model = model = pyo.ConcreteModel("optimality")
        model.dual = pyo.Suffix(direction=pyo.Suffix.IMPORT)
        model.play = pyo.Var(range(nodes), range(program.actions), domain=pyo.NonNegativeReals)
        model.lift = pyo.Var(range(matrix.shape[1] - len(model.play)), domain=pyo.NonNegativeReals)
        model.gain = pyo.Objective(expr=LinearExpression(list(model.lift.values())), sense=pyo.maximize)

        variables = [*model.play.values(), *model.lift.values()]
        entries = zip(matrix.data.tolist(), matrix.indices.tolist(), strict=True)
        model.decision, model.balance = pyo.Constraint(pyo.Any), pyo.Constraint(pyo.Any)
        for row, (count, side) in enumerate(zip(np.diff(matrix.indptr).tolist(), program.sides.tolist(), strict=True)):
            run.check()
            if terms := [entry * variables[column] for entry, column in itertools.islice(entries, count)]:
                family, index = (model.decision, row) if row < nodes else (model.balance, row - nodes)
                family[index] = LinearExpression(terms) == side

    def probability(self, item: Hashable) -> Any:
        """The Pyomo expression for the probability that the new policy gives to this trajectory or outcome."""
        item_positions(self._order, [item])
        graph, keys = self._graph, subject_of(self._instance).leaf_keys
        leaves = [graph.node_count + leaf for leaf, key in enumerate(keys) if key == item]
        into = np.isin(graph.arcs.targets, leaves)
        arcs = list(zip(graph.arcs.choices[into].tolist(), graph.arcs.chances[into].tolist(), strict=True))
        terms = [
            chance / self.scale * self.model.play[divmod(choice, len(graph.actions))]
            for choice, chance in arcs
            if choice != START
        ]
        if not terms:
            raise InputError(f"No choice leads to {item!r}, so its probability is the same under every policy.")
        return pyo.quicksum(terms) + sum(chance for choice, chance in arcs if choice == START)

    def _attempt(self, run: Run, tolerance: float) -> tuple[Outcome, Verdict | None]:
        outcome = self._solve_in(run)
        return outcome, self._verdict(tolerance) if outcome.status == Status.OPTIMAL else None

    def _verdict(self, tolerance: float) -> Verdict:
        program, model = self._program, self.model
        duals = np.zeros(len(program.sides) - program.nodes)
        for element, row in model.balance.items():
            duals[element] = model.dual.get(row, 0.0)
        return program.verdict(np.array([variable.value for variable in model.play.values()]), duals, tolerance)

    def _decode(self, outcome: Outcome) -> Policy:
        return self._verdict(0.0).solution()
