"""Too few objectives, in OR-Tools' CP-SAT. `formulation.py` states the model."""

from typing import Any

from ortools.sat.python import cp_model

from prefopt.backends.cpsat_formulation import CpSatFormulation
from prefopt.dimension.approximate.models.formulation import ApproximationModel
from prefopt.dimension.approximate.proofs import CpSatBound
from prefopt.dimension.approximate.result import ApproximateUtility


class CpSatApproximation(ApproximationModel, CpSatFormulation[ApproximateUtility]):
    method = "cpsat"
    _proof = CpSatBound

    def _declare(self) -> None:
        self.model = cp_model.CpModel()

    def _variable(self, family: str, index: tuple[int, ...]) -> Any:
        return self.model.new_bool_var(f"{family}{list(index)}")

    def _negated(self, variable: Any) -> Any:
        return ~variable

    def _clause(self, family: str, literals: list[Any]) -> None:
        self.model.add_bool_or(literals)

    def _row(self, family: str, inequality: Any) -> None:
        self.model.add(inequality)

    def _minimise(self, variables: list[Any], weights: list[int]) -> None:
        self.model.minimize(cp_model.LinearExpr.weighted_sum(variables, weights))

    def _options(self) -> dict[str, Any]:
        if self._labelled:
            return {"linearization_level": 0}
        # Annealing has found a good utility already, so one worker goes to the core-guided search for the bound.
        return {"optimize_with_core": True, "linearization_level": 0, "num_workers": 1}
