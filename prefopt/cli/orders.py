"""The `order` and `dimension` commands."""

import dataclasses
from pathlib import Path
from typing import Annotated

import typer

from prefopt.backends.formulation import require_model_suffix
from prefopt.cli.options import AsJson, Effort, Source, option, require_writable
from prefopt.cli.show_orders import show_approximation, show_dimension, show_order, show_utility_check
from prefopt.cli.terminal import finish, moving_bounds, tell
from prefopt.errors import InputError

UtilityFile = Annotated[Path | None, option("CSV", "Save the utility: a row per item, a column per objective.")]


def order(
    source: Source,
    plot: Annotated[Path | None, option("FILE", "Save the Hasse diagram as .svg, .png or .dot.")] = None,
    time_limit: Annotated[float, option("SECONDS", "Time for --cycles repair. Default: 60.")] = 60,
    as_json: AsJson = False,
) -> None:
    """Describe the order in a file: its classes, covers, width, height and best items."""
    from prefopt.pipeline.job import Job
    from prefopt.pipeline.orders import order_record
    from prefopt.pipeline.solve import heading

    require_writable([plot], [source.file])
    reading = source.read(Effort(time_limit))
    if plot:
        from prefopt.report.hasse import write_diagram

        write_diagram(reading.order, plot)
    finish(heading(reading, "order") | order_record(Job(reading)), as_json, show_order)


def dimension(
    source: Source,
    effort: Effort,
    method: Annotated[
        str, option("NAME", "auto (default), cpsat or milp are exact; greedy and width are not.")
    ] = "auto",
    explain: Annotated[bool, typer.Option("--explain", help="Also name a few items that alone need so many.")] = False,
    objectives: Annotated[
        int | None, option("M", "Use only M objectives, and order as few incomparable pairs as possible.")
    ] = None,
    utility: UtilityFile = None,
    write_model: Annotated[Path | None, option("FILE", "Save the complete MILP as .lp or .mps.")] = None,
    check: Annotated[Path | None, option("CSV", "Check this utility of yours instead of finding one.")] = None,
    as_json: AsJson = False,
) -> None:
    """Find how many objectives the order needs, and a utility with that many."""
    from prefopt.dimension.approximate.solve import approximate_utility
    from prefopt.dimension.solve import dimension_model
    from prefopt.io.tables.by_item import read_utility, write_csv
    from prefopt.order.utilities import check_utility
    from prefopt.pipeline.job import Job
    from prefopt.pipeline.orders import approximation_record, dimension_record, explained_record, utility_check_record
    from prefopt.pipeline.solve import heading

    require_writable([utility, write_model], [source.file, check])
    if write_model:
        require_model_suffix(write_model)
    if check and (utility or write_model):
        raise InputError("--check finds no utility and builds no model. Leave out --utility and --write-model.")
    if check and (explain or objectives is not None):
        raise InputError("--check only checks your utility. Leave out --explain and --objectives.")
    if objectives is not None and (explain or write_model):
        raise InputError("--explain and --write-model are about the full dimension. Run them without --objectives.")
    reading = source.read(effort)
    top = heading(reading, "dimension")
    if check:
        verdict = check_utility(reading.order, read_utility(check, reading.order, source.decimal))
        finish(top | utility_check_record(verdict), as_json, show_utility_check)
        return
    if objectives is not None:
        with moving_bounds() as progress:
            settings = dataclasses.asdict(effort)
            result = approximate_utility(reading.order, objectives, method=method, progress=progress, **settings)
        if utility:
            write_csv(result.utility, utility)
        finish(top | approximation_record(result), as_json, show_approximation)
        return
    with moving_bounds() as progress:
        job = Job(reading, **dataclasses.asdict(effort), method=method, progress=progress)
        record = top | (explained_record if explain else dimension_record)(job)
    if utility:
        write_csv(job.dimension.utility, utility)
    finish(record, as_json, show_dimension)
    if write_model:
        dimension_model(reading.order, method="milp", objectives=job.dimension.upper).write(write_model)
        tell(f"Wrote the model, with room for {job.dimension.upper} objectives, to {write_model}.")
