"""A DataFrame as a table, so that it is read as the same data in a file would be."""

from pathlib import Path

import numpy as np
import pandas as pd

from prefopt.errors import InputError
from prefopt.io.tables.table import Column, Table

# What messages call a table that has no file.
FRAME_NAME = Path("DataFrame")


def frame_table(frame: pd.DataFrame) -> Table:
    """The index is the first column. Rows are numbered by position, from 0 as in `iloc`."""
    if frame.empty:
        raise InputError("the table is empty. Give at least one row and one column.")
    named = [(frame.index.name or "", frame.index.to_flat_index().to_series()), *frame.items()]
    columns = [Column(str(name).strip(), _cells(values)) for name, values in named]
    return Table(FRAME_NAME, columns, np.arange(len(frame)), header_row=0, separator="")


def _cells(values: pd.Series) -> np.ndarray:
    cells = np.array(list(map(str, values.tolist())), dtype=object)
    cells[values.isna().to_numpy()] = ""
    return cells
