"""From a path to an order, whatever the kind of file."""

import contextlib
import dataclasses
import unicodedata
from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from prefopt.errors import InputError, PrefoptError
from prefopt.files import PathLike
from prefopt.io.options import Reading, ReadOptions
from prefopt.io.orders import pairs, preflib, votes
from prefopt.io.orders.comparisons import Repairer
from prefopt.io.orders.context import read_context
from prefopt.io.orders.scores import read_scores
from prefopt.io.orders.vote_rules import order_votes
from prefopt.io.tables.frames import FRAME_NAME, frame_table
from prefopt.io.tables.numbers import is_number
from prefopt.io.tables.table import Table, read_table
from prefopt.io.text import refusal
from prefopt.mdp.instance import Instance
from prefopt.order.preorder import Preorder

TABLE_SUFFIXES = (".csv", ".tsv", ".txt", ".tab", ".xlsx", ".xlsm")
_TABLE_OPTIONS = ("kind", "sheet", "header_row")
_OPTIONS_OF = {
    "pairs": (*_TABLE_OPTIONS, "cycles", "columns"),
    "votes": (*_TABLE_OPTIONS, "cycles", "columns", "rule", "alpha", "correction", "labels"),
    "scores": (*_TABLE_OPTIONS, "decimal", "id", "columns", "minimize", "missing", "group"),
    "instance": ("cycles",),
}


def read_instance(path: PathLike, *, cycles: str = "error") -> Instance:
    """The MDP, preferences and policies in an instance file."""
    from prefopt.io.instance.read import load_instance

    with _naming(Path(path)):
        return load_instance(Path(path), cycles)


def read_file(source: Path | pd.DataFrame, options: ReadOptions, repairer: Repairer) -> Reading:
    """Readers solve nothing, so `repairer` chooses what `cycles="repair"` drops."""
    if isinstance(source, pd.DataFrame):
        with _naming(FRAME_NAME):
            reading = dataclasses.replace(_read_table(frame_table(source), options, repairer), path=None)
    else:
        with _naming(source):
            reading = _dispatch(source, options, repairer)
    for name in options.changed():
        if name not in ("time_limit", "threads", "seed", *_OPTIONS_OF.get(reading.kind, ())):
            reading.notices.append(f"--{name.replace('_', '-')} has no effect on this kind of file.")
    reading.notices.extend(_lookalikes(reading.order))
    if reading.kind in ("pairs", "votes", "scores"):
        reading.notices.extend(_unlikely_labels(reading.order))
    return reading


@contextlib.contextmanager
def _naming(path: Path) -> Iterator[None]:
    """Errors from below the readers know nothing of files, so they are given the name here."""
    try:
        yield
    except PrefoptError as error:
        if not str(error).startswith(str(path)):
            error.args = (f"{path}: {error}",)
        raise


def _read_table(table: Table, options: ReadOptions, repairer: Repairer) -> Reading:
    kind = options.kind or _guessed_kind(table, options)
    if kind == "scores":
        reading = read_scores(table, options)
    else:
        reading = (pairs.read_pairs if kind == "pairs" else order_votes)(table, options, repairer)
    reading.notices[:0] = table.notices
    return reading


def _dispatch(path: Path, options: ReadOptions, repairer: Repairer) -> Reading:
    suffix = path.suffix.lower()
    if suffix in TABLE_SUFFIXES or options.kind is not None:
        return _read_table(read_table(path, sheet=options.sheet, header_row=options.header_row), options, repairer)
    if suffix in preflib.SUFFIXES:
        return preflib.read_preflib(path, options)
    if suffix == ".json":
        from prefopt.io.instance.read import read_instance_file

        return read_instance_file(path, options)
    if suffix == ".cxt":
        return read_context(path, options)
    if suffix == ".wmd":
        raise InputError(
            f"{path}: a .wmd file is a weighted graph, such as donor compatibility, and holds no preference order. "
            f"Give PrefLib rankings ({' '.join(preflib.SUFFIXES)})."
        )
    raise InputError(
        f"{path}: cannot tell the kind of file from its ending. Give a table (.csv .tsv .txt .xlsx), "
        f"PrefLib rankings ({' '.join(preflib.SUFFIXES)}), a formal context (.cxt) or an instance (.json)."
    )


def _guessed_kind(table: Table, options: ReadOptions) -> str:
    """Votes come first: with both sides named, a 'winner' column is a verdict even beside a 'loser' column."""
    if table.find_all(votes.LAYOUTS):
        return "votes"
    if table.find_all(pairs.LAYOUTS):
        return "pairs"
    sides = None if options.id or options.group else table.find_all([("left", "right"), ("model_a", "model_b")])
    if sides and not any(is_number(cell) for side in sides for cell in side.values):
        left, right = (side.name for side in sides)
        raise refusal(
            table.path,
            table.header_row,
            f"the columns {left!r} and {right!r} are those of votes, but none is named 'winner'. "
            f"Give --as votes --columns {left},{right},WINNER, or --as scores.",
        )
    return "scores"


def _unlikely_labels(order: Preorder) -> list[str]:
    """What was read as an item, but may be a comment, or several rows inside a stray quotation mark."""
    notices = []
    if long := next((label for label in map(str, order.items) if "\n" in label), None):
        notices.append(f"The item {long[:60]!r} runs over several lines. If those are rows, remove the stray quote.")
    if comment := next((label for label in map(str, order.items) if label.startswith("# ")), None):
        notices.append(f"{comment[:60]!r} was read as an item. If it is a comment, move it above the header.")
    return notices


def _lookalikes(order: Preorder) -> list[str]:
    """Labels stay as typed, but two that differ only in case or spacing are often one item typed twice."""
    first: dict[str, object] = {}
    for item in order.items:
        label = str(item)
        key = " ".join(unicodedata.normalize("NFKC", label).split()).casefold()
        # Single letters often differ by case on purpose.
        if first.setdefault(key, item) != item and len(label) > 2:
            return [f"{first[key]!r} and {item!r} look alike, and were read as different items."]
    return []
