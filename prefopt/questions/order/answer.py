"""The counts that describe an order."""

from collections.abc import Iterator

from prefopt.order.preorder import Preorder, quotient_of
from prefopt.questions.job import Answer, Job
from prefopt.questions.order import Options
from prefopt.records import Record, text_rows, texts


class Description(Answer):
    def __init__(self, order: Preorder, options: Options) -> None:
        self.result: Preorder = order
        self._options = options

    def describe(self) -> Record:
        order = self.result
        lists = {"maximal": texts(order.maximal), "antichain": texts(order.antichain), "ties": text_rows(ties(order))}
        return counts(order) | lists

    def save(self) -> Iterator[str]:
        if self._options.plot:
            from prefopt.report.hasse import write_diagram

            write_diagram(self.result, self._options.plot)
        yield from ()


def answer(job: Job, options: Options) -> Description:
    return Description(job.order, options)


def counts(order: Preorder) -> dict[str, int]:
    poset = quotient_of(order).poset
    return {
        "items": len(order),
        "classes": poset.size,
        "covers": len(poset.covers),
        "width": order.width,
        "height": order.height,
        "unasked": order.unasked,
        "undecided": order.undecided,
    }


def ties(order: Preorder) -> list[tuple[object, ...]]:
    if quotient_of(order).poset.size == len(order):
        return []
    return [tied for tied in order.classes if len(tied) > 1]
