"""Votes counted by pair, whatever the layout that they came in."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from prefopt.errors import InputError, counted
from prefopt.io.tables.table import Table
from prefopt.order.poset import Bools, Floats, Ints


@dataclass(frozen=True, eq=False)
class Votes:
    """Each pair that met, as positions in `items` with the lower first, and the first's wins, losses and ties.

    The counts are integers unless some are fractional. Entry v stands in row `rows[v]` of the file and belongs to pair
    `pair_of[v]`. `layout` says in words what the table is.
    """

    items: list[str]
    pairs: Ints
    counts: np.ndarray
    rows: Ints
    pair_of: Ints
    layout: str
    notices: list[str]
    encoding: str = ""

    @property
    def is_whole(self) -> bool:
        return self.counts.dtype.kind == "i"

    @property
    def summary(self) -> str:
        totals = (round(total.item(), 2) for total in (self.counts.sum(), self.counts[:, 2].sum()))
        votes, ties = (int(total) if total == int(total) else total for total in totals)
        amounts = f"{counted(votes, 'vote')} ({counted(ties, 'tie')})"
        return f"{self.layout} with {amounts} on {counted(len(self.items), 'item')}{self.encoding}"

    def as_rows(self) -> list[tuple[Any, ...]]:
        """(first, second, wins, losses, ties) for each pair, as estimation takes them."""
        counts = zip(self.pairs.tolist(), self.counts.tolist(), strict=True)
        return [(self.items[first], self.items[second], *count) for (first, second), count in counts]

    def rows_of(self, pair: int) -> Ints:
        return pd.unique(self.rows[self.pair_of == pair])


def outcomes(signs: Ints, weights: Floats) -> list[Floats]:
    """Wins, losses and ties from signs of 1, −1 and 0. Any other sign counts as none of them."""
    return [weights * (signs == sign) for sign in (1, -1, 0)]


def skipped(rows: Ints, which: Bools, noun: str, why: str) -> list[str]:
    """A notice of these entries, if there are any."""
    if not which.any():
        return []
    return [f"Skipped {counted(int(which.sum()), noun)} {why}, the first in row {rows[which][0]}."]


def tally(
    table: Table, items: list[str], ends: Ints, counts: list[Floats], rows: Ints, layout: str, notices: list[str]
) -> Votes:
    """In entry v, item `ends[v, 0]` has `counts[0][v]` wins, `counts[1][v]` losses and `counts[2][v]` ties."""
    cast = counts[0] + counts[1] + counts[2] > 0
    alone = cast & (ends[:, 0] == ends[:, 1])
    kept = cast & ~alone
    if not kept.any():
        message = "every vote is skipped or compares an item with itself. Add votes between different items."
        raise table.error(0, message)
    notices = notices + skipped(rows, alone, "comparison", "between an item and itself")
    (first, second), (wins, losses, ties) = ends[kept].T, (each[kept] for each in counts)
    wins, losses = np.where(first < second, wins, losses), np.where(first < second, losses, wins)
    pair_of, keys = pd.factorize(np.minimum(first, second) * len(items) + np.maximum(first, second))
    totals = np.column_stack([np.bincount(pair_of, each) for each in (wins, losses, ties)])
    if totals.sum() >= 2**53:
        raise InputError(
            f"{table.path}: the counts add up to more than 2^53, too many to add exactly. Scale them down."
        )
    if (totals == totals.round()).all():
        totals = totals.astype(np.int64)
    return Votes(items, np.column_stack(np.divmod(keys, len(items))), totals, rows[kept], pair_of, layout, notices)
