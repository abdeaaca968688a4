"""The critical-pair model in OR-Tools' CP-SAT. `formulation.py` states it."""

import itertools
from typing import Any

from ortools.sat.python import cp_model

from prefopt.backends.cpsat_formulation import CpSatFormulation
from prefopt.backends.run import Run
from prefopt.dimension.models.formulation import DimensionModel
from prefopt.dimension.proofs import CpSatBound
from prefopt.dimension.result import DimensionResult


class CpSatDimension(DimensionModel, CpSatFormulation[DimensionResult]):
    """`level`, `used` and `reverses` are dictionaries of CP-SAT variables."""

    method = "cpsat"
    _proof = CpSatBound
    _least_lead = 1

    def _declare(self, run: Run) -> None:
        self.model = model = cp_model.CpModel()
        objectives, top = range(self.objectives), self._classes - 1
        self.used = {k: model.new_bool_var(f"used[{k}]") for k in objectives}
        self.level, self.reverses = {}, {}
        for x in range(top + 1):
            run.check()
            self.level.update({(x, k): model.new_int_var(0, top, f"level[{x},{k}]") for k in objectives})
        self._fix(self.used[0])
        for earlier, later in itertools.pairwise(self.used.values()):
            model.add_implication(later, earlier)
        model.minimize(sum(self.used.values()))

    def _respect_cover(self, objective: int, better: int, worse: int) -> None:
        self.model.add(self.level[better, objective] > self.level[worse, objective])

    def _reverse_pair(self, objective: int, pair: int, raised: int, lowered: int) -> None:
        chosen = self.reverses[pair, objective] = self.model.new_bool_var(f"reverses[{pair},{objective}]")
        self.model.add(self.level[raised, objective] > self.level[lowered, objective]).only_enforce_if(chosen)
        self.model.add_implication(chosen, self.used[objective])

    def _separate(self, objective: int, pair: int, other: int) -> None:
        self.model.add_bool_or(~self.reverses[pair, objective], ~self.reverses[other, objective])

    def _reverse_somewhere(self, pair: int) -> None:
        self.model.add_bool_or(self.reverses[pair, objective] for objective in range(self.objectives))

    def _fix(self, variable: Any) -> None:
        self.model.add_bool_or(variable)

    def _options(self) -> dict[str, Any]:
        # On colouring models the LP and the preprocessing cost more than they save.
        return {"linearization_level": 0, "cp_model_probing_level": 0, "symmetry_level": 0, "cp_model_presolve": False}
