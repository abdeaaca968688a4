"""One self-contained HTML page: answers in words, with their pictures and their evidence in full."""

import io
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from matplotlib.figure import Figure

from prefopt.display import Block, escaped, html_blocks
from prefopt.files import replacing
from prefopt.records import Record
from prefopt.report.canvas import save

MOST_ROWS = 2000
_POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"
_STYLE = """
body { font: 16px/1.5 system-ui, sans-serif; color: #1f2933; background: #fff; max-width: 62rem; margin: 2rem auto;
       padding: 0 1rem; overflow-wrap: anywhere; }
h1 { font-size: 1.6rem; margin-bottom: .3rem; }
h2 { font-size: 1.2rem; margin-top: 2.2rem; padding-top: 1rem; border-top: 1px solid #d9dee3; }
p { margin: .3rem 0; } p.listed { margin-left: 1.5rem; } a { color: #2563a8; }
nav { background: #eef4fb; padding: .4rem 1rem; margin-top: 1rem; border-radius: 6px; }
.scroll { overflow: auto; max-height: 28rem; margin: .8rem 0; }
table { border-collapse: collapse; font-size: .88rem; font-variant-numeric: tabular-nums; overflow-wrap: normal; }
th, td { padding: .15rem .7rem; border-bottom: 1px solid #e4e7eb; vertical-align: top; }
th { position: sticky; top: 0; background: #fff; }
figure { margin: 1.2rem 0; } svg { max-width: 100%; height: auto; }
figcaption, .note { color: #52606d; font-size: .88rem; }
summary { cursor: pointer; color: #2563a8; margin-top: .6rem; }
"""


@dataclass(frozen=True)
class Picture:
    figure: Figure
    caption: str


@dataclass(frozen=True)
class Details:
    """A table that stays folded until its title is clicked."""

    title: str
    table: Block


Part = Block | Picture | Details


def write_page(source: Record, sections: Mapping[str, Sequence[Part]], path: Path) -> None:
    """`source` is a result's `input`. Each section starts with its headline."""
    title = escaped(source["file"] or "Preferences")
    parts = [f"<h1>{title}</h1>", f"<p>Read as {escaped(source['summary'])}.</p>"]
    parts += [f'<p class="note">{escaped(line)}</p>' for notice in source["notices"] for line in notice.split("\n")]
    headlines = {name: section[0].text for name, section in sections.items() if isinstance(section[0], Block)}
    links = (f'<li><a href="#{name}">{escaped(text)}</a></li>' for name, text in headlines.items() if name != "skipped")
    parts.append(f"<nav><ul>{''.join(links)}</ul></nav>")
    for name, section in sections.items():
        parts += [f'<section id="{name}">', *map(_html, section), "</section>"]
    digest = f" The input has the SHA-256 hash {source['sha256']}." if source["sha256"] else ""
    parts.append(f'<p class="note">Made by prefopt.{digest}</p>')
    head = (
        '<meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">'
        f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">'
        f"<title>{title} · prefopt</title><style>{_STYLE}</style>"
    )
    body = "\n".join(parts)
    with replacing(path) as draft:
        draft.write_text(
            f'<!doctype html>\n<html lang="en"><head>{head}</head><body>\n{body}\n</body></html>\n', "utf-8"
        )


def _html(part: Part) -> str:
    if isinstance(part, Picture):
        return f"<figure>{_inline_svg(part)}<figcaption>{escaped(part.caption)}</figcaption></figure>"
    if isinstance(part, Block):
        return html_blocks([part])
    title, rows = escaped(part.title), len(part.table.rows) - 1
    if rows > MOST_ROWS:
        title += f" (the first {MOST_ROWS:,} of {rows:,} rows)"
    shown = replace(part.table, rows=part.table.rows[: MOST_ROWS + 1])
    return f"<details><summary>{title}</summary>{html_blocks([shown])}</details>"


def _inline_svg(picture: Picture) -> str:
    """Its text can then be searched and copied. What only a file of its own needs is left out."""
    save(picture.figure, data := io.BytesIO(), "svg")
    svg = data.getvalue().decode()
    svg = re.sub(r'<metadata>.*?</metadata>| xmlns(:xlink)?="[^"]*"|(?<=<g) id="[^"]*"', "", svg, flags=re.DOTALL)
    return f'<svg role="img" aria-label="{escaped(picture.caption)}"' + svg.partition("<svg")[2]
