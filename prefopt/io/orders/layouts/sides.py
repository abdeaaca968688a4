"""The two columns that hold the items of a comparison."""

import itertools
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from prefopt.io.tables.roles import content_columns, is_text, sample
from prefopt.io.tables.table import Column, Table, words_in
from prefopt.order.poset import Ints

_SIDE_WORDS = (
    ("left", "right"), ("a", "b"), ("1", "2"), ("0", "1"), ("first", "second"), ("one", "two"), ("x", "y"), ("i", "j"),
    ("home", "away"), ("home", "visitor"), ("white", "black"), ("team", "opponent"), ("player", "opponent"),
)  # fmt: skip
# Under these names, even numbers may be items.
_NUMBERED_SIDES = (("left", "right"), ("i", "j"), ("home", "away"), ("white", "black"), ("first", "second"))
_ITEM_WORDS = frozenset([
    "name", "model", "item", "player", "team", "option", "alternative", "candidate", "system", "method", "agent",
    "policy", "object", "stimulus", "condition", "generator", "id",
])  # fmt: skip
_MOST_COMPARED = 30
_ROWS = 2000


@dataclass(frozen=True)
class Sides:
    """`sure` is false if only their cells suggest it, in a table that has other names for its rows."""

    first: Column
    second: Column
    sure: bool = True

    @property
    def words(self) -> tuple[set[str], set[str]]:
        """The words that each name has and the other lacks."""
        first, second = set(words_in(self.first.name)), set(words_in(self.second.name))
        return first - second, second - first


def paired_columns(table: Table, word_pairs: Iterable[tuple[str, str]]) -> list[Sides]:
    """The columns of items whose names differ by one of these pairs of words, the likeliest first."""
    by_words = {tuple(words_in(column.name)): column for column in reversed(table.columns)}
    found = []
    for (one, other), (words, first) in itertools.product(word_pairs, reversed(by_words.items())):
        second = by_words.get(tuple(other if word == one else word for word in words)) if one in words else None
        if second is not None:
            rest = set(words) - {one}
            of_items, text = bool(rest) and rest <= _ITEM_WORDS, is_text(first) and is_text(second)
            if of_items or (text and (not rest or _share_items(first, second))):
                found.append(((bool(rest) and not of_items, not text), Sides(first, second)))
    return [sides for _, sides in sorted(found, key=lambda entry: entry[0])]


def find_sides(table: Table) -> Sides | None:
    """By their names, as `player1` and `player2`, or else as two columns of text that share their values."""
    named = paired_columns(table, _SIDE_WORDS)
    if named and is_text(named[0].first):
        return named[0]
    if not named and (numbered := table.find_all(_NUMBERED_SIDES)):
        named = [Sides(numbered[0], numbered[1], sure=False)]
    return next(_sharing(table), named[0] if named else None)


def _sharing(table: Table) -> Iterator[Sides]:
    columns = content_columns(table)
    texts = list(itertools.islice(filter(is_text, columns), _MOST_COMPARED))
    for first, second in itertools.combinations(texts, 2):
        if _share_items(first, second):
            lead = columns[0]
            rows_named = lead is texts[0] and lead is not first and len(set(lead.raw[:_ROWS])) == len(lead.raw[:_ROWS])
            yield Sides(first, second, sure=not rows_named or "date" in words_in(lead.name))


def _share_items(first: Column, second: Column) -> bool:
    ones, others = set(sample(first)), set(sample(second))
    # A table of every combination, as R's `table` gives, has each item against itself too.
    if ones == others and 1 < len(ones) ** 2 == len(first.raw) == len(set(zip(first.raw, second.raw, strict=True))):
        return True
    return (
        2 * len(ones & others) >= min(len(ones), len(others)) and np.mean(first.raw[:_ROWS] == second.raw[:_ROWS]) < 0.2
    )


def numbered_labels(first: Column, second: Column) -> tuple[list[str], Ints]:
    """The labels of two columns in reading order, and each row's two positions among them. An empty cell is -1."""
    shared, labels = pd.factorize(np.concatenate([first.values, second.values]))
    cells = np.column_stack([shared[first.codes], shared[len(first.values) + second.codes]])
    filled = (labels != "")[cells]
    ends = np.full(cells.shape, -1)
    ends[filled], seen = pd.factorize(cells[filled])
    return labels[seen].tolist(), ends
