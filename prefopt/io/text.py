"""A file's bytes and its text."""

import re
from pathlib import Path

from bs4.dammit import UnicodeDammit

from prefopt import limits
from prefopt.errors import InputError

_ENCODINGS = ("utf-", "windows-1252")
# Accented letters and punctuation in UTF-8, which Windows-1252 would show as Ã© or â€™.
_UTF8_SIGNS = re.compile(rb"\xc3[\xa0-\xbf]|\xe2\x80[\x80-\xbf]")


def read_bytes(path: Path) -> bytes:
    try:
        limits.FILE_BYTES.require(path.stat().st_size, f"{path} has")
        if not path.is_file():
            raise InputError(f"{path}: this is a folder, pipe or device. Give the path of a saved file.")
        data = path.read_bytes()
    except OSError as error:
        raise InputError(f"{path}: cannot read this file ({error.strerror}). Check the path.") from error
    if not data.strip():
        raise InputError(f"{path}: the file is empty. Give a file with preferences in it.")
    return data


def read_text(path: Path) -> str:
    """The text, in the encoding of its byte-order mark, or else UTF-8, or else Windows-1252. Lines end in "\\n"."""
    data = read_bytes(path)
    decoded = UnicodeDammit(data, user_encodings=["utf-8", "windows-1252"])
    text, encoding = decoded.unicode_markup, decoded.original_encoding or ""
    if text is None or "\0" in text or decoded.contains_replacement_characters or not encoding.startswith(_ENCODINGS):
        raise InputError(f"{path}: this is not text in UTF-8, UTF-16 or Windows-1252. Save it again as UTF-8.")
    if encoding == "windows-1252" and (sign := _UTF8_SIGNS.search(data)):
        message = "this line is in UTF-8, but other parts of the file are not. Save it all as UTF-8."
        raise refusal(path, len(data[: sign.end()].splitlines()), message, "line")
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    # Files joined end to end keep each one's byte-order mark, and `copy` on Windows ends them with Ctrl-Z.
    if "\ufeff" in text:
        text = re.sub("(?m)^\ufeff+", "", text)
    return text.removesuffix("\x1a")


def refusal(path: Path, row: int, message: str, unit: str = "row") -> InputError:
    return InputError(f"{path}, {unit} {row}: {message}")
