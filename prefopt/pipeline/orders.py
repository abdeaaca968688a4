"""The records for an order, its dimension and a user's own utility."""

from prefopt.dimension.approximate.result import ApproximateUtility
from prefopt.dimension.explain import explain_dimension
from prefopt.order.preorder import quotient_of
from prefopt.order.utilities import UtilityCheck
from prefopt.pipeline.job import Job, Record
from prefopt.status import Stopped


def order_record(job: Job) -> Record:
    order = job.reading.order
    poset = quotient_of(order).poset
    return {
        "items": len(order),
        "classes": poset.size,
        "covers": len(poset.covers),
        "width": order.width,
        "height": order.height,
        "unasked": order.unasked,
        "undecided": order.undecided,
        "maximal": list(order.maximal),
        "antichain": list(order.antichain),
        "ties": [list(tied) for tied in order.classes if len(tied) > 1] if poset.size < len(order) else [],
    }


def dimension_record(job: Job) -> Record:
    result = job.dimension
    return {
        "status": result.status.value,
        "stopped": result.stopped.value,
        "lower": result.lower,
        "upper": result.upper,
        "lower_source": result.lower_source,
        "witness": [list(pair) for pair in result.witness],
        "method": result.method,
        "seconds": round(result.seconds, 4),
        "width": result.order.width,
        "unasked": result.order.unasked,
        "undecided": result.order.undecided,
        "utility": dict(zip(result.order.items, result.utility.to_numpy().tolist(), strict=True)),
    }


def explained_record(job: Job) -> Record:
    """The dimension, and under `explanation` the items that force its lower bound."""
    record = dimension_record(job)
    allowance = job.allowance
    if job.dimension.stopped == Stopped.INTERRUPTED:
        allowance["time_limit"] = 0
    explanation = explain_dimension(job.reading.order, result=job.dimension, **allowance)
    stopped = job.dimension.stopped if job.dimension.stopped == Stopped.INTERRUPTED else explanation.stopped
    if stopped == Stopped.INTERRUPTED:
        record["stopped"] = stopped.value
    record["explanation"] = {
        "items": list(explanation.items),
        "covers": [list(cover) for cover in explanation.suborder.covers],
        "lower": explanation.lower,
        "lower_source": explanation.lower_source,
        "minimal": explanation.minimal,
        "stopped": stopped.value,
        "seconds": round(explanation.seconds, 4),
    }
    return record


def approximation_record(result: ApproximateUtility) -> Record:
    return {
        "status": result.status.value,
        "stopped": result.stopped.value,
        "objectives": result.objectives,
        "lower": result.lower,
        "upper": result.upper,
        "lower_source": result.lower_source,
        "wrong": [list(pair) for pair in result.wrong],
        "method": result.method,
        "seconds": round(result.seconds, 4),
        "unasked": result.order.unasked,
        "undecided": result.order.undecided,
        "utility": dict(zip(result.order.items, result.utility.to_numpy().tolist(), strict=True)),
    }


def utility_check_record(check: UtilityCheck) -> Record:
    return {"compatible": check.compatible, "count": check.count, "wrong": [pair._asdict() for pair in check.wrong]}
