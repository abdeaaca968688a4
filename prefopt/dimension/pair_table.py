"""The colouring problem as a table, in which a colour is just an ordering of the rows.

Rows are the lowered elements and columns the raised ones. A row *blocks* the columns that it is at or above. An
ordering of the rows *serves* a pair if the pair's row comes after every row that blocks the pair's column. Pairs hold
no alternating cycle exactly when one ordering serves them all. The same is true with rows and columns exchanged.
"""

from dataclasses import dataclass

import numpy as np

from prefopt.order.critical_pairs import CriticalPairs
from prefopt.order.poset import Bools, Ints, submatrix


@dataclass(frozen=True, eq=False)
class Table:
    """Pair p is the cell (`row[p]`, `column[p]`)."""

    blocks: Bools
    row: Ints
    column: Ints

    @classmethod
    def of(cls, pairs: CriticalPairs) -> "Table":
        lowered, row = np.unique(pairs.lowered, return_inverse=True)
        raised, column = np.unique(pairs.raised, return_inverse=True)
        return cls(submatrix(pairs.at_least, lowered, raised), row, column)

    def exchanged(self) -> "Table":
        return Table(self.blocks.T, self.column, self.row)

    def wanted(self) -> Bools:
        """Which cells are pairs."""
        cells = np.zeros(self.blocks.shape, dtype=bool)
        cells[self.row, self.column] = True
        return cells

    def restricted(self, rows: Ints, columns: Ints) -> tuple["Table", Ints]:
        """The table on increasing arrays of rows and columns, and the pairs that it keeps."""
        kept = np.flatnonzero(np.isin(self.row, rows) & np.isin(self.column, columns))
        row, column = np.searchsorted(rows, self.row[kept]), np.searchsorted(columns, self.column[kept])
        return Table(submatrix(self.blocks, rows, columns), row, column), kept
