"""Showing labels and results safely: in a terminal, a picture or a notebook."""

import dataclasses
import html
import re
from collections.abc import Iterable, Sequence

_CONTROL = re.compile("[\x00-\x09\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")


@dataclasses.dataclass(frozen=True)
class Block:
    """A line of an answer, or a table with its header first, that can go to a terminal or a page."""

    text: str = ""
    style: str = ""
    rows: Sequence[Sequence[object]] = ()
    left: int = 1


def visible(text: object) -> str:
    """With control characters spelled out, so that a label cannot move the cursor or turn the text around."""
    return _CONTROL.sub(lambda found: found[0].encode("unicode_escape").decode(), str(text))


def escaped(text: object) -> str:
    return html.escape(visible(text))


def html_table(header: Sequence[object], rows: Iterable[Sequence[object]], left: int = 1) -> str:
    """The first `left` columns are text, and the others are set to the right."""

    def line(cells: Sequence[object], tag: str) -> str:
        sides = ("left" if position < left else "right" for position in range(len(cells)))
        parts = (
            f'<{tag} style="text-align:{side}">{escaped(cell)}</{tag}>' for side, cell in zip(sides, cells, strict=True)
        )
        return f"<tr>{''.join(parts)}</tr>"

    return (
        f"<table><thead>{line(header, 'th')}</thead><tbody>{''.join(line(row, 'td') for row in rows)}</tbody></table>"
    )
