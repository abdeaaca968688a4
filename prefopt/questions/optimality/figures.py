"""The evidence for each verdict, in the report."""

from collections.abc import Iterator

from prefopt.display import table
from prefopt.questions.optimality.answer import Verdicts
from prefopt.report.page import Details

_TITLES = {
    "distribution": "probability",
    "utility": "the utility that it maximises",
    "better_distribution": "under the better policy",
}


def figures(answer: Verdicts) -> Iterator[Details]:
    for name, verdict in answer.record["policies"].items():
        columns = {title: verdict[key] for key, title in _TITLES.items() if verdict[key]}
        items = [item for item in verdict["distribution"] if any(column.get(item) for column in columns.values())]
        rows = [[item, *(f"{column.get(item, 0):.4g}" for column in columns.values())] for item in items]
        yield Details(f"The evidence for {name}", table(["", *columns], rows))
