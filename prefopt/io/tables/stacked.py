"""Headers of several rows, as survey tools, pandas and merged cells make them."""

import numpy as np

from prefopt.errors import listing
from prefopt.io.tables.numbers import is_missing, is_number
from prefopt.io.tables.table import column_name
from prefopt.order.poset import Bools

_SAMPLE_ROWS = 20
_IMPORT_ID = '{"ImportId":'


def column_names(raw: list[np.ndarray], top: int, kept: Bools, notices: list[str]) -> list[str]:
    """The names in row `top`, and in the rows that continue it. Those rows are taken out of `kept`."""
    names = [column_name(cells[top]) for cells in raw]
    below = np.flatnonzero(kept)[:_SAMPLE_ROWS].tolist()
    rows = [[cells[row].strip() for cells in raw] for row in below]
    # Qualtrics writes the questions' codes, then their wording, then a row for its own use.
    for count, row in enumerate(rows[:-1][:2], 1):
        if all(cell.startswith(_IMPORT_ID) for cell in row if cell):
            kept[below[:count]] = False
            notice = f"Skipped the rest of Qualtrics' header, in row {listing([each + 1 for each in below[:count]])}."
            if count == 2:
                notice += f" To name the columns by their wording, give --header-row {below[0] + 1}."
            notices.append(notice)
            return names
    if len(rows) < 2 or (joined := _joined(names, rows[0], rows[1:])) is None:
        return names
    count, unnamed = 1, joined.count("")
    # pandas gives the names of the index a row of their own.
    if len(rows) > 2 and all(not (name and cell) for name, cell in zip(joined, rows[1], strict=True)) and unnamed:
        count, joined = 2, [name or cell for name, cell in zip(joined, rows[1], strict=True)]
    kept[below[:count]] = False
    notices.append(f"Read rows {top + 1} to {below[count - 1] + 1} as one header.")
    return joined


def _joined(upper: list[str], lower: list[str], data: list[list[str]]) -> list[str] | None:
    """The names from two rows, if the upper one spans columns of numbers that only the lower one tells apart."""
    spanned = [k for k in range(1, len(upper)) if lower[k] and any(upper[:k]) and upper[k] in ("", upper[k - 1])]
    if not spanned or lower[0] not in ("", upper[0]) or any(map(is_number, lower)):
        return None
    if not any(not is_missing(lower[k]) and any(is_number(row[k]) for row in data) for k in spanned):
        return None
    short = [below or above for above, below in zip(upper, lower, strict=True)]
    # A question that stands once above its choices is no part of their names.
    if not any(upper[k] for k in spanned) and _are_distinct(short):
        return short
    names, heading = [], ""
    for above, below in zip(upper, lower, strict=True):
        heading = above or heading
        names.append(f"{heading} {below}".strip() if below and below != above else above)
    return names


def _are_distinct(names: list[str]) -> bool:
    given = [name for name in names if name]
    return len(set(given)) == len(given)
