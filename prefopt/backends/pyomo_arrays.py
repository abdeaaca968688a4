"""A Pyomo model as arrays for a solver, and the solver's answer back in the model."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyomo.environ as pyo
from pyomo.common.collections import ComponentMap
from pyomo.common.errors import InfeasibleConstraintException
from pyomo.repn import generate_standard_repn
from pyomo.repn.plugins.standard_form import LinearStandardFormCompiler, StandardFormFormat
from scipy import sparse

from prefopt.backends.outcome import Outcome
from prefopt.backends.run import Expired, Run
from prefopt.backends.solver import Arrays, OnBound, Solution, Solver, Tuning
from prefopt.errors import InputError, SolverError
from prefopt.status import Status, Stopped


@dataclass(frozen=True)
class Compiled:
    """The variable behind each column of `arrays`, and the constraint behind each row."""

    variables: list[Any]
    constraints: list[Any]
    arrays: Arrays


def solve_through_arrays(
    solver: Solver, model: pyo.ConcreteModel, run: Run, tuning: Tuning, warm_start: bool, on_bound: OnBound
) -> Outcome:
    try:
        compiled = run.supervise(lambda: _compile(model))
        start = np.array([variable.value for variable in compiled.variables], dtype=float) if warm_start else None
        solution = solver.solve_arrays(compiled.arrays, run, tuning, start=start, on_bound=on_bound)
    except Expired:
        return Outcome(Status.UNKNOWN, run.stopped(False))
    except InfeasibleConstraintException:
        return Outcome(Status.INFEASIBLE, run.stopped(True))
    outcome = solution.outcome
    if outcome.status == Status.UNKNOWN and outcome.stopped == Stopped.FINISHED:
        raise SolverError(f"{solver.title} found no solution within its tolerances.")
    if outcome.solved:
        _unload(solution, compiled, model)
    return outcome


def _compile(model: pyo.ConcreteModel) -> Compiled:
    objectives = list(model.component_data_objects(pyo.Objective, active=True))
    if len(objectives) != 1:
        raise InputError(f"The model has {len(objectives)} active objectives; leave exactly one active.")
    objective = objectives[0]
    terms = generate_standard_repn(objective.expr, quadratic=True)
    if terms.nonlinear_expr is not None:
        raise InputError("The objective is neither linear nor quadratic, so HiGHS cannot take it.")
    # The compiler takes linear expressions only, so it sees the constraints alone.
    objective.deactivate()
    try:
        form = LinearStandardFormCompiler().write(model, format=StandardFormFormat.MIXED_STANDARD_FORM, set_sense=None)
    except ValueError as error:
        raise InputError(f"HiGHS takes linear constraints only. {error}") from error
    finally:
        objective.activate()

    variables = list(form.columns)
    column = {id(variable): index for index, variable in enumerate(variables)}
    for variable in (*terms.linear_vars, *(variable for pair in terms.quadratic_vars for variable in pair)):
        if column.setdefault(id(variable), len(variables)) == len(variables):
            variables.append(variable)
    lower, upper = np.array([variable.bounds for variable in variables], dtype=float).reshape(-1, 2).T
    integer = np.array([variable.is_integer() for variable in variables], dtype=bool)
    sense, side = np.array([row.bound_type for row in form.rows]), np.asarray(form.rhs, dtype=float)
    matrix = sparse.csc_array(form.A)
    matrix.resize((len(side), len(variables)))
    cost = np.zeros(len(variables))
    cost[[column[id(variable)] for variable in terms.linear_vars]] = terms.linear_coefs
    arrays = Arrays(
        cost,
        matrix,
        rows=(np.where(sense <= 0, side, -math.inf), np.where(sense >= 0, side, math.inf)),
        columns=(np.where(np.isnan(lower), -math.inf, lower), np.where(np.isnan(upper), math.inf, upper)),
        maximise=objective.sense == pyo.maximize,
        offset=terms.constant,
        integer=integer if integer.any() else None,
        hessian=_hessian(terms, column),
    )
    return Compiled(variables, [row.constraint for row in form.rows], arrays)


def _hessian(terms: Any, column: dict[int, int]) -> Any:
    if not terms.quadratic_vars:
        return None
    ends = np.array([(column[id(first)], column[id(second)]) for first, second in terms.quadratic_vars]).T
    half = sparse.coo_array((np.array(terms.quadratic_coefs, dtype=float), ends), shape=(len(column), len(column)))
    return half + half.T


def _unload(solution: Solution, compiled: Compiled, model: pyo.ConcreteModel) -> None:
    assert solution.values is not None
    for variable, value in zip(compiled.variables, solution.values.tolist(), strict=True):
        variable.set_value(value, skip_validation=True)
    if solution.duals is not None and isinstance(model.component("dual"), pyo.Suffix):
        duals = ComponentMap()
        # A two-sided constraint is two rows, of which at most one binds.
        for constraint, value in zip(compiled.constraints, solution.duals.tolist(), strict=True):
            duals[constraint] = duals.get(constraint, 0.0) + value
        model.dual.clear()
        model.dual.update(duals)
