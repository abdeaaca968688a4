"""A table of votes as the rows that estimation takes, and the record of their fit."""

import dataclasses
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from operator import getitem
from pathlib import Path
from typing import Any

import pandas as pd

from prefopt.errors import InputError, counted
from prefopt.estimation.reward import estimate_reward
from prefopt.estimation.solve import estimate_strengths
from prefopt.io.elicitation.trajectory_text import LoggedVocabulary, Vocabulary, read_answered
from prefopt.io.options import ReadOptions
from prefopt.io.read import read_votes
from prefopt.io.tables.by_item import read_utility
from prefopt.io.tables.read import read_table
from prefopt.mdp.form import Form
from prefopt.mdp.probability import as_discount, as_number
from prefopt.mdp.steps import Trajectory
from prefopt.order.preorder import Preorder
from prefopt.order.utilities import utility_record
from prefopt.questions.estimate import QUESTION
from prefopt.questions.solution import digest
from prefopt.records import Record
from prefopt.sources import READING_KEYWORDS

_SINCE_VERSION_2 = ("prior", "held_out_accuracy", "weights")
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
    features: str | None = None
    prior: str | None = None
    discount: str | None = None
    stationary: bool = False
    next_state: bool = False

    def __post_init__(self) -> None:
        if self.features and self.trajectories:
            raise InputError("--features gives each item's totals, in place of its steps. Leave out --trajectories.")
        if self.features and (self.discount or self.stationary or self.next_state):
            raise InputError(
                "--features gives each item's totals, which have no steps. "
                "Leave out --discount, --stationary and --next-state, and apply any discount as you sum the features."
            )
        if not self.trajectories and (self.discount or self.stationary or self.next_state):
            raise InputError("--discount, --stationary and --next-state are about steps. Add --trajectories.")
        if self.prior and not (self.trajectories or self.features):
            raise InputError("--prior is about a reward's weights. Add --trajectories or --features.")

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

    @cached_property
    def is_whole_table(self) -> bool:
        """Whether the question is the plain one: a table by stage, from trajectories of one length, with no prior."""
        options, words = self.options, self.words
        if words is None or options.prior or options.discount or options.stationary or options.next_state:
            return False
        return all(len(side) == words.horizon and len(side[-1]) == 2 for row in self.rows for side in row[:2])

    @property
    def prior(self) -> float | str | None:
        given = self.options.prior
        return given if given in (None, "auto") else float(as_number(given, "--prior"))

    def named_rows(self) -> list[tuple[Any, ...]]:
        """With each step in the file's own words."""
        if (words := self.words) is None:
            return self.rows

        @cache
        def named(steps: Trajectory) -> Trajectory:
            return tuple(tuple(map(getitem, (words.states, words.actions), step)) for step in steps)

        return [(named(first), named(second), *counts) for first, second, *counts in self.rows]

    def form(self, features: pd.DataFrame | None) -> Form:
        axes = dataclasses.asdict(self.words) if self.words else {}
        return Form(
            features, as_discount(self.options.discount or 1), self.options.stationary, self.options.next_state, **axes
        )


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
    words = LoggedVocabulary.seen_in(table)
    comparisons, notices = read_answered(table, words)
    rows = [(first, second, *_COUNTS_OF_SIGN[sign]) for first, second, sign in comparisons.values()]
    for position, comparison in comparisons.items() if options.next_state else ():
        if open_ended := [side for side in comparison[:2] if len(side[-1]) == 2]:
            remedy = "End it with that state, as in 'dock/sail -> sea'."
            raise table.error(
                position, f"{words.write(open_ended[0])!r} does not say where its last move led. {remedy}"
            )
    at_most = "up to " * any(sum(len(step) == 2 for step in side) < words.horizon for row in rows for side in row[:2])
    summary = f"{counted(len(rows), 'comparison')} of trajectories of {at_most}{counted(words.horizon, 'step')}"
    return Log(path, options, rows, summary, notices, words)


def estimate_record(log: Log, confidence: float) -> Record:
    options = {
        name: value for name, value in dataclasses.asdict(log.options).items() if value
    } | log.options.reading.changed()
    source = {"file": str(log.path), "sha256": digest(log.path), "summary": log.summary, "options": options}
    record = {"format": QUESTION.format, "version": 1, "input": source, "confidence": confidence}
    if log.words is None and not log.options.features:
        return record | estimate_strengths(log.rows, confidence=confidence).to_dict()
    axes = dataclasses.asdict(log.words) if log.words else {}
    if log.is_whole_table:
        facts = estimate_reward(log.rows, **axes, confidence=confidence).to_dict()
        return record | axes | {key: value for key, value in facts.items() if key not in _SINCE_VERSION_2}
    features = _read_features(log)
    form = log.form(features)
    result = estimate_reward(log.named_rows(), **vars(form), prior=log.prior, confidence=confidence)
    record |= {"version": 2, "form": form.describe()} | axes | result.to_dict()
    return record if features is None else record | {"totals": utility_record(features)}


def _read_features(log: Log) -> pd.DataFrame | None:
    if not log.options.features:
        return None
    items = list(dict.fromkeys(item for row in log.rows for item in row[:2]))
    table = read_utility(
        Path(log.options.features), Preorder.from_pairs([], items=items), log.options.decimal, others=True
    )
    return table.loc[items].astype(float)
