"""The records for dominance and optimality. Each certificate keeps its exact values, as text, under "exact"."""

from typing import Any

from prefopt.backends.run import Run
from prefopt.dominance.result import DominanceResult, upward_moves
from prefopt.dominance.solve import compare_lotteries
from prefopt.mdp.instance import whole_order
from prefopt.mdp.probability import Distribution
from prefopt.mdp.rows import policy_rows
from prefopt.optimality.result import OptimalityResult
from prefopt.pipeline.job import Job, Record
from prefopt.records import exact_text

_DISTRIBUTIONS = ("distribution", "utility", "better_distribution", "better_utility")


def dominance_record(job: Job) -> Record:
    matrix = job.dominance
    undominated = matrix.undominated
    return {
        "stopped": matrix.stopped.value,
        "names": list(matrix.names),
        "undominated": None if undominated is None else list(undominated),
        "unnamed": job.reading.instance.unnamed if job.reading.instance else 0,
        "unnamed_mass": _floats(matrix.unnamed_mass),
        "pairs": [
            {"first": one, "second": other} | _pair(result, job) for (one, other), result in matrix.pairs.items()
        ],
    }


def _pair(result: DominanceResult, job: Job) -> Record:
    record = {
        "weak": result.weak,
        "strict": result.strict,
        "deficit": float(result.deficit),
        "method": result.method,
        "upset": list(result.upset),
    }
    if not job.certificates:
        return record
    exact = {"deficit": exact_text(result.deficit), "transport": _moves(result), "utility": _texts(result.utility)}
    return record | {"exact": exact}


def optimality_record(job: Job) -> Record:
    with Run() as run:
        policies = {name: verdict_record(result, job) for name, result in job.optimality.items()}
        stopped = run.stopped(all(result.optimal is not None for result in job.optimality.values()))
    return {"stopped": stopped.value, "unnamed": job.instance.unnamed, "policies": policies}


def verdict_record(result: OptimalityResult, job: Job) -> Record:
    tables = {name: getattr(result, name) for name in _DISTRIBUTIONS}
    return {
        "optimal": result.optimal,
        "proof": None if result.optimal is None else "exact" if result.exact else "tolerance",
        "unnamed_mass": float(result.unnamed_mass),
        **{name: _floats(table) for name, table in tables.items()},
        "policy": policy_rows(result.policy),
        "better_policy": result.better_policy and policy_rows(result.better_policy),
        "exact": {name: _texts(table) for name, table in tables.items()},
        "transport": _improvement(result, job) if result.optimal is False and job.certificates else None,
    }


def _improvement(result: OptimalityResult, job: Job) -> list[list[Any]]:
    """The plan that moves the policy's distribution up to the better policy's."""
    better = result.better_distribution if result.exact else _floats(result.better_distribution)
    own = result.distribution if result.exact else _floats(result.distribution)
    return _moves(compare_lotteries(whole_order(job.instance), better, own))


def _moves(result: DominanceResult) -> list[list[Any]]:
    return [[*pair, exact_text(mass)] for pair, mass in upward_moves(result).items()]


def _floats(table: Distribution | None) -> dict[Any, float] | None:
    return None if table is None else {name: float(value) for name, value in table.items()}


def _texts(table: Distribution | None) -> dict[Any, str] | None:
    return None if table is None else {name: exact_text(value) for name, value in table.items()}
