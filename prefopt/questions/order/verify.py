"""The claims about an order."""

from prefopt.order.preorder import item_positions, quotient_of
from prefopt.questions.audit import Audit, require, same, same_members
from prefopt.questions.job import Job
from prefopt.questions.order.answer import counts, ties
from prefopt.questions.order.record import Saved


def verify(audit: Audit, job: Job, saved: Saved) -> None:
    order, quotient = job.order, quotient_of(job.order)
    for name, value in counts(order).items():
        same(name, getattr(saved, name), value)
    same_members("maximal items", saved.maximal, order.maximal)
    same_members("ties", map(frozenset, saved.ties), map(frozenset, ties(order)))
    require(len(saved.antichain) == order.width, "the antichain is not a largest one")
    chosen = quotient.class_of[item_positions(order, saved.antichain)]
    require((quotient.poset.count_at_or_above(chosen)[chosen] == 1).all(), "the antichain holds comparable items")
    require(len(set(chosen.tolist())) == len(chosen), "the antichain holds tied items")
    audit.checked("every count, the ties, the maximal items and the antichain")
