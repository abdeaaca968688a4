"""An order in the report."""

from collections.abc import Iterator

from prefopt.questions.order.answer import Description
from prefopt.report.hasse import hasse_diagram
from prefopt.report.page import Picture


def figures(answer: Description) -> Iterator[Picture]:
    yield Picture(hasse_diagram(answer.result), "The Hasse diagram. A line joins each class to those just below it.")
