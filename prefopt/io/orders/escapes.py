"""Version 2 of a saved order, for labels that a spreadsheet would run or that reading would change.

It is marked by a column of its own, since in every other pairs table an apostrophe or a backslash is part of the label.
"""

import re

from prefopt.errors import InputError
from prefopt.io.tables.by_item import is_formula
from prefopt.io.tables.table import Table

VERSION_COLUMN, VERSION = "prefopt_order", 2

# Reading turns a carriage return into a line feed, and drops or refuses the others.
_FRAGILE = re.compile(r"[\r\0\x1a\ufeff]")
# Half of a surrogate pair is no character.
_CODE = re.compile(r"\\u(?!d[89a-f])([0-9a-f]{4})")


def needs_escape(label: str) -> bool:
    return is_formula(label) or bool(_FRAGILE.search(label))


def escaped(label: str) -> str:
    r"""An apostrophe goes before a formula or another apostrophe, and a fragile character is given by its code.

    >>> print(escaped("=1+1"), escaped("'tis"), escaped("two\rlines"))
    '=1+1 ''tis two\u000dlines
    """
    text = _FRAGILE.sub(lambda found: f"\\u{ord(found[0]):04x}", label.replace("\\u", "\\u005cu"))
    return "'" + text if is_formula(text) or text.startswith("'") else text


def restored(table: Table, labels: list[str]) -> list[str]:
    """The labels that these cells of a pairs table stand for."""
    if (column := table.find(VERSION_COLUMN)) is None:
        return labels
    for code, version in enumerate(column.values):
        if version not in ("", str(VERSION)):
            problem = f"this order has version {version}, and this prefopt reads {VERSION}. Upgrade prefopt."
            raise table.error(column.first_row_of(code), problem)
    meant = [_CODE.sub(lambda found: chr(int(found[1], 16)), label.removeprefix("'")) for label in labels]
    first_cell: dict[str, str] = {}
    for cell, label in zip(labels, meant, strict=True):
        if (other := first_cell.setdefault(label, cell)) != cell:
            raise InputError(f"{table.path}: {other!r} and {cell!r} name the same item. Write it one way throughout.")
    return meant
