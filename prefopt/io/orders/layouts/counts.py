"""Two items and two numbers in each row: how often each won, or their scores in one match."""

import numpy as np

from prefopt.errors import InputError
from prefopt.io.options import ReadOptions
from prefopt.io.orders.layouts import weights as weighting
from prefopt.io.orders.layouts.fit import Fit, Grade, typed
from prefopt.io.orders.layouts.sides import Sides, find_sides, numbered_labels
from prefopt.io.orders.tally import Votes, outcomes, skipped, tally
from prefopt.io.tables.numbers import parse_floats
from prefopt.io.tables.roles import as_digits, content_columns, has_numbers, is_counter, is_text
from prefopt.io.tables.table import Column, Table, folded, words_in
from prefopt.io.text import refusal
from prefopt.order.poset import Bools, Floats, Ints

_LOSSES = frozenset(["loss", "losses", "lost"])
_OF_SECOND = frozenset(["against", "conceded", "allowed", "opp", "ag", "ftag", *_LOSSES])
_TIES = frozenset(["tie", "ties", "tied", "draw", "draws", "drawn"])
# The words that mark a column as holding each layout's numbers.
_WORDS = {
    "counts": frozenset(["win", "wins", "won", "winner", "votes", "count", *_LOSSES]),
    "matches": frozenset(["score", "goal", "goals", "points", "pts", "runs", "hg", "ag", "fthg", "ftag"]),
}
_MEANINGS = {"counts": "say how often each of two items won", "matches": "are two items' scores in one match"}


def fit(kind: str, table: Table, options: ReadOptions) -> Fit | None:
    if options.columns:
        columns = [table.require(name) for name in options.columns]
        if len(columns) not in (4, 5) or not is_text(columns[0]):
            return None
        sides, numbers = Sides(columns[0], columns[1]), columns[2:4]
    elif found := find_sides(table):
        sides, numbers = found, _number_columns(kind, table, found)
    else:
        return None
    if len(numbers) < 2:
        return None
    if len(numbers) > 2:
        meaning, names = f"two columns {_MEANINGS[kind]}", typed([sides.first, sides.second, "X", "Y"])
    else:
        meaning = f"{numbers[0].name!r} and {numbers[1].name!r} {_MEANINGS[kind]}"
        names = typed([sides.first, sides.second, *numbers])
    if len(numbers) == 2 and sides.sure and all(_has(column, _WORDS[kind]) for column in numbers):
        grade = Grade.CLEAR
    else:
        grade = Grade.LIKELY if sides.sure and is_text(sides.first) else Grade.POSSIBLE
    if len(numbers) == 2 and numbers[0].name == numbers[1].name:
        return Fit(grade, meaning, f"--as {kind}")
    return Fit(grade, meaning, f"--as {kind} --columns {names}")


def read_counts(table: Table, options: ReadOptions) -> Votes:
    """Columns of 0 and 1 that mark the winner of one vote are counts too."""
    first, second, *numbers = used = _columns("counts", table, options)
    values, absent = _numbers(table, numbers, options)
    weighting.require_counts(table, numbers, values, "If these are scores in a match, give --as matches.")
    weights = weighting.read_weights(table, options, used)
    counts = [*(values.T * weights.values), np.zeros(len(table))][:3]
    items, ends = numbered_labels(first, second)
    notices = skipped(table.rows, absent, "row", "with an empty count")
    notices += skipped(table.rows, ~absent & ~values.any(axis=1), "row", "in which neither item won")
    notices += _mirrored(ends, values) + weighting.left_out(table, used, weights)
    if not options.kind:
        notices.insert(0, f"Took {numbers[0].name!r} and {numbers[1].name!r} for win counts, as --as counts does.")
    ties = f", with ties under {numbers[2].name}" if numbers[2:] else ""
    layout = f"win counts ({_described(used)}{ties}){weights.summary},"
    return tally(table, items, ends, counts, table.rows, layout, notices)


