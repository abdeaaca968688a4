"""OR-Tools' CP-SAT under a run's limits."""

import math
from collections.abc import Callable
from typing import TextIO

from ortools.sat.python import cp_model

from prefopt.backends.outcome import Outcome
from prefopt.backends.run import Expired, Run
from prefopt.errors import InputError, SolverError
from prefopt.status import Status

_STATUS = {
    cp_model.OPTIMAL: Status.OPTIMAL,
    cp_model.FEASIBLE: Status.FEASIBLE,
    cp_model.INFEASIBLE: Status.INFEASIBLE,
    cp_model.UNKNOWN: Status.UNKNOWN,
}


def solve_cpsat(
    model: cp_model.CpModel,
    run: Run,
    *,
    on_bound: Callable[[float], object] | None = None,
    log: TextIO | None = None,
    **parameters: object,
) -> tuple[Outcome, cp_model.CpSolver]:
    """Solve a model, with any further CP-SAT parameters. The solver that is returned holds the values."""
    solver = cp_model.CpSolver()
    solver.parameters.num_workers = run.threads
    solver.parameters.random_seed = run.seed
    solver.parameters.max_time_in_seconds = run.remaining
    # CP-SAT's own handler swallows Ctrl-C, and stays behind to kill the process on the next one.
    solver.parameters.catch_sigint_signal = False
    solver.best_bound_callback = on_bound
    # The default of 1e-4 would end the search early when the objective is a probability.
    solver.parameters.absolute_gap_limit = 0
    if log:
        solver.parameters.log_search_progress, solver.parameters.log_to_stdout = True, False
        solver.log_callback = lambda line: print(line, file=log)
    for name, value in parameters.items():
        try:
            setattr(solver.parameters, name, value)
        except (AttributeError, TypeError) as error:
            raise InputError(f"CP-SAT rejected the option {name}={value!r}. See its SatParameters.") from error
    try:
        code = run.supervise(lambda: solver.solve(model), solver.stop_search)
    except Expired:
        return Outcome(Status.UNKNOWN, run.stopped(False)), solver
    if code not in _STATUS:
        raise SolverError(f"CP-SAT rejected the model: {model.validate() or solver.solution_info()}")
    status = _STATUS[code]
    found = model.has_objective() and status in (Status.OPTIMAL, Status.FEASIBLE)
    stopped = run.stopped(status in (Status.OPTIMAL, Status.INFEASIBLE))
    # CP-SAT says "optimal" also when it stops at a gap that an option allowed. That is no proof.
    allows_gap = solver.parameters.absolute_gap_limit or solver.parameters.relative_gap_limit
    if found and allows_gap and not math.isclose(solver.objective_value, solver.best_objective_bound):
        status = Status.FEASIBLE
    outcome = Outcome(
        status,
        stopped,
        solver.objective_value if found else None,
        solver.best_objective_bound if found else None,
        solver.wall_time,
    )
    return outcome, solver
