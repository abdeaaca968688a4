"""The `estimate` command."""

from pathlib import Path
from typing import Annotated

import typer

from prefopt.cli.options import AsJson, Columns, Labels, labels_in, names_in, option
from prefopt.cli.terminal import finish, notice
from prefopt.questions.estimate.present import present


def estimate(
    file: Annotated[Path, typer.Argument(metavar="VOTES", help="A table with the columns left, right and winner.")],
    trajectories: Annotated[
        bool, typer.Option("--trajectories", help="The items are 'state/action -> ...'; fit a Markov reward.")
    ] = False,
    confidence: Annotated[float, option("LEVEL", "The level of each interval. Default: 0.95.")] = 0.95,
    sheet: Annotated[str | None, option("NAME", "The sheet of a workbook.")] = None,
    header_row: Annotated[int | None, option("N", "The row that holds the column names.")] = None,
    columns: Columns = "",
    labels: Labels = "",
    as_json: AsJson = False,
) -> None:
    """Fit Bradley-Terry strengths, with intervals, to votes that are already in."""
    from prefopt.questions.estimate.answer import Options, estimate_record, read_log

    log = read_log(file, Options(trajectories, sheet, header_row, names_in(columns), labels_in(labels)))
    for line in log.notices:
        notice(line)
    finish(estimate_record(log, confidence), as_json, present)
