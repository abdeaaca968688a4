"""The `solve` command: the main job."""

import dataclasses
from typing import Any

from prefopt.cli.options import AsJson, Effort, Source, require_writable
from prefopt.cli.orders import UtilityFile
from prefopt.cli.policies import Group, Lotteries
from prefopt.cli.show_orders import show_dimension, show_order
from prefopt.cli.show_policies import show_dominance, show_optimality
from prefopt.cli.show_rewards import show_markov, show_reward
from prefopt.cli.terminal import finish, heading, moving_bounds, say

_SHOW = {
    "order": show_order,
    "dimension": show_dimension,
    "dominance": show_dominance,
    "optimality": show_optimality,
    "markov": show_markov,
    "reward": show_reward,
}


def solve(
    source: Source,
    effort: Effort,
    lotteries: Lotteries = None,
    group: Group = None,
    utility: UtilityFile = None,
    as_json: AsJson = False,
) -> None:
    """Answer every question that the file allows."""
    from prefopt.io.by_item import write_csv
    from prefopt.pipeline import solve as pipeline
    from prefopt.pipeline.job import Job

    require_writable([utility], [source.file, lotteries])
    reading = source.read(effort, group=group)
    with moving_bounds() as progress:
        job = Job(
            reading, **dataclasses.asdict(effort), progress=progress, lotteries_file=lotteries, certificates=as_json
        )
        record = pipeline.heading(reading, "solve", lotteries) | pipeline.solve_all(job)
    if utility and "dimension" in record:
        write_csv(job.dimension.utility, utility)
    finish(record, as_json, _show_all)


def _show_all(record: dict[str, Any]) -> None:
    for name, show in _SHOW.items():
        if name in record:
            show(record[name])
    if record["skipped"]:
        heading("Skipped")
        for reason in dict.fromkeys(record["skipped"].values()):
            steps = [name for name, why in record["skipped"].items() if why == reason]
            say(f"  {', '.join(steps)}: {reason}")
