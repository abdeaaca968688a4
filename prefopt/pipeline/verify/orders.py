"""The claims about an order and its dimension."""

from prefopt.dimension.check import is_clique
from prefopt.dimension.decompose.orientation import exceeds_two
from prefopt.order.preorder import item_positions, quotient_of
from prefopt.order.utilities import check_utility
from prefopt.pipeline.job import Job, Record
from prefopt.pipeline.orders import order_record
from prefopt.pipeline.verify.audit import Audit, require, same

_SOLVERS = {
    "sat": "CaDiCaL",
    "cases": "CaDiCaL, case by case",
    "fractional": "a search over weighted pairs",
    "cpsat": "CP-SAT",
    "milp": "HiGHS",
}


def check_order(audit: Audit, job: Job, record: Record) -> None:
    order, quotient = job.reading.order, quotient_of(job.reading.order)
    for name, value in order_record(job).items():
        if name != "antichain":
            same(name, record[name], value)
    chosen = quotient.class_of[item_positions(order, record["antichain"])]
    alone = quotient.poset.count_at_or_above(chosen)[chosen] == 1
    require(len(chosen) == order.width and alone.all(), "the antichain is not a largest one")
    audit.checked("every count, the ties, the maximal items and the antichain")


def check_dimension(audit: Audit, job: Job, record: Record) -> None:
    order, quotient = job.reading.order, quotient_of(job.reading.order)
    lower, source = record["lower"], record["lower_source"]
    require_bounds(record)
    same("the utility's objectives", {len(vector) for vector in record["utility"].values()}, {record["upper"]})
    check = check_utility(order, record["utility"], most=1)
    require(
        check.compatible, f"the utility gets {check.count} pairs wrong, such as {[pair[:2] for pair in check.wrong]}"
    )
    for name in ("width", "unasked", "undecided"):
        same(name, record[name], getattr(order, name))
    audit.checked(f"at most {record['upper']}: the utility gives exactly the order")

    if source in _SOLVERS:
        require(lower <= order.width, f"the lower bound {lower} is above the width, which is always enough")
        audit.trusted(f"at least {lower} ({_SOLVERS[source]})")
        return
    if source == "clique":
        pairs = quotient.class_of[item_positions(order, [item for pair in record["witness"] for item in pair])]
        sound = len(pairs) == 2 * lower and is_clique(quotient.poset, pairs.reshape(-1, 2))
    else:
        sound = (source, lower) == ("trivial", 1) or (
            (source, lower) == ("orientation", 3) and exceeds_two(quotient.poset)
        )
        sound = sound and not record["witness"]
    require(sound, f"the source {source!r} does not prove the lower bound {lower}")
    audit.checked(f"at least {lower}, by its {source!r} proof")


def require_bounds(record: Record) -> None:
    lower, upper = record["lower"], record["upper"]
    require(
        type(lower) is type(upper) is int and 0 <= lower <= upper, f"the bounds {lower} and {upper} cannot both hold"
    )
    same("status", record["status"], "optimal" if lower == upper else "feasible")
