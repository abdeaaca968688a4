"""Square tables: how often each row beat each column, or with 0 and 1, whether it is at least as good."""

import re
import unicodedata
from dataclasses import dataclass

import numpy as np

from prefopt.errors import InputError, counted, listing
from prefopt.io.options import Reading, ReadOptions
from prefopt.io.orders.comparisons import Repairer, settle, stated_arrows
from prefopt.io.orders.layouts.criteria import row_names
from prefopt.io.orders.layouts.fit import Fit, Grade
from prefopt.io.orders.layouts.weights import require_counts
from prefopt.io.orders.tally import Votes, tally
from prefopt.io.orders.vote_rules import has_rule, order_votes
from prefopt.io.tables.numbers import is_missing, is_number, parse_floats
from prefopt.io.tables.reshape import without_header
from prefopt.io.tables.roles import content_columns, crossed, has_numbers, is_counter, is_row_index, is_text, marks_in
from prefopt.io.tables.table import Column, Table, folded
from prefopt.io.text import refusal
from prefopt.order.poset import Floats, Ints

_MARGINS = frozenset(["all", "total", "totals", "sum", "grandtotal"])
_MEANING = "each cell says how often, or whether, its row beat its column"


@dataclass(frozen=True, eq=False)
class _Matrix:
    """`values[i, j]` is about items `row_items[i]` and `column_items[j]`, and stands in row `rows[i]` of the file."""

    items: list[str]
    row_items: Ints
    column_items: Ints
    values: Floats
    rows: Ints
    notices: list[str]

    def entries(self) -> tuple[Ints, Floats, Ints]:
        """For each cell above 0, its two items, its value and its row."""
        down, across = np.nonzero(self.values > 0)
        ends = np.column_stack([self.row_items[down], self.column_items[across]])
        return ends, self.values[down, across], self.rows[down]


def fit(table: Table, options: ReadOptions) -> Fit | None:
    if len(table) > 2 * len(table.columns) + len(_MARGINS):
        return None
    names = _naming_column(table)
    if names is None or ((is_row_index(names) or has_numbers(names)) and not _names_columns(table, names)):
        # With no names to go by, only the shape and an even diagonal tell a matrix from scores.
        bare = _bare(table, options)
        if len(bare) > 2 and _has_even_diagonal(columns := content_columns(bare), len(bare)):
            return Fit(Grade.LIKELY if all(map(has_numbers, columns)) else Grade.POSSIBLE, _MEANING, "--as matrix")
    if names is None:
        return None
    down = set(map(_key, names.values)) - _MARGINS
    others = (column for column in table.columns if column is not names and column.name)
    columns = [column for column in others if _key(column.name) in down or not _is_remark(column)]
    across = {_key(column.name) for column in columns} - _MARGINS
    if all(map(is_text, columns)) and down != across:
        return None
    if is_row_index(names) and not _has_even_diagonal(columns, len(table)):
        return Fit(Grade.POSSIBLE, _MEANING, "--as matrix") if down == across else None
    if down == across and len(down) > 1:
        return Fit(Grade.CLEAR, _MEANING, "--as matrix")
    likely = 2 * len(down & across) >= max(len(down), len(across)) and (len(down & across) > 1 or is_text(names))
    return Fit(Grade.LIKELY, _MEANING, "--as matrix") if likely and down & across else None


def read_matrix(table: Table, options: ReadOptions, repairer: Repairer) -> Reading:
    matrix = _read(table, options)
    ends, values, rows = matrix.entries()
    if has_rule(options) or (values[ends[:, 0] != ends[:, 1]] != 1).any():
        return order_votes(table, _tally(table, matrix), options, repairer)
    stated = stated_arrows(matrix.items, ends, rows)
    order, notices, repair = settle(table.path, stated, options, repairer)
    notices += matrix.notices
    if not options.transpose:
        notices.append("A 1 puts its row above its column. If it means the reverse, give --transpose.")
    direction = "column above its row" if options.transpose else "row above its column"
    summary = (
        f"a matrix of 0 and 1 on {counted(len(matrix.items), 'item')}, in which a 1 puts its "
        f"{direction}, with {stated.amounts}, closed transitively"
    )
    return Reading(table.path, options, "matrix", summary, order, notices, repair=repair)


def count_matrix(table: Table, options: ReadOptions) -> Votes:
    return _tally(table, _read(table, options))


def _tally(table: Table, matrix: _Matrix) -> Votes:
    ends, wins, rows = matrix.entries()
    counts = [wins, np.zeros(len(wins)), np.zeros(len(wins))]
    votes = tally(table, matrix.items, ends, counts, rows, "a matrix of wins (row over column)", matrix.notices)
    if len(votes.pairs) > 1 and (votes.counts.sum(axis=1) == 100).all():
        votes.notices.append(
            "Each pair adds up to 100. If these are percentages, give --rule majority: a test needs counts."
        )
    return votes


