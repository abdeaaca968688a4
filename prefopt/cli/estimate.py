"""The `estimate` command."""

import dataclasses
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from prefopt.cli.options import AsJson, Columns, Labels, labels_in, names_in, option
from prefopt.cli.terminal import SHOWN_ROWS, finish, heading, notice, say, table
from prefopt.errors import InputError, counted

if TYPE_CHECKING:
    from prefopt.io.tables.table import Table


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
    from prefopt.io.tables.table import read_table

    votes = read_table(file, sheet=sheet, header_row=header_row)
    if trajectories and (columns or labels):
        raise InputError(
            "--columns and --labels do not go with --trajectories. Name the columns left, right and winner."
        )
    summary, fit = (
        _reward_record(votes, confidence) if trajectories else _strengths_record(votes, confidence, columns, labels)
    )
    top = {"format": "prefopt-estimate", "version": 1, "input": {"file": str(file), "summary": summary}}
    finish(top | {"confidence": confidence} | fit, as_json, _show)


def _strengths_record(source: "Table", confidence: float, columns: str, labels: str) -> tuple[str, dict[str, Any]]:
    from prefopt.estimation.solve import estimate_strengths
    from prefopt.io.orders.votes import read_votes

    votes = read_votes(source, names_in(columns), labels_in(labels))
    for line in source.notices + votes.notices:
        notice(line)
    rows = zip(votes.pairs.tolist(), votes.counts.tolist(), strict=True)
    named = [(votes.items[first], votes.items[second], *counts) for (first, second), counts in rows]
    return votes.summary, estimate_strengths(named, confidence=confidence).to_dict()


def _reward_record(source: "Table", confidence: float) -> tuple[str, dict[str, Any]]:
    from prefopt.elicitation.session.engine import COUNTS_OF_SIGN
    from prefopt.estimation.solve import estimate_reward
    from prefopt.io.elicitation.trajectory_text import Vocabulary, read_answered

    words = Vocabulary.seen_in(source)
    comparisons, notices = read_answered(source, words)
    for line in notices:
        notice(line)
    rows = [(first, second, *COUNTS_OF_SIGN[sign]) for first, second, sign in comparisons.values()]
    fit = estimate_reward(rows, **dataclasses.asdict(words), confidence=confidence)
    record = fit.to_dict()
    return (
        f"{counted(len(rows), 'comparison')} of trajectories of {counted(words.horizon, 'step')}",
        dataclasses.asdict(words) | record,
    )


def _show(record: dict[str, Any]) -> None:
    if not record["identified"]:
        heading("There is no maximum-likelihood estimate.")
        say(f"  {record['reason']}")
        return
    if "strengths" in record:
        heading("Bradley-Terry log-strengths, with mean 0. A tie counts as half a win each.")
        label, ranked = "item", sorted(record["strengths"].items(), key=lambda row: -row[1])
        rows = [(item, value, *record["intervals"][item]) for item, value in ranked]
    else:
        heading("The maximum-likelihood reward, with mean 0 in each stage.")
        label = "stage: state/action"
        rows = [
            (f"{h + 1}: {state}/{action}", record["reward"][h][s][a], *record["intervals"][h][s][a])
            for h in range(record["horizon"])
            for s, state in enumerate(record["states"])
            for a, action in enumerate(record["actions"])
        ]
    shown = [(name, *(f"{number:z.3f}" for number in numbers)) for name, *numbers in rows[:SHOWN_ROWS]]
    table([label, "estimate", "from", "to"], shown)
    if len(rows) > SHOWN_ROWS:
        say(f"  and {len(rows) - SHOWN_ROWS:,} more; --json lists them all.")
    say(f"  Each interval is approximate, at {100 * record['confidence']:g}%, and takes the votes to be independent.")
