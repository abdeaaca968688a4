"""A table with a header, as every tabular reader sees it: trimmed text cells that know their row numbers."""

import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd

from prefopt.errors import InputError, counted, listing
from prefopt.io.tables.grid import read_grid
from prefopt.io.text import refusal
from prefopt.order.poset import Bools, Ints

_TITLE_ROWS = 30
_RULE = re.compile(r":?[-=][-=+]+:?|:-:?|-:")
_ROW_COUNT = re.compile(r"\(\d+ rows?( affected)?\)")


@dataclass(frozen=True, eq=False)
class Column:
    """Row i holds `values[codes[i]]`. The values are distinct, so each is parsed only once."""

    name: str
    raw: np.ndarray

    @cached_property
    def _factors(self) -> tuple[Ints, np.ndarray]:
        codes, values = pd.factorize(self.raw)
        trimmed = np.array([value.strip() for value in values], dtype=object)
        if (trimmed == values).all():
            return codes, values
        merged, values = pd.factorize(trimmed)
        return merged[codes], values

    @property
    def codes(self) -> Ints:
        return self._factors[0]

    @property
    def values(self) -> np.ndarray:
        return self._factors[1]

    @cached_property
    def cells(self) -> np.ndarray:
        return self.values[self.codes]

    @property
    def filled(self) -> Bools:
        return (self.values != "")[self.codes]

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
    raw = [grid[name].to_numpy(dtype=object) for name in grid]
    kept = np.ones(len(grid), dtype=bool)
    kept[_rows_among({""}, raw)] = False
    filled = np.flatnonzero(kept)
    if not len(filled):
        raise InputError(f"{path}: the table is empty. Give a header row and at least one row under it.")
    if header_row is None:
        top = _header_position({row: [cells[row].strip() for cells in raw] for row in filled[:_TITLE_ROWS].tolist()})
    elif header_row - 1 in filled:
        top = header_row - 1
    else:
        raise InputError(f"{path}: row {header_row} is blank or past the end, so it is no header. Check --header-row.")
    if titles := int(np.count_nonzero(kept[:top])):
        notices.append(f"Skipped {counted(titles, 'title row')} above the header in row {top + 1}.")

    header = [cells[top].strip() for cells in raw]
    if repeats := _repeated_headers(path, top, raw):
        notices.append(f"Skipped the header where it is repeated, in row {listing([row + 1 for row in repeats])}.")
    kept[repeats] = kept[: top + 1] = False
    # Markdown and database shells draw a rule under the header, and the shells end with a count.
    for end, pattern, what in ((0, _RULE, "rule under the header"), (-1, _ROW_COUNT, "count of rows")):
        if kept.any():
            row = np.flatnonzero(kept)[end]
            if all(pattern.fullmatch(text) for cells in raw if (text := cells[row].strip())):
                kept[row] = False
                notices.append(f"Skipped the {what}, in row {row + 1}.")
    if not kept.any():
        raise refusal(path, top + 1, "the table is empty under this header. Add at least one row.")
    table = Table(path, [], np.flatnonzero(kept) + 1, top + 1, separator, notices)
    for position, (name, cells) in enumerate(zip(header, raw, strict=True), 1):
        column = Column(re.sub(r"^Unnamed: \d+$", "", name), cells[kept])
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


def _rows_among(words: Collection[str], raw: list[np.ndarray]) -> Ints:
    """The rows of only these lower-case words. Each column looks only at the rows that the earlier ones left."""
    rows = np.arange(len(raw[0]) if raw else 0)
    for cells in raw:
        rows = rows[np.array([cell.strip().lower() in words for cell in cells[rows].tolist()], dtype=bool)]
    return rows


def _repeated_headers(path: Path, top: int, raw: list[np.ndarray]) -> list[int]:
    """The rows at which another file was appended. Its columns have to be in the same sequence."""
    header = [cells[top].strip().lower() for cells in raw]
    repeats = []
    for row in _rows_among(set(header), raw).tolist():
        names = [cells[row].strip().lower() for cells in raw]
        if row > top and names == header:
            repeats.append(row)
        elif row > top and sorted(names) == sorted(header) and sum(map(str.isalpha, "".join(names))) > len(names):
            raise refusal(path, row + 1, "this repeats the header with its columns in another order. Make them match.")
    return repeats


def _header_position(rows: dict[int, list[str]]) -> int:
    """Of these rows, none blank, the first that is no title: a comment, a lone cell, or a short row set apart."""
    counts = {row: sum(map(bool, cells)) for row, cells in rows.items()}
    widest = max(counts.values())
    for row, cells in list(rows.items())[:-1]:
        first = next(position for position, cell in enumerate(cells) if cell)
        # A lone name in the second column heads a table whose first column is an unnamed index.
        lone = counts[row] == 1 < widest and not (first == 1 and widest == 2 == counts.get(row + 1))
        full = next((later for later in rows if later >= row and counts[later] >= widest - 1), row)
        set_apart = any(between not in rows for between in range(row, full))
        comment = cells[first].startswith("#") and counts[row] < widest
        if not (lone or set_apart or comment):
            return row
    return next(iter(rows))
