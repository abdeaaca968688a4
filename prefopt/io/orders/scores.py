"""Score tables: a row per item and a column per criterion."""

import math
from decimal import Decimal

import numpy as np
import pandas as pd

from prefopt.errors import InputError, counted, listing
from prefopt.io.options import Reading, ReadOptions
from prefopt.io.tables.numbers import is_missing, is_number, parse_columns
from prefopt.io.tables.table import Column, Table, folded
from prefopt.io.text import refusal
from prefopt.order.poset import Bools
from prefopt.order.preorder import Preorder

_NAMING_HEADERS = frozenset(
    ["", "#", "id", "index", "name", "item", "label", "alternative", "option", "run", "seed", "trial", "episode"]
)
_SUMMARY_ROWS = frozenset(["total", "totals", "grandtotal", "sum", "average", "avg", "mean"])
# These name real items too often for a notice, so only their numbers give them away.
_MARGIN_ROWS = frozenset(["all", "overall"])


def read_scores(table: Table, options: ReadOptions) -> Reading:
    notices: list[str] = []
    group = None if options.group is None else table.require(options.group)
    names = naming_column(table, options, group)
    criteria = _criteria(table, options, [names, group], notices)
    minimized = [table.require(name) for name in options.minimize]
    if strays := [column.name for column in minimized if column not in criteria]:
        raise InputError(f"{table.path}: --minimize names {listing(strays)}, which is not among the criteria.")

    if names is None or group is not None:
        labels = np.array([f"row {row}" for row in table.rows], dtype=object)
    if names is not None and (group is None or options.id is not None):
        labels = row_names(table, names)
        if options.id is None and all(map(is_number, labels)) and folded(names.name) not in _NAMING_HEADERS:
            notices.append(f"The numbers under {names.name!r} name the rows, and are no criterion. --id changes that.")
    scores = parse_columns(table, criteria, options.decimal)
    _refuse_totals(table, labels, scores, notices)
    kept = _settle_missing(table, options, labels, criteria, scores, minimized, notices)
    frame = pd.DataFrame({position: column[kept] for position, column in enumerate(scores)}, index=labels[kept])
    order = Preorder.from_scores(frame, minimize=[criteria.index(column) for column in minimized])

    groups: dict[str, list[str]] = {}
    if group is not None:
        if not group.filled.all():
            raise table.error(int(group.filled.argmin()), f"the cell under {group.name!r} is empty. Name its group.")
        for name, label in zip(group.cells[kept], labels[kept], strict=True):
            groups.setdefault(name, []).append(label)
    directions = [
        f"{word} is better in {listing(chosen, 12)}"
        for word, flag in (("larger", False), ("smaller", True))
        if (chosen := [column.name for column in criteria if (column in minimized) == flag])
    ]
    naming = f"grouped by {group.name!r}" if group else f"named by {names.name!r}" if names and names.name else ""
    summary = f"a score table of {counted(len(order), 'row')} {naming}".rstrip()
    return Reading(
        table.path, options, "scores", f"{summary}, in Pareto order; {'; '.join(directions)}", order, notices, groups
    )


def naming_column(table: Table, options: ReadOptions, group: Column | None = None) -> Column | None:
    """The column that names the rows. Grouped rows need none, so there a first column of numbers may be a criterion."""
    if options.id is not None:
        return table.require(options.id)
    first, *others = table.columns
    labelled = folded(first.name) in _NAMING_HEADERS
    if options.header_row is None and not labelled and _headed_by_numbers(others):
        raise refusal(
            table.path,
            table.header_row,
            "this row holds numbers, so the table seems to have no header. Add a row of column names, "
            f"or confirm this one with --header-row {table.header_row}.",
        )
    if group is not None:
        return first if labelled and first is not group else None
    is_index = not first.name and all(value.isdigit() for value in first.values)
    if is_index and others and (folded(others[0].name) in _NAMING_HEADERS or _mostly_text(others[0])):
        return others[0]
    return first


def row_names(table: Table, names: Column) -> np.ndarray:
    if not names.filled.all():
        raise table.error(int(names.filled.argmin()), "this row has no name. Give it one, or delete the row.")
    if len(names.values) < len(table):
        again = int(pd.Index(names.codes).duplicated().argmax())
        raise table.error(
            again,
            f"{names.cells[again]!r} already names row {table.rows[names.first_row_of(names.codes[again])]}. "
            "Give each row its own name, or choose the naming column with --id.",
        )
    return names.cells


