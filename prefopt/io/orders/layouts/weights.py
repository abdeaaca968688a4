"""The column that says how many times each row counts."""

from collections.abc import Collection
from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from prefopt.errors import listing
from prefopt.io.options import ReadOptions
from prefopt.io.orders.layouts.fit import typed
from prefopt.io.tables.numbers import parse_floats
from prefopt.io.tables.roles import has_numbers
from prefopt.io.tables.table import Column, Table, folded
from prefopt.io.text import refusal
from prefopt.mdp.probability import to_fraction
from prefopt.order.poset import Bools, Floats, Ints

NAMES = frozenset(["count", "weight", "freq", "frequency"])
_SUGGESTIVE = frozenset(["n", "num", "counts", "weights", "votes", "voters", "wins", "times", "total", "multiplicity"])
# Sums of whole counts then stay exact in floating point.
_MOST = 10**15


@dataclass(frozen=True, eq=False)
class Weights:
    """Without a column, each row counts once."""

    column: Column | None
    values: Floats

    @property
    def summary(self) -> str:
        return f", weighted by {self.column.name!r}" if self.column else ""

    def exact(self, rows: Ints) -> list[Fraction]:
        return [to_fraction(value) for value in self.values[rows].tolist()]


def weight_column(table: Table, options: ReadOptions, taken: Collection[Column | None] = ()) -> Column | None:
    if options.weight is not None:
        declined = options.weight == "none" and table.find("none") is None
        return None if declined else table.require(options.weight)
    found = [each for each in table.columns if folded(each.name) in NAMES and each not in taken and has_numbers(each)]
    if len(found) > 1:
        message = f"the columns {listing([each.name for each in found])} could each say how many times a row counts."
        raise refusal(table.path, table.header_row, f"{message} Choose with --weight COLUMN, or give --weight none.")
    return found[0] if found else None


def read_weights(
    table: Table, options: ReadOptions, taken: Collection[Column | None] = (), needed: Bools | None = None
) -> Weights:
    """Only the rows in `needed`, by default all, have to have a weight."""
    if (column := weight_column(table, options, taken)) is None:
        return Weights(None, np.ones(len(table)))
    values = parse_floats(table, [column], options.decimal)
    if needed is not None:
        values[~needed] = 1
    require_counts(table, [column], values, "Correct it, or give --weight none to count each row once.")
    if not values.any():
        raise table.error(
            0, f"every row has 0 under {column.name!r}, so none counts. Correct it, or give --weight none."
        )
    return Weights(column, values[:, 0])


def require_counts(table: Table, columns: list[Column], values: Floats, remedy: str) -> None:
    """`values` has a column for each of `columns`."""
    if (bad := ~((values >= 0) & (values <= _MOST))).any():
        row, position = np.argwhere(bad)[0]
        cell, name = columns[position].cells[row], columns[position].name
        raise table.error(row, f"{cell!r} under {name!r} is not a count from 0 to 10^15. {remedy}")


def left_out(table: Table, used: Collection[Column | None], weights: Weights) -> list[str]:
    """A notice of the other columns, with advice if one of them may be a count."""
    others = (each for each in table.columns if each not in used and folded(each.name) in _SUGGESTIVE)
    count = None if weights.column else next(filter(has_numbers, others), None)
    hint = f" If {count.name!r} says how many times a row counts, give --weight {typed([count])}." if count else ""
    return table.left_out([*used, weights.column], hint)
