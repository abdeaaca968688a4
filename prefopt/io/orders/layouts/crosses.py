"""Cross tables: a row for each object, a column for each attribute, and a mark where the object has it."""

import pandas as pd

from prefopt.io.options import Reading, ReadOptions
from prefopt.io.orders.context import context_reading
from prefopt.io.orders.layouts.fit import Fit, Grade
from prefopt.io.tables.numbers import is_number
from prefopt.io.tables.roles import BLANKS, CROSSES, content_columns, crossed, is_text, marks_in, sample
from prefopt.io.tables.table import Column, Table
from prefopt.io.text import refusal


def fit(table: Table, options: ReadOptions) -> Fit | None:
    marks = marks_in(_attributes(table, options))
    if not marks or not marks & CROSSES:
        return None
    # Ones and zeros are scores as well, and x and y are names as well.
    clear = not any(map(is_number, marks)) and not {"x", "y"} <= marks
    return Fit(
        Grade.CLEAR if clear else Grade.POSSIBLE, "the cells mark which objects have which attributes", "--as context"
    )


def read_crosses(table: Table, options: ReadOptions) -> Reading:
    attributes = [table.require(column.name) for column in _attributes(table, options)]
    if not attributes:
        raise refusal(table.path, table.header_row, "there is no column of crosses. Add one for each attribute.")
    for column in attributes:
        for code, cell in enumerate(column.values):
            if cell.lower() not in CROSSES | BLANKS:
                message = f"{cell!r} under {column.name!r} is no mark. Write X or nothing, or choose with --columns."
                raise table.error(column.first_row_of(code), message)
    frame = pd.DataFrame(crossed(attributes), columns=[column.name for column in attributes])
    reading = context_reading(table.path, options, frame)
    reading.notices.extend(table.left_out([*attributes, _objects(table, options)]))
    return reading


def _objects(table: Table, options: ReadOptions) -> Column | None:
    if options.id is not None:
        return table.require(options.id)
    return next((each for each in content_columns(table) if not each.name or marks_in([each]) is None), None)


def _attributes(table: Table, options: ReadOptions) -> list[Column]:
    if options.columns:
        return list(dict.fromkeys(map(table.require, options.columns)))
    objects = _objects(table, options)
    others = [column for column in table.columns if column.name and column is not objects]
    attributes = [column for column in others if not _is_remark(column)]
    return attributes if 2 * len(attributes) > len(others) else others


def _is_remark(column: Column) -> bool:
    """Text without a single mark. A column of marks with a slip in it is refused instead."""
    return is_text(column) and (CROSSES | BLANKS).isdisjoint(cell.lower() for cell in sample(column))
