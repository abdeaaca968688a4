"""Pairs tables: one comparison in each row."""

import numpy as np
import pandas as pd

from prefopt.errors import InputError, counted
from prefopt.io.options import Reading, ReadOptions
from prefopt.io.table import Column, Table
from prefopt.order.pairs import ContradictionError
from prefopt.order.poset import Ints
from prefopt.order.preorder import Preorder, numbered_order, quotient_of

LAYOUTS = (("better", "worse"), ("winner", "loser"))
_RELATIONS = {"": ">", ">": ">", "=": "=", "~": "=", "?": "?", "<": "<"}
_SHOWN = 12


def read_pairs(table: Table, options: ReadOptions) -> Reading:
    first, second = table.find_all(LAYOUTS) or _leading_columns(table)
    relation = table.find("relation")
    signs = _signs(table, relation)
    if not first.filled.all():
        row = int(first.filled.argmin())
        raise table.error(row, f"the cell under {first.name!r} is empty. To declare an item, put it there alone.")
    compared = second.filled
    if relation is not None and (dangling := ~compared & np.isin(signs, ("=", "?", "<"))).any():
        raise table.error(int(dangling.argmax()), f"the relation has no item under {second.name!r}. Add the item.")

    labels, ends = numbered_labels(first, second)
    ends[signs == "<"] = ends[signs == "<", ::-1]
    signs[signs == "<"] = ">"
    strict, ties, apart = (ends[compared & (signs == sign)] for sign in ">=?")
    try:
        order = numbered_order(labels, strict, ties, apart, merge_cycles=options.cycles == "merge")
    except ContradictionError as error:
        raise _with_rows(error, table, labels, ends, signs) from None

    used = (first, second, relation)
    notices = [f"Ignored the column {column.name!r}." for column in table.columns if column.name and column not in used]
    stated = [counted(len(strict), "preference"), counted(len(ties), "tie"), counted(len(apart), "incomparable pair")]
    summary = f"a pairs table ({first.name} > {second.name}) with {', '.join(stated)}, closed transitively"
    if options.cycles == "merge":
        notices.append(merged_notice(order, strict))
    return Reading(table.path, options, "pairs", summary, order, notices)


def numbered_labels(first: Column, second: Column) -> tuple[list[str], Ints]:
    """The labels of two columns in reading order, and each row's two positions among them. An empty cell is -1."""
    shared, labels = pd.factorize(np.concatenate([first.values, second.values]))
    cells = np.column_stack([shared[first.codes], shared[len(first.values) + second.codes]])
    filled = (labels != "")[cells]
    ends = np.full(cells.shape, -1)
    ends[filled], seen = pd.factorize(cells[filled])
    return labels[seen].tolist(), ends


def merged_notice(order: Preorder, strict: Ints) -> str:
    better, worse = quotient_of(order).class_of[strict].T
    return f"Merging cycles turned {counted(int(np.count_nonzero(better == worse)), 'preference')} into ties."


def _leading_columns(table: Table) -> list[Column]:
    named = [column for column in table.columns if column.name and column is not table.find("relation")]
    if len(named) < 2:
        raise InputError(f"{table.path}: a pairs table needs two columns. Name them 'better' and 'worse'.")
    return named[:2]


def _signs(table: Table, relation: Column | None) -> np.ndarray:
    if relation is None:
        return np.full(len(table), ">")
    for code, value in enumerate(relation.values):
        if value.lstrip("'") not in _RELATIONS:
            raise table.error(
                relation.first_row_of(code),
                f"the relation {value!r} is unknown. Use > for better, = for tied or ? for incomparable.",
            )
    # A spreadsheet user types an apostrophe before = to keep it from starting a formula.
    return np.array([_RELATIONS[value.lstrip("'")] for value in relation.values])[relation.codes]


def _with_rows(error: ContradictionError, table: Table, labels: list[str], ends: Ints, signs: np.ndarray) -> InputError:
    lines = []
    for first, sign, second in error.comparisons[:_SHOWN]:
        pair = [labels.index(str(first)), labels.index(str(second))]
        stated = (ends == pair).all(axis=1) | ((sign != ">") & (ends == pair[::-1]).all(axis=1))
        lines.append(f"  row {table.rows[np.argmax(stated & (signs == sign))]}: {first!r} {sign} {second!r}")
    if len(error.comparisons) > _SHOWN:
        lines.append(f"  and {len(error.comparisons) - _SHOWN:,} more")
    if error.comparisons[0][1] == "?":
        problem = "a pair is declared incomparable, but other rows order or tie it"
        remedy = "Remove or correct one of these rows."
    else:
        problem = "these comparisons form a cycle"
        remedy = "Correct one of these rows, or tie the items of each cycle with --cycles merge."
    return ContradictionError("\n".join([f"{table.path}: {problem}:", *lines, remedy]), error.comparisons)
