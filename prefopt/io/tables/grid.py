"""The cells of a file, as text, before any of them is taken for a header."""

from dataclasses import dataclass, field

import numpy as np


@dataclass(frozen=True, eq=False)
class Grid:
    """An array of cells for each column, with a row for each row that a spreadsheet would show.

    `separator` is empty unless the file is delimited text. `encoding` is the ending that `decode` gives a summary.
    """

    columns: list[np.ndarray]
    separator: str = ""
    encoding: str = ""
    notices: list[str] = field(default_factory=list)

    @classmethod
    def of_rows(cls, rows: list[list[str]], *, encoding: str = "", notices: list[str] | None = None) -> "Grid":
        """Short rows are filled up with empty cells."""
        cells = np.full((len(rows), max(map(len, rows), default=0)), "", dtype=object)
        for position, row in enumerate(rows):
            cells[position, : len(row)] = row
        return cls(list(cells.T), encoding=encoding, notices=notices or [])