def _read(table: Table, options: ReadOptions) -> _Matrix:
    names = table.require(options.id) if options.id else _naming_column(table)
    if names is None or (has_numbers(names) and not _names_columns(table, names)):
        table = _bare(table, options)
        if len(content_columns(table)) == len(table):
            names = None
    columns = [column for column in content_columns(table) if column is not names]
    if names is None and len(columns) != len(table):
        shape = f"{counted(len(table), 'row')} and {counted(len(columns), 'column')}"
        message = f"this has {shape}. Make the matrix square, or put the names of the rows in its first column."
        raise refusal(table.path, table.header_row, message)
    labels = [column.name for column in columns] if names is None else row_names(table, names).tolist()
    notices = [] if table.headed or names else ["The matrix has no header, so its items are numbered from 1."]

    kept = [row for row, label in enumerate(labels) if folded(label) not in _MARGINS]
    if margins := [label for label in labels if folded(label) in _MARGINS]:
        notices.append(f"Ignored the row {listing(margins)}, which sums up the others.")
    items = [labels[row] for row in kept]
    columns, column_items = _matched(table, columns, items, notices)
    notices += table.left_out([names, *columns])
    diagonal = np.full(len(table), -1)
    diagonal[kept] = np.arange(len(kept))
    values = _values(table, columns, diagonal[:, None] == column_items, options)[kept]
    matrix = _Matrix(items, np.arange(len(kept)), column_items, values, table.rows[kept], notices)
    if not options.kind:
        _refuse_symmetry(table, matrix)
    return matrix


def _matched(table: Table, columns: list[Column], items: list[str], notices: list[str]) -> tuple[list[Column], Ints]:
    """The columns of items, and each one's item. Items that have no row are added to `items`."""
    exact = {label: position for position, label in enumerate(items)}
    loose = {_key(label): position for position, label in enumerate(items)}
    columns = [column for column in columns if folded(column.name) not in _MARGINS]
    found = [exact.get(column.name, loose.get(_key(column.name))) for column in columns]
    if not table.headed and len(columns) != len(items):
        shape = f"{counted(len(items), 'row')} and {counted(len(columns), 'column')} of numbers"
        raise refusal(table.path, table.header_row, f"this has {shape}. Make the matrix square, or add a header.")
    if len(columns) == len(items) and (not table.headed or found.count(None) == len(found)):
        notices.append("The columns are not named as the rows, and were taken to be in the same sequence.")
        return columns, np.arange(len(items))
    matched = {}
    for column, position in zip(columns, found, strict=True):
        if position is None and _is_remark(column):
            continue
        if position is None:
            notices.append(f"The column {column.name!r} has no row, and was read as an item that never won.")
            position = len(items)
            items.append(column.name)
        if position in matched:
            raise refusal(table.path, table.header_row, f"two columns are named {column.name!r}. Rename one of them.")
        matched[position] = column
    if found.count(None) == len(found):
        raise refusal(table.path, table.header_row, "no column is named as a row. Give both the same names.")
    return list(matched.values()), np.array(list(matched))


def _values(table: Table, columns: list[Column], diagonal: np.ndarray, options: ReadOptions) -> Floats:
    """An empty cell is 0, and so is whatever people put on the diagonal to strike it out."""
    if marks_in(columns) is not None:
        return np.where(diagonal, 0.0, crossed(columns))
    struck = []
    for column, on_diagonal in zip(columns, diagonal.T, strict=True):
        is_struck = on_diagonal.any() and not is_number(column.cells[on_diagonal.argmax()])
        struck.append(Column(column.name, np.where(on_diagonal, "", column.cells)) if is_struck else column)
    values = parse_floats(table, struck, options.decimal)
    values[np.isnan(values)] = 0
    if (values == -1).any() and np.isin(values, (-1, 0, 1)).all() and np.array_equal(values, -values.T):
        # Each −1 only repeats the 1 across the diagonal.
        return np.maximum(values, 0)
    require_counts(table, columns, values, "A matrix holds wins. If these are scores, give --as scores.")
    return values


def _refuse_symmetry(table: Table, matrix: _Matrix) -> None:
    if not len(matrix.row_items) == len(matrix.column_items) == len(matrix.items):
        return
    square = matrix.values[:, np.argsort(matrix.column_items)]
    between = square[~np.eye(len(square), dtype=bool)]
    if len(square) > 2 and between.any() and np.array_equal(square, square.T):
        raise InputError(
            f"{table.path}: the matrix is symmetric, as distances or correlations are, so it prefers no item to "
            "another. If every pair is indeed even, give --as matrix."
        )


def _is_remark(column: Column) -> bool:
    return is_text(column) or is_counter(column)


def _key(name: str) -> str:
    """R turns a column named "GPT-4" into "GPT.4", and one named "1" into "X1" or "V1"."""
    letters = re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", name)).casefold()
    return re.sub(r"^[xv](?=\d)", "", letters) or name


def _naming_column(table: Table) -> Column | None:
    """The column that may name the rows."""
    first, *others = table.columns
    if len(table) < len(table.columns) and not is_text(first):
        headers = set(map(_key, table.names))
        for column in filter(is_text, others):
            if len(column.values) == len(table) and headers.issuperset(map(_key, column.values)):
                return column
    if is_row_index(first) and others and is_text(others[0]) and marks_in(others[:1]) is None:
        return others[0]
    return first if others and len(first.values) == len(table) else None


def _names_columns(table: Table, names: Column) -> bool:
    across = {_key(column.name) for column in table.columns if column is not names}
    return table.headed and across == set(map(_key, names.values))


def _bare(table: Table, options: ReadOptions) -> Table:
    """The table with its first row put back, if that row is numbers and makes the table square."""
    numbers = all(is_number(name) or is_missing(name) for name in table.names)
    return (
        without_header(table)
        if options.header_row is None
        and numbers
        and len(table) + 1 == len(table.columns)
        and not is_row_index(table.columns[0])
        else table
    )


def _has_even_diagonal(columns: list[Column], rows: int) -> bool:
    if len(columns) != rows:
        return False
    cells = {column.raw[position].strip() for position, column in enumerate(columns)}
    return len(cells) == 1 and (
        is_missing(cell := cells.pop()) or bool(re.fullmatch(r"[01](\.0*)?|0\.50*|[01]\.0+e\+00", cell))
    )
