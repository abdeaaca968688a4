"""Writing an order as a pairs table."""

import pandas as pd

from prefopt.errors import InputError
from prefopt.files import PathLike, replacing
from prefopt.io.orders.escapes import VERSION, VERSION_COLUMN, escaped, needs_escape
from prefopt.order.preorder import Preorder, declared_incomparable, require_order


def write_order(order: Preorder, path: PathLike) -> None:
    """Save the covers, ties and declared incomparable pairs as CSV, so that `read_order` gives the order back.

    Labels become text, and come back exactly as they are. One that a spreadsheet would run as a formula is escaped.
    Unordered pairs of a score table come back as never asked.
    """
    require_order(order)
    labels = [str(item) for item in order.items]
    if len(set(labels)) < len(labels) or any(not label or label != label.strip() for label in labels):
        raise InputError("As text, some labels are equal, empty or padded with spaces. Rename them first.")
    if broken := [label for label in labels if label.encode(errors="replace").decode() != label]:
        raise InputError(f"The label {broken[0]!r} is not valid Unicode, and cannot be saved. Rename it first.")
    rows = [(label, "", "") for label in labels]
    rows += [(str(better), str(worse), ">") for better, worse in order.covers]
    rows += [(str(first), str(other), "~") for first, *others in order.classes for other in others]
    rows += [(str(one), str(other), "?") for one, other in declared_incomparable(order)]
    table = pd.DataFrame(rows, columns=["better", "worse", "relation"])
    if any(map(needs_escape, labels)):
        table[["better", "worse"]] = table[["better", "worse"]].map(escaped)
        table[VERSION_COLUMN] = VERSION
    with replacing(path) as draft:
        table.to_csv(draft, index=False, lineterminator="\n")
