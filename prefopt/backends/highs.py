"""Pyomo models on HiGHS, under a run's limits.

Pyomo compiles the model to sparse matrices, which go to highspy in one call. Pyomo's own `highs` interface is not used:
it takes over standard error while it runs, which hides progress, and cannot be stopped while it loads a model.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import highspy
import numpy as np
import pyomo.environ as pyo
from pyomo.common.collections import ComponentMap
from pyomo.common.errors import InfeasibleConstraintException
from pyomo.repn import generate_standard_repn
from pyomo.repn.plugins.standard_form import LinearStandardFormCompiler, StandardFormFormat
from scipy import sparse

from prefopt.backends.lp import LpSolution
from prefopt.backends.outcome import Outcome
from prefopt.backends.run import Expired, Run
from prefopt.errors import InputError, SolverError
from prefopt.status import Status

_Code = highspy.HighsModelStatus


def solve_pyomo(
    model: pyo.ConcreteModel,
    run: Run,
    *,
    warm_start: bool = False,
    on_bound: Callable[[float], object] | None = None,
    **options: object,
) -> Outcome:
    """Solve an LP, MILP or convex QP, with any further HiGHS options, and load the solution into its variables.

    Duals are loaded too if the model has a suffix named `dual`. With `warm_start`, the variables' values are offered
    as a first solution. `on_bound` hears a MILP's dual bound as it moves.
    """
    try:
        problem = run.supervise(lambda: _compile(model))
        highs = _load(problem, {"threads": run.threads, "random_seed": run.seed, **options}, warm_start)
        highs.setOptionValue("time_limit", run.remaining)
        if on_bound:
            highs.cbMipInterrupt += lambda event: on_bound(event.data_out.mip_dual_bound)
        run.supervise(lambda: _run(highs), highs.cancelSolve)
    except Expired:
        return Outcome(Status.UNKNOWN, run.stopped(False))
    except InfeasibleConstraintException:
        return Outcome(Status.INFEASIBLE, run.stopped(True))
    outcome = _outcome(highs, problem, run)
    if outcome.solved:
        _unload(highs.getSolution(), problem, model)
    return outcome


def maximise_arrays(
    gains: np.ndarray, matrix: sparse.csr_array, sides: np.ndarray, run: Run, **options: object
) -> tuple[Outcome, LpSolution | None]:
    """The most of `gains @ x` with `matrix @ x == sides` and x ≥ 0.

    A solution that just misses HiGHS's tolerances comes back too, with the status `unknown`, for the caller to check.
    """
    native, by_column = highspy.HighsModel(), matrix.tocsc()
    lp, stored = native.lp_, native.lp_.a_matrix_
    lp.num_row_, lp.num_col_ = matrix.shape
    lp.col_cost_, lp.sense_ = gains, highspy.ObjSense.kMaximize
    lp.col_lower_, lp.col_upper_ = np.zeros(len(gains)), np.full(len(gains), math.inf)
    lp.row_lower_ = lp.row_upper_ = sides
    stored.start_, stored.index_, stored.value_ = by_column.indptr, by_column.indices, by_column.data
    problem = _Problem([], [], native, integer=False)
    highs = _load(problem, {"threads": run.threads, "random_seed": run.seed, **options}, warm_start=False)
    highs.setOptionValue("time_limit", run.remaining)
    run.supervise(lambda: _run(highs), highs.cancelSolve)
    solution = highs.getSolution()
    values, duals = np.array(solution.col_value), np.array(solution.row_dual)
    if highs.getModelStatus() == _Code.kUnknown and solution.value_valid and solution.dual_valid:
        outcome = Outcome(Status.UNKNOWN, run.stopped(True), float(gains @ values), None, highs.getRunTime())
    elif (outcome := _outcome(highs, problem, run)).status != Status.OPTIMAL:
        return outcome, None
    return outcome, LpSolution(values, duals) if np.isfinite(values).all() and np.isfinite(duals).all() else None


@dataclass(frozen=True)
class _Problem:
    variables: list[Any]
    constraints: list[Any]
    native: highspy.HighsModel
    integer: bool


def _compile(model: pyo.ConcreteModel) -> _Problem:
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
    native = highspy.HighsModel()
    integer = _set_columns(native.lp_, variables)
    _set_rows(native.lp_, form)
    _set_objective(native, terms, column, objective.sense)
    return _Problem(variables, [row.constraint for row in form.rows], native, integer)


def _set_columns(lp: Any, variables: list[Any]) -> bool:
    lp.num_col_ = len(variables)
    bounds = np.array([variable.bounds for variable in variables], dtype=float).reshape(-1, 2)
    lp.col_lower_ = np.where(np.isnan(bounds[:, 0]), -math.inf, bounds[:, 0])
    lp.col_upper_ = np.where(np.isnan(bounds[:, 1]), math.inf, bounds[:, 1])
    whole = [variable.is_integer() for variable in variables]
    if any(whole):
        kinds = (highspy.HighsVarType.kContinuous, highspy.HighsVarType.kInteger)
        lp.integrality_ = [kinds[flag] for flag in whole]
    return any(whole)


def _set_rows(lp: Any, form: Any) -> None:
    sense, side = np.array([row.bound_type for row in form.rows]), np.asarray(form.rhs, dtype=float)
    lp.num_row_ = len(side)
    lp.row_lower_ = np.where(sense <= 0, side, -math.inf)
    lp.row_upper_ = np.where(sense >= 0, side, math.inf)
    matrix = sparse.csc_array(form.A)
    matrix.resize((lp.num_row_, lp.num_col_))
    lp.a_matrix_.start_, lp.a_matrix_.index_, lp.a_matrix_.value_ = matrix.indptr, matrix.indices, matrix.data


def _set_objective(native: Any, terms: Any, column: dict[int, int], sense: Any) -> None:
    size = native.lp_.num_col_
    cost = np.zeros(size)
    cost[[column[id(variable)] for variable in terms.linear_vars]] = terms.linear_coefs
    native.lp_.col_cost_, native.lp_.offset_ = cost, terms.constant
    native.lp_.sense_ = highspy.ObjSense.kMinimize if sense == pyo.minimize else highspy.ObjSense.kMaximize
    if terms.quadratic_vars:
        ends = np.array([(column[id(first)], column[id(second)]) for first, second in terms.quadratic_vars]).T
        half = sparse.coo_array((np.array(terms.quadratic_coefs, dtype=float), ends), shape=(size, size))
        # HiGHS reads ½ xᵀQx from the lower triangle of Q.
        lower = sparse.csc_array(sparse.tril(half + half.T))
        hessian = native.hessian_
        hessian.dim_, hessian.start_, hessian.index_, hessian.value_ = size, lower.indptr, lower.indices, lower.data


def _load(problem: _Problem, options: dict[str, object], warm_start: bool) -> highspy.Highs:
    highs = highspy.Highs()
    # The default relative gap of 1e-4 would call an unproved solution optimal.
    for name, value in {"output_flag": False, "mip_rel_gap": 0.0, **options}.items():
        if highs.setOptionValue(name, value) != highspy.HighsStatus.kOk:
            raise SolverError(f"HiGHS rejected the option {name}={value!r}.")
    if highs.passModel(problem.native) == highspy.HighsStatus.kError:
        raise SolverError("HiGHS rejected the model. Check it for infinite or huge coefficients.")
    if warm_start:
        known = [index for index, variable in enumerate(problem.variables) if variable.value is not None]
        values = np.array([problem.variables[index].value for index in known], dtype=float)
        highs.setSolution(len(known), np.array(known, dtype=np.int32), values)
    highs.HandleUserInterrupt = True
    return highs


def _run(highs: highspy.Highs) -> None:
    try:
        highs.run()
    finally:
        # The thread pool is sized by its first solve, and a later solve with another size would fail.
        highspy.Highs.resetGlobalScheduler(False)


def _outcome(highs: highspy.Highs, problem: _Problem, run: Run) -> Outcome:
    code, info, seconds = highs.getModelStatus(), highs.getInfo(), highs.getRunTime()
    if code == _Code.kModelEmpty:
        constant = problem.native.lp_.offset_
        return Outcome(Status.OPTIMAL, run.stopped(True), constant, constant, seconds)
    if code == _Code.kInfeasible:
        return Outcome(Status.INFEASIBLE, run.stopped(True), solver_seconds=seconds)
    if code not in (_Code.kOptimal, _Code.kTimeLimit, _Code.kInterrupt):
        raise SolverError(f"HiGHS ended with the status '{highs.modelStatusToString(code)}'.")
    optimal = code == _Code.kOptimal
    found = optimal or info.primal_solution_status == highspy.SolutionStatus.kSolutionStatusFeasible
    objective = info.objective_function_value if found else None
    bound = objective if optimal else None
    if problem.integer and math.isfinite(info.mip_dual_bound):
        bound = info.mip_dual_bound
    status = Status.OPTIMAL if optimal else Status.FEASIBLE if found else Status.UNKNOWN
    return Outcome(status, run.stopped(optimal), objective, bound, seconds)


def _unload(solution: Any, problem: _Problem, model: pyo.ConcreteModel) -> None:
    for variable, value in zip(problem.variables, solution.col_value, strict=True):
        variable.set_value(value, skip_validation=True)
    if solution.dual_valid and isinstance(model.component("dual"), pyo.Suffix):
        duals = ComponentMap()
        # A two-sided constraint is two rows, of which at most one binds.
        for constraint, value in zip(problem.constraints, solution.row_dual, strict=True):
            duals[constraint] = duals.get(constraint, 0.0) + value
        model.dual.clear()
        model.dual.update(duals)