def read_matches(table: Table, options: ReadOptions) -> Votes:
    first, second, *numbers = used = _columns("matches", table, options)
    values, absent = _numbers(table, numbers, options)
    minimized = {table.require(name) for name in options.minimize}
    if minimized and minimized != set(numbers):
        raise InputError(f"{table.path}: if the lower score wins a match, give --minimize {typed(numbers)}.")
    signs = (values[:, 0] > values[:, 1]).astype(np.int64) - (values[:, 0] < values[:, 1])
    weights = weighting.read_weights(table, options, used)
    counts = outcomes(-signs if minimized else signs, weights.values * ~absent)
    items, ends = numbered_labels(first, second)
    notices = skipped(table.rows, absent, "row", "with an empty score") + _mirrored(ends, values)
    notices += weighting.left_out(table, used, weights)
    layout = f"matches ({_described(used)}), each a vote for the {'lower' if minimized else 'higher'} score"
    return tally(table, items, ends, counts, table.rows, f"{layout}{weights.summary},", notices)


def _described(columns: list[Column]) -> str:
    return "{0} has {2}, and {1} has {3}".format(*(column.name for column in columns))


def _has(column: Column, words: frozenset[str]) -> bool:
    return not words.isdisjoint(words_in(column.name))


def _measures(table: Table, sides: Sides) -> list[Column]:
    others = (column for column in table.columns if column not in (sides.first, sides.second))
    return [column for column in others if not is_counter(column) and has_numbers(as_digits(column))]


def _number_columns(kind: str, table: Table, sides: Sides) -> list[Column]:
    """The first item's number and the second's, or all the candidates if there are not just two."""
    numbers = [
        column
        for column in _measures(table, sides)
        if not _has(column, _TIES) and folded(column.name) not in weighting.NAMES
    ]
    for words in (_WORDS[kind], *_WORDS.values()):
        if len(named := [column for column in numbers if _has(column, words)]) == 2:
            numbers = named
            break
    # Where the names do not tell, the numbers stand in the same sequence as their items.
    repeated = len(numbers) == 2 and numbers[1].name == f"{numbers[0].name}.1"
    if table.columns.index(sides.first) > table.columns.index(sides.second):
        numbers.reverse()
    if repeated:
        # pandas added the 1 to a repeated name, so it does not point to `team1`.
        return numbers
    of_first, of_second = map(frozenset, sides.words)
    of_second |= _OF_SECOND
    # Each item's number is found by its name where possible, since the columns may be in any sequence.
    return sorted(numbers, key=lambda column: _has(column, of_second) - _has(column, of_first))


def _columns(kind: str, table: Table, options: ReadOptions) -> list[Column]:
    columns = [table.require(name) for name in options.columns]
    if not columns:
        content = content_columns(table)
        sides = find_sides(table)
        if sides is None and len(content) >= 4:
            texts = list(filter(is_text, content))
            if len(texts) == 2:
                sides = Sides(texts[0], texts[1])
            elif len(content) == 4:
                sides = Sides(content[0], content[1])
        if sides is not None and len(numbers := _number_columns(kind, table, sides)) == 2:
            columns = [sides.first, sides.second, *numbers]
            if kind == "counts":
                columns += [column for column in _measures(table, sides) if _has(column, _TIES)][:1]
    if len(columns) not in ((4, 5) if kind == "counts" else (4,)):
        ties = " A fifth name is that of the ties." if kind == "counts" else ""
        message = f"name the two items' columns and then their numbers, with --columns A,B,X,Y.{ties}"
        raise refusal(table.path, table.header_row, message)
    for side in columns[:2]:
        side.require_filled(table, "Name an item.")
    return columns


def _numbers(table: Table, columns: list[Column], options: ReadOptions) -> tuple[Floats, Bools]:
    """The numbers, and the rows that lack one. Those rows hold zeros."""
    values = parse_floats(table, list(map(as_digits, columns)), options.decimal)
    gaps = np.isnan(values)
    if gaps.any() and options.missing != "drop":
        row, position = np.argwhere(gaps)[0]
        remedy = "Fill it in, or give --missing drop to skip such rows."
        raise table.error(row, f"there is no number under {columns[position].name!r}. {remedy}")
    absent = np.asarray(gaps.any(axis=1))
    values[absent] = 0
    return values, absent


def _mirrored(ends: Ints, values: Floats) -> list[str]:
    """A notice if every result stands twice, once from each side."""
    if values[:, 0].sum() != values[:, 1].sum():
        return []
    forward, backward = np.hstack([ends, values[:, :2]]), np.hstack([ends[:, ::-1], values[:, 1::-1]])
    if not np.array_equal(forward[np.lexsort(forward.T)], backward[np.lexsort(backward.T)]):
        return []
    return ["Every row has a mirror image. If each result is listed from both sides, it counts twice: keep one."]
