"""Optimality over all history-dependent stochastic policies, as one Pyomo linear program.

    maximise    Σ_e lift[e]
    subject to  Σ_a play[n, a] = the mass that arrives at n                      for each decision n
                the mass that ends in c = the policy's own mass in c + lift into c − lift out of c    for each class c
                play ≥ 0,  lift ≥ 0 on each cover, from worse to better

The optimum is 0 exactly when no policy strictly dominates the given one. The duals of the class rows are a utility that
rises by at least 1 along each cover, and that the solution maximises.
"""

from collections.abc import Hashable
from typing import Any

import numpy as np
import pyomo.environ as pyo
from pyomo.core.expr import LinearExpression

from prefopt import limits
from prefopt.backends.formulation import PyomoFormulation
from prefopt.backends.outcome import Outcome
from prefopt.backends.run import Run
from prefopt.dominance.verdict import Verdict
from prefopt.errors import InputError
from prefopt.mdp.instance import Instance, subject_of, whole_order
from prefopt.mdp.policy import Policy
from prefopt.mdp.probability import Distribution
from prefopt.order.preorder import item_positions, quotient_of

_MANY_COVERS = 20_000


class OptimalityModel(PyomoFormulation[Policy]):
    """`decode` gives the policy found, which dominates the given one at least weakly.

    All masses are multiplied by `scale`. Unscaled, they fall below HiGHS's tolerances, and it calls the model
    infeasible.
    """

    def __init__(self, instance: Instance, distribution: Distribution, run: Run) -> None:
        subject = subject_of(instance)
        self._instance, self._graph, self._order = instance, subject.graph.in_floats, whole_order(instance)
        quotient = quotient_of(self._order)
        nodes, classes, covers = len(self._graph.nodes), quotient.poset.size, quotient.poset.covers.tolist()
        limits.MODEL_ROWS.require(nodes + classes, "The model of this instance has")
        self.scale = float(max(len(self._graph.leaves), 1000))
        self.options: dict[str, Any] = {"primal_feasibility_tolerance": 1e-9, "dual_feasibility_tolerance": 1e-9}
        # Interior point with crossover overtakes the simplex method on large models, often five times over.
        self.options["solver"] = "ipm" if len(covers) > _MANY_COVERS else "simplex"
        self.model = model = pyo.ConcreteModel("optimality")
        model.dual = pyo.Suffix(direction=pyo.Suffix.IMPORT)
        model.play = pyo.Var(range(nodes), range(len(instance.mdp.actions)), domain=pyo.NonNegativeReals)
        model.lift = pyo.Var(range(len(covers)), domain=pyo.NonNegativeReals)
        model.gain = pyo.Objective(expr=LinearExpression(list(model.lift.values())), sense=pyo.maximize)

        # Rows 0..nodes-1 are decisions and the rest are classes. A negative target indexes its leaf's row.
        leaf_class = quotient.class_of[item_positions(self._order, subject.leaf_keys)]
        row_of = [*range(nodes), *(nodes + leaf_class[::-1]).tolist()]
        terms: list[list[Any]] = [[] for _ in range(nodes + classes)]
        sides = np.zeros(nodes + classes)
        own = quotient.class_of[item_positions(self._order, distribution)]
        np.add.at(sides, nodes + own, [float(mass) for mass in distribution.values()])
        for target, chance in self._graph.start:
            sides[row_of[target]] -= chance
        for (node, action), variable in model.play.items():
            terms[node].append(-1.0 * variable)
            for target, chance in self._graph.moves[node][action]:
                terms[row_of[target]].append(chance * variable)
        for (better, worse), variable in zip(covers, model.lift.values(), strict=True):
            terms[nodes + better].append(-1.0 * variable)
            terms[nodes + worse].append(variable)
        model.decision, model.balance = pyo.Constraint(pyo.Any), pyo.Constraint(pyo.Any)
        for row, side in enumerate((self.scale * sides).tolist()):
            run.check()
            if terms[row]:
                family, index = (model.decision, row) if row < nodes else (model.balance, row - nodes)
                family[index] = LinearExpression(terms[row]) == side

    def probability(self, item: Hashable) -> Any:
        """The Pyomo expression for the probability that the new policy gives to this trajectory or outcome."""
        item_positions(self._order, [item])
        leaves = {~leaf for leaf, key in enumerate(subject_of(self._instance).leaf_keys) if key == item}
        terms = [
            chance / self.scale * variable
            for (node, action), variable in self.model.play.items()
            for target, chance in self._graph.moves[node][action]
            if target in leaves
        ]
        if not terms:
            raise InputError(f"No choice leads to {item!r}, so its probability is the same under every policy.")
        return pyo.quicksum(terms) + sum(chance for target, chance in self._graph.start if target in leaves)

    def _options(self) -> dict[str, Any]:
        return self.options

    def _verdict(self, tolerance: float) -> Verdict:
        quotient, model = quotient_of(self._order), self.model
        plays = np.array([variable.value for variable in model.play.values()]).reshape(
            -1, len(self._instance.mdp.actions)
        )
        values = np.zeros(quotient.poset.size)
        for element, row in model.balance.items():
            values[element] = -model.dual.get(row, 0.0)
        return Verdict(self._instance, plays, values[quotient.class_of], tolerance)

    def _decode(self, outcome: Outcome) -> Policy:
        return self._verdict(0.0).solution()
