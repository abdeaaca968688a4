"""Formal contexts in Burmeister's format (.cxt, .ctx)."""

import re
from pathlib import Path

import numpy as np
import pandas as pd

from prefopt.errors import InputError, counted, listing
from prefopt.io.options import Reading, ReadOptions
from prefopt.io.text import decode, refusal
from prefopt.order.preorder import Preorder

SUFFIXES = (".cxt", ".ctx")

_SIZE = re.compile("[0-9]{1,9}")


def read_context(path: Path, options: ReadOptions) -> Reading:
    text, encoding = decode(path)
    raw = [line.strip() for line in text.split("\n")]
    lines = [(number, line) for number, line in enumerate(raw, 1) if line and not line.startswith("#")]
    if not lines or lines[0][1].upper() != "B":
        raise refusal(path, lines[0][0] if lines else 1, "a formal context starts with the line 'B'. Add it.", "line")
    # The title is optional, and it and the first names may be numbers, so the length of the file settles the layout.
    layouts = [
        (start, int(lines[start][1]), int(lines[start + 1][1]))
        for start in (1, 2)
        if len(lines) > start + 1 and _SIZE.fullmatch(lines[start][1]) and _SIZE.fullmatch(lines[start + 1][1])
    ]
    if not layouts:
        raise refusal(path, 3, "expected the numbers of objects and of attributes, each on a line. Add them.", "line")
    for start, objects, attributes in layouts:
        body = [(number, line) for number, line in enumerate(raw, 1) if line and number > lines[start + 1][0]]
        if len(body) == 2 * objects + attributes:
            break
    else:
        raise InputError(
            f"{path}: {counted(objects, 'object')} and {counted(attributes, 'attribute')} need "
            f"{2 * objects + attributes:,} lines of names and crosses, but there are {len(body):,}. Correct the counts."
        )

    names = pd.Index([line for _, line in body[objects : objects + attributes]], dtype=object)
    if not names.is_unique:
        raise InputError(f"{path}: the attribute {listing(names[names.duplicated()])} is named twice. Rename one.")
    crosses = []
    for number, line in body[objects + attributes :]:
        if len(line) != attributes or line.strip("Xx."):
            message = f"expected {attributes} marks, each 'X' or '.', but found {line[:60]!r}. Correct the line."
            raise refusal(path, number, message, "line")
        crosses.append([mark != "." for mark in line])
    table = pd.DataFrame(np.array(crosses, dtype=bool).reshape(objects, attributes), columns=names)
    return context_reading(path, options, table, encoding)


def context_reading(path: Path, options: ReadOptions, table: pd.DataFrame, encoding: str = "") -> Reading:
    objects, attributes = table.shape
    summary = (
        f"a formal context of {counted(objects, 'object')} and {counted(attributes, 'attribute')}; "
        f"the items are its concepts, named by their attributes, and the more general is better{encoding}"
    )
    return Reading(path, options, "context", summary, Preorder.from_context(table))
