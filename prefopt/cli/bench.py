"""The `bench` command."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

import typer

from prefopt.cli.options import AsJson, option
from prefopt.cli.terminal import finish, tell
from prefopt.display import SHOWN_ROWS, Block, headline, line, table
from prefopt.errors import counted
from prefopt.records import Record


def bench(
    suite: Annotated[Path, typer.Argument(metavar="SUITE", help="A TOML file of instances, methods and seeds.")],
    out: Annotated[Path, option("DIR", "Where the results go. Runs that are already there are kept.")],
    jobs: Annotated[int, option("N", "Runs at a time on this machine. Default: 1.")] = 1,
    scheduler: Annotated[str | None, option("ADDRESS", "Run on this Dask scheduler's workers instead.")] = None,
    as_json: AsJson = False,
) -> None:
    """Run every method on every instance, check each answer, and hold heuristics against optima."""
    from prefopt.bench.run import run_suite

    def progress(done: int, total: int, row: Record) -> None:
        took = f" in {row['seconds']:.2f} s" if "seconds" in row else ""
        tell(
            f"[{done}/{total}] {row['instance']} {row['method']}: {row['status']}{took} {row.get('note', '')}".rstrip()
        )

    result = run_suite(suite, out, jobs, scheduler, progress)
    record = {
        "stopped": result.stopped.value,
        "out": str(out),
        "runs": result.total,
        "statuses": {status: int(count) for status, count in result.results.status.value_counts().items()},
        "summary": {name: json.loads(frame.to_json(orient="records")) for name, frame in result.tables.items()},
    }
    finish(record, as_json, _show)


def _show(record: Record) -> Iterator[Block]:
    counts = ", ".join(f"{count} {status}" for status, count in record["statuses"].items())
    yield line(f"{sum(record['statuses'].values())} of {counted(record['runs'], 'run')} made: {counts or 'none'}.")
    for name, rows in record["summary"].items():
        yield headline(name)
        if name == "published":
            yield from _show_published(rows)
        else:
            text = sum(key in rows[0] for key in ("family", "options", "method"))
            yield table(
                list(rows[0]), ([_cell(value) for value in row.values()] for row in rows[:SHOWN_ROWS]), left=text
            )
    yield line()
    yield line(f"Every run is in {Path(record['out'], 'results.csv')}, with the summaries and plots beside it.")


def _show_published(rows: list[Record]) -> Iterator[Block]:
    for name in dict.fromkeys(row["table"] for row in rows):
        own = [row for row in rows if row["table"] == name]
        text = f"  Table {name}: {sum(row['agrees'] for row in own)} of {len(own)} figures reproduce."
        if missed := [row for row in own if not row["agrees"]]:
            text += (
                f" For {missed[0]['figure']}, theirs is {missed[0]['theirs']:g} and ours {_cell(missed[0]['ours'])}."
            )
        yield line(text)


def _cell(value: object) -> str:
    return "-" if value is None else f"{value:.4g}" if isinstance(value, float) else str(value)
