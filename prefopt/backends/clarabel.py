"""Clarabel, an interior point solver, for large sparse quadratic programs that HiGHS's active set method is slow on."""

import time
from typing import Any

import clarabel
import numpy as np
from scipy import sparse

from prefopt.backends.outcome import Outcome
from prefopt.backends.run import Run
from prefopt.backends.solver import DEFAULT_TUNING, Arrays, Capability, OnBound, Solution, Solver, Tuning
from prefopt.backends.stoppable import stoppable
from prefopt.status import Status

# Its first factorisation cannot be interrupted, so a program with more entries goes to a worker process.
_QUICK_ENTRIES = 50_000
_STATUSES = {"Solved": Status.OPTIMAL, "PrimalInfeasible": Status.INFEASIBLE}


class Clarabel(Solver):
    title = "Clarabel"
    capabilities = frozenset({Capability.QUADRATIC})

    def solve_arrays(
        self,
        arrays: Arrays,
        run: Run,
        tuning: Tuning = DEFAULT_TUNING,
        *,
        start: np.ndarray | None = None,
        on_bound: OnBound = None,
    ) -> Solution:
        """Its last iterate comes back whatever the status, for the caller to check."""
        self.require(arrays.needs)
        run.check()
        size, height, sign = len(arrays.cost), arrays.matrix.shape[0], -1 if arrays.maximise else 1
        matrix = sparse.vstack([sparse.csr_array(arrays.matrix), sparse.eye_array(size)], format="csr")
        lower, upper = map(np.concatenate, zip(arrays.rows, arrays.columns, strict=True))
        equal = lower == upper
        # It takes rows `matrix @ x <= limit`, the equalities first.
        groups = [np.flatnonzero(wanted) for wanted in (equal, ~equal & (upper < np.inf), ~equal & (lower > -np.inf))]
        rows, signs = np.concatenate(groups), np.repeat([1.0, 1.0, -1.0], [len(group) for group in groups])
        hessian = sparse.csc_array((size, size)) if arrays.hessian is None else sparse.triu(sign * arrays.hessian)
        program = (
            sparse.csc_matrix(hessian),
            sign * arrays.cost,
            sparse.csc_matrix(matrix[rows] * signs[:, None]),
            np.where(signs > 0, upper[rows], -lower[rows]),
        )
        work = program, len(groups[0]), self._settings(tuning, run)
        began = time.perf_counter()
        word, objective, values, multipliers = (
            _solve(*work) if matrix.nnz <= _QUICK_ENTRIES else stoppable(run, _solve, *work)
        )
        status = _STATUSES.get(word, Status.UNKNOWN)
        value = sign * objective + arrays.offset if status == Status.OPTIMAL else None
        outcome = Outcome(status, run.stopped(word != "MaxTime"), value, value, time.perf_counter() - began)
        if status == Status.INFEASIBLE or not np.isfinite(values).all():
            return Solution(outcome)
        return Solution(outcome, values, np.bincount(rows, -sign * signs * multipliers, height + size)[:height])

    def _settings(self, tuning: Tuning, run: Run) -> dict[str, Any]:
        settings = {
            "verbose": False,
            # It stops only between steps, and a worker that is killed at the limit hands nothing back.
            "time_limit": 0.8 * run.remaining,
            "max_threads": run.threads,
            "tol_gap_abs": tuning.interior_gap,
            "tol_gap_rel": tuning.interior_gap,
            "tol_feas": tuning.feasibility,
            "static_regularization_constant": tuning.regularisation,
        }
        return {name: value for name, value in settings.items() if value is not None} | self.options


def _solve(
    program: tuple[Any, ...], equalities: int, chosen: dict[str, Any]
) -> tuple[str, float, np.ndarray, np.ndarray]:
    settings = clarabel.DefaultSettings()
    for name, value in chosen.items():
        setattr(settings, name, value)
    cones = [clarabel.ZeroConeT(equalities), clarabel.NonnegativeConeT(len(program[3]) - equalities)]
    solution = clarabel.DefaultSolver(*program, cones, settings).solve()
    return str(solution.status), solution.obj_val, np.array(solution.x), np.array(solution.z)
