"""Votes tables: two items and a winner in each row, counted by pair."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from prefopt.errors import counted
from prefopt.io.pairs import numbered_labels
from prefopt.io.table import Column, Table, folded
from prefopt.io.text import refusal
from prefopt.order.poset import Ints

LAYOUTS = (("left", "right", "winner"), ("model_a", "model_b", "winner"))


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


def read_votes(table: Table) -> Votes:
    left, right, winner = vote_columns(table)
    if not winner.filled.all():
        raise table.error(int(winner.filled.argmin()), "the winner is empty. Name one, or remove the row.")
    signs = vote_signs(table)
    labels, ends = numbered_labels(left, right)
    distinct, notices = ends[:, 0] != ends[:, 1], list(table.notices)
    if not distinct.any():
        raise table.error(0, "every vote compares an item with itself. Put different items on the two sides.")
    if not distinct.all():
        skipped = counted(int((~distinct).sum()), "vote")
        notices.append(f"Skipped {skipped} between an item and itself, the first in row {table.rows[~distinct][0]}.")
    ends, signs = ends[distinct], signs[distinct]
    signs = np.where(ends[:, 0] < ends[:, 1], signs, -signs)
    pair_of, keys = pd.factorize(ends.min(axis=1) * len(labels) + ends.max(axis=1))
    counts = np.column_stack([np.bincount(pair_of[signs == sign], minlength=len(keys)) for sign in (1, -1, 0)])
    return Votes(labels, np.column_stack(np.divmod(keys, len(labels))), counts, table.rows[distinct], pair_of, notices)


def vote_columns(table: Table) -> list[Column]:
    """The two sides, which have no empty cell, and the winner."""
    columns = table.find_all(LAYOUTS)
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
    words = np.array([folded(value) for value in winner.values], dtype=object)
    items = {*left.values, *right.values}
    # An item such as "Tiefling" is no tie, whichever row names it.
    tie = np.array(
        [
            word == "tie" or (word.startswith("tie") and value not in items)
            for word, value in zip(words, winner.values, strict=True)
        ]
    )[winner.codes]
    first, second = (
        (words == folded(side.name))[winner.codes] | (winner.cells == side.cells) for side in (left, right)
    )
    readings = first.astype(int) + second + tie
    if (unclear := (readings != 1) & winner.filled & ((readings == 0) | (left.cells != right.cells))).any():
        row = int(unclear.argmax())
        problem = "could mean an item or an outcome. Rename the item"
        if not readings[row]:
            problem = f"is neither {left.cells[row]!r} nor {right.cells[row]!r}. Write {left.name}, {right.name} or tie"
        raise table.error(row, f"the winner {winner.cells[row]!r} {problem}.")
    return first.astype(np.int64) - second
