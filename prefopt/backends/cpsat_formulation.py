"""Editable models in OR-Tools' CP-SAT."""

import contextlib
import dataclasses
from collections.abc import Iterator
from typing import Any

from ortools.sat.python import cp_model

from prefopt.backends.cpsat import solve_cpsat
from prefopt.backends.formulation import Formulation, Inspection, Result, Settings
from prefopt.backends.lookup import checked_options, log_stream
from prefopt.backends.outcome import Outcome
from prefopt.backends.run import Run
from prefopt.backends.solver import OnBound
from prefopt.errors import InputError
from prefopt.status import Status


class CpSatFormulation(Formulation[Result]):
    """A CP-SAT model. Its values are those of `solver`, the `CpSolver` that `solve` leaves, or else the model's hints.

    To decode a solve of your own, assign your `CpSolver` to `solver`. Hints that are newer than the last `solve`, and
    give every variable a value, come before that solve's values.
    """

    solver: Any = None
    _solved_model: Any = None

    def _options(self) -> dict[str, Any]:
        return {}

    def _built(self) -> None:
        self._own_objective = _objective_text(self.model)
        self._solved_values: list[int] = []
        self._solved_hints: dict[int, int] = {}
        self._values: dict[int, int] = {}

    def _has_own_objective(self) -> bool:
        return _objective_text(self.model) == self._own_objective

    def _run_solver(self, run: Run, on_bound: OnBound, settings: Settings) -> Outcome:
        if settings.solver not in (None, "cpsat"):
            raise InputError(
                f"This is a CP-SAT model, which the solver {settings.solver!r} cannot take. "
                "Leave out the solver, or build the Pyomo model with method='milp' or method='lp'."
            )
        # A copy is solved and kept, to tell later whether the model has changed.
        self._solved_model = model = self.model.clone()
        self._solved_hints = _hints(model)
        if not settings.warm_start:
            model.clear_hints()
        elif values := _solution_of(self.solver):
            _set_hints(model, dict(enumerate(values[: len(model.proto.variables)])) | _hints(model))
        parameters = self._options() | checked_options(settings.options)
        outcome, self.solver = solve_cpsat(model, run, on_bound=on_bound, log=log_stream(settings.log), **parameters)
        if parameters.get("fix_variables_to_their_hinted_value") and _hints(model):
            outcome = _without_proof(outcome)
        self._solved_values = _solution_of(self.solver) if outcome.solved else []
        self._values = dict(enumerate(self._solved_values))
        return outcome

    def _inspect(self) -> Inspection:
        as_solved = self._solved_model is not None and _text(self._solved_model) == _text(self.model)
        values, hints = _solution_of(self.solver), _hints(self.model)
        newer = hints != self._solved_hints and len(hints) == len(self.model.proto.variables)
        if newer and values == self._solved_values:
            values = []
        self._values = dict(enumerate(values)) or hints
        if as_solved and self._outcome and values and values == self._solved_values:
            return Inspection(True, True, None, self._outcome.objective)
        if not self._values:
            return Inspection(as_solved, has_values=False)
        if len(self._values) != len(self.model.proto.variables):
            return Inspection(as_solved, True, "there is not one value for each variable")
        # CP-SAT has no checker of its own, but with every variable fixed its presolve is one.
        fixed = self.model.clone()
        _set_hints(fixed, self._values)
        outcome, _ = solve_cpsat(fixed, Run(threads=1), fix_variables_to_their_hinted_value=True)
        fault = "they break a constraint or a domain" if outcome.status == Status.INFEASIBLE else None
        return Inspection(as_solved, True, fault, outcome.objective)

    def _value(self, variable: Any) -> float:
        return self._values[variable.index]

    def _suggest(self, variable: Any, value: float) -> None:
        self.model.add_hint(variable, round(value))

    @contextlib.contextmanager
    def _among_optima(self, best: Outcome) -> Iterator[None]:
        kept = self.model, self.solver, self._solved_model, self._solved_values
        # CP-SAT cannot take a constraint back, so they go into a copy, whose variables have the same numbers.
        self.model = self.model.clone()
        try:
            if self.model.proto.has_objective():
                objective = self.model.proto.objective
                terms = zip(objective.vars, objective.coeffs, strict=True)
                optimum = sum(weight * self._values[index] for index, weight in terms)
                objective.domain.clear()
                objective.domain.extend([optimum, optimum])
            yield
        finally:
            self.model, self.solver, self._solved_model, self._solved_values = kept

    def _flag(self) -> Any:
        return self.model.new_bool_var("")

    def _require(self, inequality: Any) -> None:
        self.model.add(inequality)


def _without_proof(outcome: Outcome) -> Outcome:
    """For a search of only part of the model, whose bound or "infeasible" says nothing of the rest."""
    return dataclasses.replace(outcome, status=Status.FEASIBLE if outcome.solved else Status.UNKNOWN, bound=None)


def _solution_of(solver: cp_model.CpSolver | None) -> list[int]:
    if solver is None:
        return []
    try:
        return list(solver.response_proto.solution)
    except RuntimeError:
        # It has not been run.
        return []


def _hints(model: cp_model.CpModel) -> dict[int, int]:
    if not model.proto.has_solution_hint():
        return {}
    return dict(zip(model.proto.solution_hint.vars, model.proto.solution_hint.values, strict=True))


def _set_hints(model: cp_model.CpModel, values: dict[int, int]) -> None:
    model.clear_hints()
    model.proto.solution_hint.vars.extend(list(values))
    model.proto.solution_hint.values.extend(list(values.values()))


def _text(model: cp_model.CpModel) -> str:
    bare = model.clone()
    bare.clear_hints()
    return str(bare.proto)


def _objective_text(model: cp_model.CpModel) -> str | None:
    integral = model.proto.has_objective() and not model.proto.has_floating_point_objective()
    return str(model.proto.objective) if integral else None
