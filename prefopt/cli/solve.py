"""The `solve` command: the main job."""

import dataclasses
from pathlib import Path
from typing import Annotated, Any

from prefopt.cli.options import AsJson, Effort, Source, option, require_writable
from prefopt.cli.orders import UtilityFile
from prefopt.cli.policies import Group, Lotteries
from prefopt.cli.show_orders import show_dimension, show_order
from prefopt.cli.show_policies import show_dominance, show_optimality
from prefopt.cli.show_rewards import show_markov, show_reward
from prefopt.cli.terminal import SHOWN_ROWS, collected, finish, heading, moving_bounds, put, say, tell
from prefopt.display import Block

# With an MDP there are six answers, and short tables keep them to two screens.
_ROWS_AMONG_MANY, _ROWS_IN_A_REPORT = 6, 2000


def solve(
    source: Source,
    effort: Effort,
    report: Annotated[Path | None, option("HTML", "Also write one self-contained page, with pictures.")] = None,
    lotteries: Lotteries = None,
    group: Group = None,
    utility: UtilityFile = None,
    as_json: AsJson = False,
) -> None:
    """Answer every question that the file allows."""
    from prefopt.io.tables.by_item import write_csv
    from prefopt.pipeline import solve as pipeline
    from prefopt.pipeline.job import Job

    require_writable([utility, report], [source.file, lotteries])
    reading = source.read(effort, group=group)
    with moving_bounds() as progress:
        job = Job(
            reading, **dataclasses.asdict(effort), progress=progress, lotteries_file=lotteries, certificates=as_json
        )
        record = pipeline.heading(reading, "solve", lotteries) | pipeline.solve_all(job)
    if utility and "dimension" in record:
        write_csv(job.dimension.utility, utility)
    try:
        finish(record, as_json, _show)
    finally:
        if report:
            from prefopt.report.page import write_report

            write_report(job, record, _sections(record, _ROWS_IN_A_REPORT), report)
            tell(f"Wrote the report to {report}.")


def _show(record: dict[str, Any]) -> None:
    sections = _sections(record, _ROWS_AMONG_MANY if "optimality" in record else SHOWN_ROWS)
    if answers := [blocks[0].text for name, blocks in sections.items() if name not in ("order", "skipped")]:
        heading("In short")
        for answer in answers:
            say(f"  {answer}")
    for blocks in sections.values():
        say()
        for block in blocks:
            put(block)


def _sections(record: dict[str, Any], rows: int) -> dict[str, list[Block]]:
    """Each answer in words, starting with its headline."""
    shows = {
        "order": show_order,
        "dimension": lambda answer: show_dimension(answer, rows),
        "dominance": show_dominance,
        "optimality": show_optimality,
        "markov": show_markov,
        "reward": lambda answer: show_reward(answer, rows),
        "skipped": _show_skipped,
    }
    return {name: collected(show, record[name])[1:] for name, show in shows.items() if record.get(name)}


def _show_skipped(skipped: dict[str, str]) -> None:
    heading("Skipped")
    for reason in dict.fromkeys(skipped.values()):
        say(f"  {', '.join(name for name, why in skipped.items() if why == reason)}: {reason}")
