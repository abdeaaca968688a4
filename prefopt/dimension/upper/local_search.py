"""Local search for a realizer with one extension fewer.

Each step picks a pair that no colour serves and makes the cheapest move that serves it. Pairs that stay unserved gain
weight, which drives the search out of local optima. `pair_table.py` explains the terms.
"""

import numpy as np

from prefopt.backends.compiled import compiled
from prefopt.backends.run import Run
from prefopt.dimension.pair_table import Table
from prefopt.dimension.upper import local_search_loop
from prefopt.order.critical_pairs import CriticalPairs
from prefopt.order.poset import Bools, Ints

_MOST_WEIGHT = 20_000


class Landscape:
    """What all walks on one order share."""

    def __init__(self, pairs: CriticalPairs, run: Run) -> None:
        self.loop = compiled(local_search_loop.walk, local_search_loop.SIGNATURE, run.check)
        table = Table.of(pairs)
        self.rows, columns = table.blocks.shape
        self.elements = pairs.elements[np.concatenate([np.unique(pairs.lowered), np.unique(pairs.raised)])]
        self.linked = np.zeros((len(self.elements),) * 2, dtype=bool)
        self.linked[: self.rows, self.rows :], self.linked[self.rows :, : self.rows] = table.blocks, table.blocks.T
        self.raised, self.lowered = (table.column + self.rows).astype(np.uint32), table.row.astype(np.uint32)
        self.step_seconds = 1e-6 + 5e-9 * len(pairs) + 4e-10 * self.rows * columns


class Walk:
    """Starts from a realizer without the extension that the fewest pairs rely on."""

    def __init__(self, landscape: Landscape, realizer: Ints, rng: np.random.Generator) -> None:
        self._landscape, self._rng = landscape, rng
        self.colours = len(realizer) - 1
        # The sort is stable, so an element's row comes before its own column.
        sorting = np.argsort(np.argsort(realizer, axis=1)[:, landscape.elements], axis=1, kind="stable")
        self._place = np.argsort(sorting, axis=1).astype(np.int32, order="C")
        served = self._served()
        spare = (served & (served.sum(axis=0) == 1)).sum(axis=1).argmin()
        self._place = np.delete(self._place, spare, axis=0)
        self._weight = np.ones(len(landscape.raised), dtype=np.int32)
        self.seconds = 0.0

    def advance(self, seconds: float, stop: Bools) -> Ints | None:
        """Each pair's colour, if about so much work finds one. Setting `stop[0]` ends the work early."""
        land = self._landscape
        chance = self._rng.random(10 + int(seconds / land.step_seconds))
        taken = land.loop(land.linked, land.rows, land.raised, land.lowered, self._place, self._weight, chance, stop)
        self.seconds += land.step_seconds * (len(chance) if taken < 0 else taken)
        if self._weight.max() > _MOST_WEIGHT:
            self._weight = self._weight // 2 + 1
        return None if taken < 0 else self._served().argmax(axis=0)

    def _served(self) -> Bools:
        return np.array([row[self._landscape.raised] < row[self._landscape.lowered] for row in self._place])
