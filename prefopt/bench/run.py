"""Running a suite, and writing what it found."""

import contextlib
import json
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from prefopt.bench import dispatch, summary
from prefopt.bench.ledger import Ledger
from prefopt.bench.plots import plot_question
from prefopt.bench.suite import Suite, read_suite
from prefopt.errors import InputError
from prefopt.files import replacing
from prefopt.io.documents import write_document
from prefopt.io.tables.by_item import write_csv
from prefopt.questions.trial import Row
from prefopt.status import Stopped


@dataclass(frozen=True)
class Benchmark:
    """`tables` has a summary for each question, and "published" if the suite names figures to compare."""

    stopped: Stopped
    total: int
    results: pd.DataFrame
    tables: dict[str, pd.DataFrame]


def run_suite(
    path: Path, out: Path, jobs: int, scheduler: str | None, progress: Callable[[int, int, Row], object]
) -> Benchmark:
    """Make the runs that `out` does not have yet. Ctrl-C keeps those that are finished."""
    if jobs < 1:
        raise InputError(f"--jobs is {jobs}. Give 1 or more.")
    suite, tasks = read_suite(path)
    stopped = Stopped.FINISHED
    with contextlib.closing(Ledger(out)) as ledger:
        ledger.open()
        waiting = [task for task in tasks if not ledger.is_done(task)]
        rows = dispatch.on_cluster(waiting, scheduler) if scheduler and waiting else dispatch.locally(waiting, jobs)
        try:
            with contextlib.closing(rows):
                for done, (task, row) in enumerate(rows, len(tasks) - len(waiting) + 1):
                    progress(done, len(tasks), ledger.add(task, row))
        except KeyboardInterrupt:
            stopped = Stopped.INTERRUPTED
    finished = [ledger.rows[task.key] for task in tasks if task.key in ledger.rows]
    results = summary.tidy(finished)
    return Benchmark(stopped, len(tasks), results, _write(suite, path.parent, finished, results, out))


def _write(suite: Suite, folder: Path, rows: list[Row], results: pd.DataFrame, out: Path) -> dict[str, pd.DataFrame]:
    write_csv(results, out / "results.csv", index=False, float_format="%.12g")
    machines = {json.dumps(row["environment"]): row["environment"] for row in rows if "environment" in row}
    write_document(
        {"format": "prefopt-environment", "version": 1, "machines": list(machines.values())}, out / "environment.json"
    )
    tables = summary.by_method(results)
    if suite.published:
        tables["published"] = summary.beside_published(results, suite.published, folder)
    for name, table in tables.items():
        write_csv(table, out / f"summary-{name}.csv", index=False, float_format="%.6g")
    for question, own in results.groupby("question"):
        with replacing(out / f"{question}.png") as draft:
            plot_question(str(question), own).savefig(draft, dpi=120)
    return tables
