"""The revised simplex method in rational arithmetic, for programs whose columns are found as they are needed."""

from typing import Any, NamedTuple

import numpy as np
from flint import fmpq

from prefopt.checkpoints import paced

_CELLS_AT_ONCE = 20_000


class Column(NamedTuple):
    """Its entries in some rows, and its gain in the objective. `source` is the caller's note of what it stands for."""

    rows: list[int]
    entries: np.ndarray
    gain: Any = 0
    source: Any = None


class Simplex:
    """Maximises the gain of x ≥ 0, where the last row must be at most 1 and every other at most 0.

    `_table` holds the basic solution and then the inverse of the basis. Its last row holds the objective and the duals.
    """

    def __init__(self, rows: int) -> None:
        self._table = np.full((rows + 1, rows + 1), fmpq(0))
        self._table[np.arange(rows), np.arange(rows) + 1] = self._table[rows - 1, 0] = fmpq(1)
        self._basis: dict[int, Column] = {}

    @property
    def objective(self) -> Any:
        return self._table[-1, 0]

    @property
    def duals(self) -> np.ndarray:
        return self._table[-1, 1:]

    def solution(self) -> list[tuple[Any, Any]]:
        """The source and the value of each column that has a source and is above 0."""
        values = ((column.source, self._table[row, 0]) for row, column in self._basis.items())
        return [(source, value) for source, value in values if source is not None and value]

    def entering_slack(self) -> Column | None:
        """The slack of a row, if one would raise the objective."""
        row = int(self.duals.argmin())
        return Column([row], np.array([1], dtype=object)) if self.duals[row] < 0 else None

    def pivot(self, column: Column) -> int:
        """Bring a column into the basis, and return about how many operations that took."""
        table = self._table
        places = np.add(column.rows, 1)
        direction = np.array([row[places] @ column.entries for row in paced(table, 100)], dtype=object)
        direction[-1] -= column.gain
        work = len(table) * len(places)
        # Nearly every step is degenerate. The lexicographic ratio test keeps them from cycling.
        candidates = np.flatnonzero(direction[:-1] > 0)
        for position in paced(range(table.shape[1]), 100):
            if len(candidates) == 1:
                break
            ratios = table[candidates, position] / direction[candidates]
            work += len(candidates)
            candidates = candidates[ratios == ratios.min()]
        leaving = int(candidates[0])
        rows, places = np.flatnonzero(direction), np.flatnonzero(table[leaving])
        scaled = table[leaving, places] / direction[leaving]
        for part in paced(np.array_split(rows, 1 + len(rows) * len(places) // _CELLS_AT_ONCE), 1):
            table[np.ix_(part, places)] -= np.outer(direction[part], scaled)
        table[leaving, places] = scaled
        self._basis[leaving] = column
        return work + len(rows) * len(places)
