"""A table of votes as the rows that estimation takes, and the record of their fit."""

import dataclasses
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from prefopt.errors import InputError, counted
from prefopt.estimation.solve import estimate_reward, estimate_strengths
from prefopt.io.elicitation.trajectory_text import Vocabulary, read_answered
from prefopt.io.options import ReadOptions
from prefopt.io.read import read_votes
from prefopt.io.tables.read import read_table
from prefopt.questions.estimate import QUESTION
from prefopt.questions.solution import digest
from prefopt.records import Record
from prefopt.sources import READING_KEYWORDS

_COUNTS_OF_SIGN = {1: (1, 0, 0), -1: (0, 1, 0), 0: (0, 0, 1)}


@dataclass(frozen=True)
class Options:
    trajectories: bool = False
    sheet: str | None = None
    header_row: int | None = None
    columns: Sequence[str] = ()
    labels: Mapping[str, str] | None = None
    kind: str | None = None
    weight: str | None = None
    missing: str | None = None
    decimal: str | None = None
    transpose: bool = False
    minimize: Sequence[str] = ()

    @property
    def reading(self) -> ReadOptions:
        given = {name: value for name, value in vars(self).items() if name in READING_KEYWORDS and value is not None}
        return ReadOptions(**given)


@dataclass(frozen=True)
class Log:
    """Rows of (first, second, wins, losses, ties). With `words`, the items are trajectories."""

    path: Path
    options: Options
    rows: list[tuple[Any, ...]]
    summary: str
    notices: list[str]
    words: Vocabulary | None = None


def read_log(path: Path, options: Options) -> Log:
    if not options.trajectories:
        votes = read_votes(path, options.reading)
        return Log(path, options, votes.as_rows(), votes.summary, votes.notices)
    if options.reading.changed().keys() - {"sheet", "header_row"}:
        raise InputError(
            "Of the reading options, only --sheet and --header-row go with --trajectories. "
            "Name the columns left, right and winner."
        )
    table = read_table(path, sheet=options.sheet, header_row=options.header_row)
    words = Vocabulary.seen_in(table)
    comparisons, notices = read_answered(table, words)
    rows = [(first, second, *_COUNTS_OF_SIGN[sign]) for first, second, sign in comparisons.values()]
    summary = f"{counted(len(rows), 'comparison')} of trajectories of {counted(words.horizon, 'step')}"
    return Log(path, options, rows, summary, notices, words)


def estimate_record(log: Log, confidence: float) -> Record:
    options = {
        name: value for name, value in dataclasses.asdict(log.options).items() if value
    } | log.options.reading.changed()
    source = {"file": str(log.path), "sha256": digest(log.path), "summary": log.summary, "options": options}
    record = {"format": QUESTION.format, "version": 1, "input": source, "confidence": confidence}
    if log.words is None:
        return record | estimate_strengths(log.rows, confidence=confidence).to_dict()
    axes = dataclasses.asdict(log.words)
    return record | axes | estimate_reward(log.rows, **axes, confidence=confidence).to_dict()
