"""The paper's quadratic program in Pyomo, in its sparse form.

    minimise    Σ_j Σ_τ (u[class of τ, j] − Σ_h r[h, s_h, a_h, j] − offset[j])²
    subject to  u[x, j] ≥ u[y, j] + ε      when x comes just before y in extension j
                u[first, j] = 1,  u[last, j] = 0

All variables are multiplied by `scale`, at least the number of classes, since HiGHS fails on an ε near its tolerances.
"""

import itertools
from collections.abc import Hashable
from typing import Any

import numpy as np
import pyomo.environ as pyo
from scipy import sparse

from prefopt import limits
from prefopt.backends.formulation import PyomoFormulation
from prefopt.backends.outcome import Outcome
from prefopt.backends.run import Run
from prefopt.backends.solver import Tuning
from prefopt.errors import InputError
from prefopt.order.preorder import Preorder, item_positions, quotient_of
from prefopt.reward.design import Design
from prefopt.reward.fit.ladder import Ladder
from prefopt.reward.fit.newton import Component
from prefopt.reward.fit.result import RewardResult, fitted
from prefopt.status import Status


class RewardModel(PyomoFormulation[RewardResult]):
    """`reward`, `utility` and `offset` give expressions in the user's units, for side constraints."""

    # The usual 1e-7 pulls the solution toward 0 by more than the gap that is to be certified.
    _tuning = Tuning(regularisation=1e-9)

    def __init__(self, order: Preorder, design: Design, ladders: list[Ladder], source: str, run: Run) -> None:
        self._order, self._design, self._ladders, self._source = order, design, ladders, source
        quotient = quotient_of(order)
        classes, entries, objectives = quotient.poset.size, design.matrix.shape[1], range(len(ladders))
        limits.MODEL_ROWS.require(len(ladders) * (classes + design.matrix.nnz), "The model of this fit has")
        # HiGHS fails on a larger scale too. A gap that would need one is restored when the solution is decoded.
        lifting = 0.01 / ladders[0].gap
        self.scale = max(float(classes), lifting if lifting <= 1e8 else 0.0)
        self.model = model = pyo.ConcreteModel("reward")
        model.u = pyo.Var(range(classes), objectives, bounds=(0, self.scale))
        # The last entry is the offset. A side constraint can make it matter even where it is otherwise redundant.
        model.r = pyo.Var(range(entries + 1), objectives, initialize=0)
        model.step = pyo.Constraint(pyo.Any)

        count = len(order)
        members = sparse.csr_array((np.ones(count), (np.arange(count), quotient.class_of)))
        residual = sparse.hstack([members, -design.matrix, sparse.csr_array(-np.ones((count, 1)))], format="csr")
        square = sparse.coo_array(sparse.triu(residual.T @ residual))
        products = list(
            zip(
                (square.data * (1 + (square.row != square.col))).tolist(),
                square.row.tolist(),
                square.col.tolist(),
                strict=True,
            )
        )
        terms = []
        for j, ladder in enumerate(ladders):
            listed = ladder.extension.tolist()
            model.u[listed[0], j].setlb(self.scale)
            model.u[listed[-1], j].setub(0)
            for better, worse in itertools.pairwise(listed):
                run.check()
                model.step[better, j] = model.u[better, j] - model.u[worse, j] >= self.scale * ladder.gap
            variables = [*(model.u[x, j] for x in range(classes)), *(model.r[e, j] for e in range(entries + 1))]
            for weight, first, second in products:
                run.check()
                terms.append(weight * variables[first] * variables[second])
        model.scaled_eta = pyo.Objective(expr=pyo.quicksum(terms))

    def reward(self, stage: int, state: int, action: int, objective: int = 0) -> Any:
        """The entry `reward[stage, state, action, objective]` of the result. Some trajectory must visit it."""
        return self.model.r[self._design.column_of(stage, state, action), self._known(objective)] / self.scale

    def rewards(self) -> list[Any]:
        """Every visited entry of every objective, for bounds on them all."""
        entries = self._design.matrix.shape[1]
        return [variable / self.scale for (entry, _), variable in self.model.r.items() if entry < entries]

    def offset(self, objective: int = 0) -> Any:
        return self.model.r[self._design.matrix.shape[1], self._known(objective)] / self.scale

    def utility(self, item: Hashable, objective: int = 0) -> Any:
        element = int(quotient_of(self._order).class_of[item_positions(self._order, [item])[0]])
        return self.model.u[element, self._known(objective)] / self.scale

    def _known(self, objective: int) -> int:
        if objective not in range(len(self._ladders)):
            raise InputError(f"There is no objective {objective!r}; they run from 0 to {len(self._ladders) - 1}.")
        return objective

    def _solution(self, objective: int) -> tuple[np.ndarray, np.ndarray]:
        """The utility by trajectory, and the coefficients."""
        utility, coefficients = (
            np.array([variable.value for variable in family[:, objective]]) / self.scale
            for family in (self.model.u, self.model.r)
        )
        return utility[quotient_of(self._order).class_of], coefficients

    def _decode(self, outcome: Outcome) -> RewardResult:
        components = []
        for objective in range(len(self._ladders)):
            utility, coefficients = self._solution(objective)
            if not self._ladders[objective].rises(utility):
                # The solver may miss a gap that is finer than its tolerance.
                utility = self._ladders[objective].nearest(utility).utility
            eta = float(np.sum((utility - self._design.returns(coefficients)) ** 2))
            # The dual bound knows nothing of side constraints, so here optimality rests on HiGHS's word.
            components.append(Component(utility, coefficients, eta, eta if outcome.status == Status.OPTIMAL else 0.0))
        gap = self._ladders[0].gap
        return fitted(
            self._order, self._design, components, gap, self._source, "qp", outcome.stopped, outcome.solver_seconds
        )
