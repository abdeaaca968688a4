"""Votes tables: two items and a winner in each row, counted by pair."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from prefopt.errors import InputError, counted
from prefopt.io.orders.pairs import numbered_labels
from prefopt.io.tables.table import Column, Table, folded
from prefopt.io.text import refusal
from prefopt.order.poset import Ints

LAYOUTS = (("left", "right", "winner"), ("model_a", "model_b", "winner"), ("a", "b", "winner"))

_SKIP = 2
_SIGNS = {"left": 1, "right": -1, "tie": 0, "skip": _SKIP}
_USUAL = {
    **dict.fromkeys(["left", "a", "modela", "first"], "left"),
    **dict.fromkeys(["right", "b", "modelb", "second"], "right"),
    **dict.fromkeys(["draw", "equal", "both", "bothbad", "bothgood", "botharebad", "neither"], "tie"),
    **dict.fromkeys(["skip", "skipped", "abstain"], "skip"),
}


@dataclass(frozen=True, eq=False)
class Votes:
    """Each pair that met, as positions in `items` with the lower first, and the first's wins, losses and ties.

    Vote v stands in row `rows[v]` of the file and belongs to pair `pair_of[v]`.
    """

    items: list[str]
    pairs: Ints
    counts: Ints
    rows: Ints
    pair_of: Ints
    notices: list[str]

    @property
    def summary(self) -> str:
        ties = counted(int(self.counts[:, 2].sum()), "tie")
        return f"a votes table with {counted(len(self.rows), 'vote')} ({ties}) on {counted(len(self.items), 'item')}"

    def rows_of(self, pair: int) -> Ints:
        return self.rows[self.pair_of == pair]


def read_votes(table: Table, columns: Sequence[str] = (), labels: Mapping[str, str] | None = None) -> Votes:
    """`columns` names the two sides and the winner, and `labels` says what the winner's own words mean."""
    left, right, winner = vote_columns(table, columns)
    if not winner.filled.all():
        raise table.error(int(winner.filled.argmin()), "the winner is empty. Name one, or write skip.")
    signs = _signs(table, left, right, winner, labels or {})
    items, ends = numbered_labels(left, right)
    notices = list[str]()
    alone, skipped = ends[:, 0] == ends[:, 1], signs == _SKIP
    for left_out, why in ((skipped, "marked as skipped"), (alone & ~skipped, "between an item and itself")):
        if left_out.any():
            notices.append(
                f"Skipped {counted(int(left_out.sum()), 'vote')} {why}, the first in row {table.rows[left_out][0]}."
            )
    kept = ~alone & ~skipped
    if not kept.any():
        raise table.error(
            0, "every vote is skipped or compares an item with itself. Add votes between different items."
        )
    first, second = ends[kept].T
    signs = np.where(first < second, signs[kept], -signs[kept])
    pair_of, keys = pd.factorize(np.minimum(first, second) * len(items) + np.maximum(first, second))
    counts = np.column_stack([np.bincount(pair_of[signs == sign], minlength=len(keys)) for sign in (1, -1, 0)])
    return Votes(items, np.column_stack(np.divmod(keys, len(items))), counts, table.rows[kept], pair_of, notices)


def vote_columns(table: Table, names: Sequence[str] = ()) -> list[Column]:
    """The two sides, which have no empty cell, and the winner."""
    if len(names) not in (0, 3):
        raise InputError(f"{table.path}: for votes, --columns takes three names: LEFT,RIGHT,WINNER.")
    columns = [table.require(name) for name in names] or table.find_all(LAYOUTS)
    if columns is None:
        problem = "this is not a votes table. Name its columns left, right and winner, or model_a, model_b and winner."
        raise refusal(table.path, table.header_row, problem)
    for side in columns[:2]:
        if not side.filled.all():
            raise table.error(int(side.filled.argmin()), f"the cell under {side.name!r} is empty. Name an item.")
    return columns


def vote_signs(table: Table) -> Ints:
    """For each row, 1 if the first side won, −1 if the second did, and 0 for a tie or an empty cell."""
    left, right, winner = vote_columns(table)
    signs = _signs(table, left, right, winner, {})
    if (signs == _SKIP).any():
        raise table.error(int(np.argmax(signs == _SKIP)), "to skip a comparison here, leave its winner empty.")
    return signs


def _signs(table: Table, left: Column, right: Column, winner: Column, labels: Mapping[str, str]) -> Ints:
    items = {*left.values, *right.values}
    given = {folded(word): meaning for word, meaning in labels.items()}
    own = {folded(left.name): "left", folded(right.name): "right", "tie": "tie"}
    folded_items = set(map(folded, items))

    def meaning(cell: str) -> str | None:
        # An item such as "Tiefling" or "a" is no verdict, unless the table's own header makes it one.
        tied = folded(cell).startswith("tie") and folded(cell) not in folded_items
        usual = None if cell in items else "tie" if tied else _USUAL.get(folded(cell))
        return given.get(folded(cell)) or own.get(folded(cell)) or usual

    meanings = [meaning(cell) for cell in winner.values]
    is_word = np.array([each is not None for each in meanings])[winner.codes]
    by_word = np.array([_SIGNS.get(each or "tie") for each in meanings])[winner.codes]
    may_name = np.array([cell in items and folded(cell) not in given for cell in winner.values])[winner.codes]
    first, second = (
        may_name & (pd.Index(side.values).get_indexer(winner.values)[winner.codes] == side.codes)
        for side in (left, right)
    )
    by_name = first.astype(np.int64) - second
    unknown, torn = winner.filled & ~(is_word | first | second), is_word & (first != second) & (by_word != by_name)
    if (unknown | torn).any():
        row = int((unknown | torn).argmax())
        problem = "could mean an item or an outcome. Rename the item, or settle it with --labels"
        if unknown[row]:
            problem = (
                f"is neither {left.cells[row]!r} nor {right.cells[row]!r}. Write {left.name}, {right.name}, tie "
                "or skip, or say what it means with --labels"
            )
        raise table.error(row, f"the winner {winner.cells[row]!r} {problem}.")
    return np.where(is_word, by_word, by_name)
