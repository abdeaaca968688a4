"""A table with a header, as every tabular reader sees it: trimmed text cells that know their row numbers."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd

from prefopt.errors import InputError, counted, listing
from prefopt.io.grid import read_grid
from prefopt.io.text import refusal
from prefopt.order.poset import Bools, Ints

_TITLE_ROWS = 30


@dataclass(frozen=True, eq=False)
class Column:
    """Row i holds `values[codes[i]]`. The values are distinct and in first-seen order, so each is parsed once."""

    name: str
    codes: Ints
    values: np.ndarray

    @classmethod
    def of(cls, name: str, cells: np.ndarray) -> "Column":
        codes, values = pd.factorize(cells)
        trimmed = np.array([value.strip() for value in values], dtype=object)
        if (trimmed != values).any():
            merged, values = pd.factorize(trimmed)
            codes = merged[codes]
        return cls(name, codes, values)

    @cached_property
    def cells(self) -> np.ndarray:
        return self.values[self.codes]

    @property
    def filled(self) -> Bools:
        return (self.values != "")[self.codes]

    def take(self, kept: Bools, name: str) -> "Column":
        codes, used = pd.factorize(self.codes[kept])
        return Column(name, codes, self.values[used])

    def first_row_of(self, code: int) -> int:
        return int(np.argmax(self.codes == code))


@dataclass(frozen=True, eq=False)
class Table:
    """`rows` has each data row's number in the file. Only the first column can be without a name."""

    path: Path
    columns: list[Column]
    rows: Ints
    header_row: int
    separator: str
    notices: list[str] = field(default_factory=list)

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def names(self) -> list[str]:
        return [column.name for column in self.columns]

    def find(self, name: str) -> Column | None:
        """The column of this name. Case, spaces, hyphens and underscores count only where they tell columns apart."""
        found = [column for column in self.columns if column.name == name]
        found = found or [column for column in self.columns if folded(column.name) == folded(name)]
        if len(found) > 1:
            raise refusal(self.path, self.header_row, f"two columns are named {name!r}. Rename one of them.")
        return found[0] if found else None

    def require(self, name: str) -> Column:
        if (column := self.find(name)) is None:
            raise refusal(
                self.path, self.header_row, f"no column is named {name!r}. Choose from {listing(self.names, 30)}."
            )
        return column

    def find_all(self, layouts: Iterable[tuple[str, ...]]) -> list[Column] | None:
        """The columns of the first layout that the table has in full."""
        have = set(map(folded, self.names))
        layout = next((names for names in layouts if have.issuperset(map(folded, names))), None)
        return None if layout is None else [self.require(name) for name in layout]

    def error(self, position: int, message: str) -> InputError:
        """An error at this data row, counted from 0."""
        return refusal(self.path, int(self.rows[position]), message)


def folded(name: str) -> str:
    return re.sub(r"[\s_-]+", "", name).casefold()


def read_table(path: Path, *, sheet: str | None = None, header_row: int | None = None) -> Table:
    """Read a .csv, .tsv, .txt or .xlsx file. Blank rows and columns, title rows and repeated headers are left out."""
    notices: list[str] = []
    grid, separator = read_grid(path, sheet, notices)
    columns = [Column.of("", grid[name].to_numpy(dtype=object)) for name in grid]
    numbers = grid.index.to_numpy()
    counts = np.count_nonzero([column.filled for column in columns] or np.zeros((1, 0)), axis=0)
    if not counts.any():
        raise InputError(f"{path}: the table is empty. Give a header row and at least one row under it.")
    if header_row is None:
        top = _header_position(columns, counts)
    elif 1 <= header_row <= len(grid) and counts[header_row - 1]:
        top = header_row - 1
    else:
        raise InputError(f"{path}: row {header_row} is blank or past the end, so it is no header. Check --header-row.")
    if titles := int(np.count_nonzero(counts[:top])):
        notices.append(f"Skipped {counted(titles, 'title row')} above the header in row {top + 1}.")

    kept = (counts > 0) & (numbers > top + 1)
    repeats = kept & np.logical_and.reduce([column.codes == column.codes[top] for column in columns])
    if repeats.any():
        notices.append(f"Skipped the header where it is repeated, in row {listing(numbers[repeats].tolist())}.")
        kept &= ~repeats
    if not kept.any():
        raise refusal(path, top + 1, "the table is empty under this header. Add at least one row.")
    table = Table(path, [], numbers[kept], top + 1, separator, notices)
    for position, whole in enumerate(columns, 1):
        column = whole.take(kept, re.sub(r"^Unnamed: \d+$", "", whole.values[whole.codes[top]]))
        if column.name or column.filled.any():
            if table.columns and not column.name:
                row = int(column.filled.argmax())
                raise table.error(
                    row,
                    f"{column.cells[row]!r} is in column {position}, which has no name in row {top + 1}. Name the "
                    "column, quote any cell that holds the separator, or say where the header is with --header-row.",
                )
            table.columns.append(column)
    return table


def _header_position(columns: list[Column], counts: Ints) -> int:
    """The first row that is no title: a comment, a lone cell, or a short row with a blank row before the table."""
    filled = np.flatnonzero(counts)[:_TITLE_ROWS].tolist()
    widest = int(counts[filled].max())
    last = len(counts) - 1
    for place, row in enumerate(filled[:-1]):
        cells = [column.values[column.codes[row]] for column in columns]
        first = next(position for position, cell in enumerate(cells) if cell)
        # A lone name in the second column heads a table whose first column is an unnamed index.
        lone = counts[row] == 1 and widest > 1 and not (first == 1 and widest == 2 and counts[row + 1] == 2)
        full = next((later for later in filled[place:] if counts[later] >= widest - 1), last)
        set_apart = not counts[row:full].all() and counts[row] < widest - 1
        comment = cells[first].startswith("#") and counts[row] < widest
        if not (lone or set_apart or comment):
            return int(row)
    return int(filled[0])
