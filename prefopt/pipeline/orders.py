"""The records for an order, its dimension and a user's own utility."""

from prefopt.dimension.check import UtilityCheck
from prefopt.order.preorder import quotient_of
from prefopt.pipeline.job import Job, Record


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
        "utility": dict(zip(result.order.items, result.utility.to_numpy().tolist(), strict=True)),
    }


def utility_check_record(check: UtilityCheck) -> Record:
    return {"compatible": check.compatible, "count": check.count, "wrong": [pair._asdict() for pair in check.wrong]}
