"""The cells of a delimited text file or a workbook, as text, before any of them is taken for a header."""

import collections
import csv
import io
import itertools
import re
import warnings
import zipfile
from pathlib import Path
from typing import Any

import pandas as pd

from prefopt import limits
from prefopt.errors import InputError, PrefoptError, listing
from prefopt.io.text import read_bytes, read_text, refusal

# On a draw the earlier one wins, since commas also occur inside numbers and labels.
_SEPARATORS = "\t;|,"
_SAMPLE_ROWS = 200


def read_grid(path: Path, sheet: str | None, notices: list[str]) -> tuple[pd.DataFrame, str]:
    """The cells, a row for each row that a spreadsheet would show, and the separator (empty for a workbook)."""
    if path.suffix.lower() in (".xlsx", ".xlsm"):
        grid, separator = _workbook(path, sheet, notices), ""
    elif sheet is not None:
        raise InputError(f"{path}: only a workbook has sheets. Leave out --sheet.")
    else:
        grid, separator = _delimited(path)
    return grid, separator


def _delimited(path: Path) -> tuple[pd.DataFrame, str]:
    text = read_text(path)
    # A table copied out of a chat or a README may still be in its code fence.
    if fenced := re.fullmatch(r"(?s)```\w*(\n.*\n)```\s*", text) if text.startswith("```") else None:
        text = fenced[1]
    if stated := re.match(r'"?sep=([\t;|,])"?[\t;|,]*\n', text):
        text = text[stated.end() - 1 :]
    sample = text[: 1 << 20]
    widths = {separator: _widths(sample, separator) for separator in (stated[1] if stated else _SEPARATORS)}
    separator = max(widths, key=lambda separator: _agreement(widths[separator]))
    if not _agreement(widths[separator]) and path.suffix.lower() == ".txt":
        separator = " "
        widths[separator] = _widths(sample, separator)
    width = max(widths[separator], default=1) or 1
    limits.TABLE_CELLS.require(width * (text.count("\n") + 1), f"{path} has")
    try:
        # The added first line fixes the width, so that pandas neither drops extra cells nor makes an index of them.
        grid = pd.read_csv(
            io.BytesIO((separator.join(['""'] * width) + "\n" + text).encode()),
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
    return grid.iloc[1:], separator


def _widths(sample: str, separator: str) -> list[int]:
    rows = csv.reader(io.StringIO(sample), delimiter=separator, skipinitialspace=True)
    try:
        return [len(row) for row in itertools.islice(rows, _SAMPLE_ROWS)]
    except csv.Error:
        return []


def _agreement(widths: list[int]) -> int:
    """How many rows share the commonest width of two cells or more."""
    return max(collections.Counter(width for width in widths if width > 1).values(), default=0)


def _workbook(path: Path, sheet: str | None, notices: list[str]) -> pd.DataFrame:
    import openpyxl

    data = io.BytesIO(read_bytes(path))
    try:
        unpacked = sum(member.file_size for member in zipfile.ZipFile(data).infolist())
        limits.FILE_BYTES.require(unpacked, f"{path} unpacks to")
        with warnings.catch_warnings(action="ignore"):
            book = openpyxl.load_workbook(data, read_only=True, data_only=True)
            pages = {page.title: page for page in book.worksheets}
            for page in pages.values():
                # Some programs store a wrong extent, which would cut rows off.
                page.reset_dimensions()
            filled = [name for name, page in pages.items() if any(any(row) for row in page.values)]
            if sheet is None and len(filled) > 1:
                raise InputError(f"{path}: the sheets {listing(filled)} all hold data. Choose one with --sheet.")
            if sheet is not None and sheet not in pages:
                raise InputError(f"{path}: there is no sheet {sheet!r}. The sheets are {listing(pages)}.")
            name = sheet or (filled or list(pages))[0]
            rows, width = list[list[str]](), 1
            for row in pages[name].values:
                rows.append(["" if value is None else str(value) for value in row])
                limits.TABLE_CELLS.require((width := max(width, len(row))) * len(rows), f"{path} has at least")
            _require_computed(path, data, pages[name])
    except PrefoptError:
        raise
    # A damaged workbook surfaces as whatever its zip, XML or style parser happens to raise.
    except Exception as error:
        raise InputError(f"{path}: this is not a readable workbook ({error}). Save it again as .xlsx.") from error
    if len(pages) > 1:
        notices.append(f"Read the sheet {name!r}.")
    return pd.DataFrame([row + [""] * (width - len(row)) for row in rows], dtype=object)


def _require_computed(path: Path, data: io.BytesIO, page: Any) -> None:
    """A formula that a script wrote has no value until a spreadsheet saves it, and would pass for an empty cell."""
    import openpyxl

    archive = zipfile.ZipFile(data)
    if not any(b"f>" in archive.read(member) for member in archive.namelist() if "worksheets/" in member):
        return
    formulas = openpyxl.load_workbook(data, read_only=True)[page.title]
    formulas.reset_dimensions()
    for stored, written in zip(page.rows, formulas.rows, strict=True):
        for value, cell in zip(stored, written, strict=True):
            # A formula whose value is empty text has the type "str".
            if cell.data_type == "f" and value.value is None and value.data_type != "str":
                message = f"the formula in {cell.coordinate} has no value yet. Save the file from a spreadsheet."
                raise refusal(path, cell.row, message)
