"""Writing an order as a pairs table."""

import pandas as pd

from prefopt.errors import InputError
from prefopt.files import PathLike, replacing
from prefopt.order.preorder import Preorder, declared_incomparable


def write_order(order: Preorder, path: PathLike) -> None:
    """Save the covers, ties and declared incomparable pairs as CSV, so that `read_order` gives the order back.

    Labels become text, exactly as they are. Unordered pairs of a score table come back as never asked.
    """
    labels = [str(item) for item in order.items]
    if len(set(labels)) < len(labels) or any(not label or label != label.strip() for label in labels):
        raise InputError("As text, some labels are equal, empty or padded with spaces. Rename them first.")
    rows = [(label, "", "") for label in labels]
    rows += [(str(better), str(worse), ">") for better, worse in order.covers]
    rows += [(str(first), str(other), "~") for first, *others in order.classes for other in others]
    rows += [(str(one), str(other), "?") for one, other in declared_incomparable(order)]
    with replacing(path) as draft:
        pd.DataFrame(rows, columns=["better", "worse", "relation"]).to_csv(draft, index=False, lineterminator="\n")
