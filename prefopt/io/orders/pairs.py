"""Pairs tables: one comparison in each row."""

import numpy as np
import pandas as pd

from prefopt.errors import InputError, counted
from prefopt.io.options import Reading, ReadOptions
from prefopt.io.orders.comparisons import Repairer, Stated, settle
from prefopt.io.tables.table import Column, Table
from prefopt.io.text import refusal
from prefopt.order.poset import Ints

LAYOUTS = (("better", "worse"), ("winner", "loser"))
_RELATIONS = {"": ">", ">": ">", "=": "=", "~": "=", "?": "?", "<": "<"}


def read_pairs(table: Table, options: ReadOptions, repairer: Repairer) -> Reading:
    first, second, relation = _columns(table, options)
    signs = _signs(table, relation)
    if not first.filled.all():
        row = int(first.filled.argmin())
        raise table.error(row, f"the cell under {first.name!r} is empty. To declare an item, put it there alone.")
    compared = second.filled
    if (dangling := ~compared & (signs != ">")).any():
        raise table.error(int(dangling.argmax()), f"the relation has no item under {second.name!r}. Add the item.")

    labels, ends = numbered_labels(first, second)
    ends[signs == "<"] = ends[signs == "<", ::-1]
    signs[signs == "<"] = ">"
    rows = table.rows[compared]
    stated = Stated(labels, ends[compared], signs[compared], np.ones(len(rows), dtype=int), lambda k: rows[[k]])
    order, notices, repair = settle(table.path, stated, options, repairer)

    used = (first, second, relation)
    notices += [
        f"Ignored the column {column.name!r}." for column in table.columns if column.name and column not in used
    ]
    nouns = {">": "preference", "=": "tie", "?": "incomparable pair"}
    counts = ", ".join(counted(int(np.sum(stated.signs == sign)), noun) for sign, noun in nouns.items())
    if alone := int(np.sum(~compared)):
        counts += f", {counted(alone, 'item')} declared alone"
    summary = f"a pairs table ({first.name} > {second.name}) with {counts}, closed transitively"
    return Reading(table.path, options, "pairs", summary, order, notices, repair=repair)


def numbered_labels(first: Column, second: Column) -> tuple[list[str], Ints]:
    """The labels of two columns in reading order, and each row's two positions among them. An empty cell is -1."""
    shared, labels = pd.factorize(np.concatenate([first.values, second.values]))
    cells = np.column_stack([shared[first.codes], shared[len(first.values) + second.codes]])
    filled = (labels != "")[cells]
    ends = np.full(cells.shape, -1)
    ends[filled], seen = pd.factorize(cells[filled])
    return labels[seen].tolist(), ends


def _columns(table: Table, options: ReadOptions) -> tuple[Column, Column, Column | None]:
    """Those named by `columns`, or those of a known layout, or else the first two."""
    relation = table.find("relation")
    chosen = [table.require(name) for name in options.columns] or table.find_all(LAYOUTS)
    if not chosen:
        chosen = [column for column in table.columns if column.name and column is not relation][:2]
        if options.header_row is None and any(one.name in other.values for one in chosen for other in chosen):
            raise refusal(
                table.path,
                table.header_row,
                "this row names an item, so the table seems to have no header. Add the row better,worse above it, "
                f"or confirm this one with --header-row {table.header_row}.",
            )
    if len(chosen) not in (2, 3):
        raise InputError(f"{table.path}: name two columns 'better' and 'worse', or give --columns BETTER,WORSE.")
    return chosen[0], chosen[1], chosen[2] if len(chosen) == 3 else relation


def _signs(table: Table, relation: Column | None) -> np.ndarray:
    if relation is None:
        return np.full(len(table), ">")
    for code, value in enumerate(relation.values):
        if value.lstrip("'") not in _RELATIONS:
            raise table.error(
                relation.first_row_of(code),
                f"the relation {value!r} is unknown. Use > for better, = for tied or ? for incomparable.",
            )
    # A spreadsheet user types an apostrophe before = to keep it from starting a formula.
    return np.array([_RELATIONS[value.lstrip("'")] for value in relation.values])[relation.codes]
