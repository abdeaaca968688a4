"""The heaviest up-set in OR-Tools' CP-SAT. `formulation.py` states it."""

from typing import Any

from ortools.sat.python import cp_model

from prefopt.backends.cpsat_formulation import CpSatFormulation
from prefopt.dominance.models.formulation import Upset, UpsetModel

_BITS = 48


class CpSatUpset(UpsetModel, CpSatFormulation[Upset]):
    """The weights are whole numbers: probabilities over their common denominator, cut to its leading 48 bits."""

    def _declare(self) -> None:
        shift = max(0, self._contest.scale.bit_length() - _BITS)
        weights = [count >> shift for count in self._contest.excess.tolist()]
        self.model = cp_model.CpModel()
        self.inside = [self.model.new_bool_var(f"inside[{element}]") for element in range(len(weights))]
        self.model.maximize(cp_model.LinearExpr.weighted_sum(self.inside, weights))
        # CP-SAT multiplies by this when it reports the objective, which is then a probability.
        self.model.proto.objective.scaling_factor *= (1 << shift) / self._contest.scale

    def _close_upward(self, better: int, worse: int) -> None:
        self.model.add_implication(self.inside[worse], self.inside[better])

    def _options(self) -> dict[str, Any]:
        # The relaxation is exact here, but CP-SAT puts implications in it only at this level.
        return {"linearization_level": 2, "add_lp_constraints_lazily": False, "num_workers": 1}
