"""The `dominance` and `optimality` commands."""

import copy
import dataclasses
from pathlib import Path
from typing import Annotated

from prefopt.cli.options import AsJson, Effort, Source, option, require_writable
from prefopt.cli.show_policies import show_dominance, show_optimality
from prefopt.cli.terminal import finish, tell

Lotteries = Annotated[
    Path | None, option("CSV", "A table with items down the first column, and a lottery in each other.")
]
Group = Annotated[str | None, option("COLUMN", "Scores: make each group of rows a uniform lottery.")]


def dominance(
    source: Source,
    effort: Effort,
    lotteries: Lotteries = None,
    group: Group = None,
    method: Annotated[str, option("NAME", "flow (default), lp, cpsat or enumerate. All are exact.")] = "flow",
    as_json: AsJson = False,
) -> None:
    """Find which policy, lottery or group beats which under every utility that fits the preferences."""
    from prefopt.pipeline.job import Job
    from prefopt.pipeline.policies import dominance_record
    from prefopt.pipeline.solve import heading

    reading = source.read(effort, group=group)
    job = Job(reading, **dataclasses.asdict(effort), method=method, lotteries_file=lotteries, certificates=as_json)
    finish(heading(reading, "dominance", lotteries) | dominance_record(job), as_json, show_dominance)


def optimality(
    source: Source,
    effort: Effort,
    find: Annotated[
        int | None, option("N", "Also find up to N varied optimal policies. Default: 5 if none is given.")
    ] = None,
    save: Annotated[
        Path | None, option("JSON", "Save the instance with the better and the found policies added.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Find whether each policy is optimal, and a better one where it is not."""
    from prefopt.io.instance.write import write_instance
    from prefopt.pipeline.job import Job
    from prefopt.pipeline.policies import optimality_record
    from prefopt.pipeline.solve import heading

    require_writable([save], [source.file])
    reading = source.read(effort)
    job = Job(reading, **dataclasses.asdict(effort), find=find)
    record = heading(reading, "optimality") | optimality_record(job)
    if save:
        richer = copy.copy(job.instance)
        richer.policies = {name: result.policy for name, result in job.optimality.items()}
        for name, result in job.optimality.items():
            if result.better_policy:
                while name in richer.policies:
                    name += " improved"
                richer.policies[name] = result.better_policy
        write_instance(richer, save)
        tell(f"Saved the instance with {len(richer.policies)} policies to {save}.")
    finish(record, as_json, show_optimality)