def _headed_by_numbers(columns: list[Column]) -> bool:
    """Whether the names could be a row of data: some numbers, and no word above a column of numbers."""
    worded = (column for column in columns if not is_number(column.name) and not is_missing(column.name))
    return any(is_number(column.name) for column in columns) and all(map(_mostly_text, worded))


def _refuse_totals(table: Table, labels: np.ndarray, scores: list[np.ndarray], notices: list[str]) -> None:
    """A row of totals may come first, last, or before other statistics."""
    for row, label in enumerate(labels):
        named = folded(label) in _SUMMARY_ROWS
        if named or folded(label) in _MARGIN_ROWS:
            places = np.arange(row + 1) if row else np.roll(np.arange(len(labels)), -1)
            agreeing = [_sums_up(column[places]) for column in scores]
            if all(agreeing) or (named and row == len(labels) - 1 and any(agreeing)):
                raise table.error(row, f"{label!r} sums up the other rows, and is no item. Delete it.")
        if named:
            notices.append(f"Row {table.rows[row]}, {label!r}, was read as an item. Delete it if it sums up others.")


def _sums_up(column: np.ndarray) -> bool:
    """Whether the last number is the total or the mean of two or more above it."""
    *above, last = (math.nan if value is None or abs(value) > 1e300 else float(value) for value in column)
    return len(set(above)) > 1 and any(
        math.isclose(last, sum(above) / count, rel_tol=1e-3) for count in (1, len(above))
    )


def _mostly_text(column: Column) -> bool:
    return 2 * sum(map(is_number, column.values)) < len(column.values)


def _criteria(table: Table, options: ReadOptions, taken: list[Column | None], notices: list[str]) -> list[Column]:
    if options.columns:
        return list(dict.fromkeys(table.require(name) for name in options.columns))
    others = [table.require(column.name) for column in table.columns if column.name and column not in taken]
    criteria = [column for column in others if any(map(is_number, column.values))]
    if not criteria:
        raise refusal(
            table.path,
            table.header_row,
            f"the columns {listing(table.names)} hold no scores, and are not those of a pairs table (better, worse) "
            "or a votes table (left, right, winner). Rename them, or say what the table is with --as.",
        )
    for column in others:
        if column in criteria and folded(column.name) in _NAMING_HEADERS and _mostly_text(column):
            message = (
                f"the column {column.name!r} seems to name the rows, but is not the first. Give --id {column.name}."
            )
            raise refusal(table.path, table.header_row, message)
        if column in criteria and folded(column.name) in _NAMING_HEADERS:
            notices.append(f"The column {column.name!r} counts as a criterion. --columns can leave it out.")
        if column not in criteria:
            example = next((value for value in column.values if not is_missing(value)), None)
            held = "is empty" if example is None else f"holds text such as {example!r}"
            notices.append(f"Ignored the column {column.name!r}, which {held}.")
    return criteria


def _settle_missing(
    table: Table,
    options: ReadOptions,
    labels: np.ndarray,
    criteria: list[Column],
    scores: list[np.ndarray],
    minimized: list[Column],
    notices: list[str],
) -> Bools:
    """Which rows stay. Under `missing="worst"` the gaps in `scores` are filled."""
    gaps = np.column_stack([pd.isna(column) for column in scores])
    incomplete = np.asarray(gaps.any(axis=1))
    if incomplete.any() and options.missing == "error":
        row, position = np.argwhere(gaps)[0]
        raise table.error(
            row,
            f"{labels[row]!r} has no score under {criteria[position].name!r}. Fill it in, or use --missing drop "
            "to leave such rows out or --missing worst to rank such cells last.",
        )
    if incomplete.any() and options.missing == "drop":
        if incomplete.all():
            raise InputError(f"{table.path}: every row has an empty cell. Use --missing worst, or fewer --columns.")
        notices.append(f"Dropped {counted(incomplete.sum(), 'row')} with empty cells: {listing(labels[incomplete])}.")
        return ~incomplete
    if incomplete.any():
        for column, values, gap in zip(criteria, scores, gaps.T, strict=True):
            values[gap] = Decimal("inf" if column in minimized else "-inf")
        notices.append(f"Ranked {counted(gaps.sum(), 'empty cell')} last in their columns.")
    return np.ones(len(table), dtype=bool)
