"""Showing labels and results safely: in a terminal, a picture or a notebook."""

import dataclasses
import html
import re
from collections.abc import Iterable, Sequence
from typing import Any, ClassVar

_CONTROL = re.compile("[\x00-\x09\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")
_NOTEBOOK_ROWS = 30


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


class Displayed:
    """For a dataclass: in a notebook, its short fields as a table, and then the attributes named in `_also_shown`."""

    _also_shown: ClassVar[tuple[str, ...]] = ()

    def _repr_html_(self) -> str:
        fields = dataclasses.fields(self)  # type: ignore[arg-type]
        facts = [(field.name, _short(getattr(self, field.name))) for field in fields if field.repr]
        parts = []
        for name in self._also_shown:
            value = getattr(self, name)
            value = value() if callable(value) else value
            if hasattr(value, "to_html"):
                parts.append(value.to_html(max_rows=_NOTEBOOK_ROWS, max_cols=_NOTEBOOK_ROWS))
            elif isinstance(value, dict):
                rows = [(key, _short(entry)) for key, entry in value.items() if entry][:_NOTEBOOK_ROWS]
                parts.append(html_table([name, ""], rows))
            elif isinstance(value, str):
                parts.append(f"<pre>{escaped(value)}</pre>")
            elif value is not None:
                facts.append((name, _short(value)))
        return html_table([type(self).__name__, ""], facts, left=2) + "".join(parts)


def _short(value: Any) -> str:
    text = f"{value:.6g}" if isinstance(value, float) else str(value)
    return text if len(text) <= 200 else text[:197] + "..."
