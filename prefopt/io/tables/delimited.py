"""The cells of a delimited text file."""

import csv
import io
import itertools
import re
from pathlib import Path

import pandas as pd

from prefopt import limits
from prefopt.errors import InputError
from prefopt.io.tables.grid import Grid
from prefopt.io.text import decode, refusal

# How far each separator is trusted: labels often hold spaces, and seldom tabs. On a draw the earlier one wins.
_SEPARATORS = {"\t": 2.0, ";": 1.0, "|": 1.0, ",": 1.0, " ": 0.6}
_SAMPLE_CHARACTERS = 32_000
_SAMPLE_ROWS = 200


def read_delimited(path: Path) -> Grid:
    text, encoding = decode(path)
    separator = _separator(text[:_SAMPLE_CHARACTERS], spaces=path.suffix.lower() not in (".csv", ".tsv"))
    data = text.encode()
    width = _width(data, separator)
    limits.TABLE_CELLS.require(width * (text.count("\n") + 1), f"{path} has")
    try:
        # The added first line fixes the width, so that pandas neither drops extra cells nor makes an index of them.
        cells = pd.read_csv(
            io.BytesIO((separator.join(['""'] * width) + "\n").encode() + data),
            sep=separator,
            header=None,
            dtype=object,
            na_filter=False,
            skip_blank_lines=False,
            skipinitialspace=True,
        )
    except pd.errors.ParserError as error:
        if long_row := re.search(r"line (\d+), saw (\d+)", str(error)):
            message = f"it has {long_row[2]} cells, more than the rows above. Quote any cell that holds {separator!r}."
            raise refusal(path, int(long_row[1]) - 1, message) from error
        if open_quote := re.search(r"starting at row (\d+)", str(error)):
            raise refusal(path, int(open_quote[1]), "a quotation mark is never closed. Close or remove it.") from error
        raise InputError(f"{path}: this is not a readable table ({error}). Save it again as CSV.") from error
    return Grid([cells[name].to_numpy(dtype=object)[1:] for name in cells], separator, encoding)


def _separator(sample: str, *, spaces: bool) -> str:
    """The one that gives the most even rows. CleverCSV's full detector would split labels such as "Doe, J"."""
    from clevercsv.detect_pattern import pattern_score
    from clevercsv.dialect import SimpleDialect

    allowed = (each for each in _SEPARATORS if spaces or each != " ")
    return max(allowed, key=lambda each: _SEPARATORS[each] * pattern_score(sample, SimpleDialect(each, '"', "")))


def _width(data: bytes, separator: str) -> int:
    """The most cells in one of the first rows. A title above the header may have fewer."""
    lines = io.TextIOWrapper(io.BytesIO(data), encoding="utf-8")
    usual_limit = csv.field_size_limit(len(data))
    try:
        rows = csv.reader(lines, delimiter=separator, skipinitialspace=True)
        return max([1, *map(len, itertools.islice(rows, _SAMPLE_ROWS))])
    finally:
        csv.field_size_limit(usual_limit)
