"""One self-contained HTML page for a solved job: the terminal's words, with pictures and the evidence in full."""

import base64
import io
import itertools
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from matplotlib.figure import Figure

from prefopt.dimension.result import DimensionResult
from prefopt.dimension.solve import order_dimension
from prefopt.display import Block, escaped, html_table
from prefopt.errors import LimitError, listing
from prefopt.files import replacing
from prefopt.frontier.pareto import pareto_frontier
from prefopt.pipeline.job import Job, Record
from prefopt.report import plots
from prefopt.report.canvas import save
from prefopt.report.hasse import hasse_diagram

_MOST_ROWS = 2000
_SIDE_SECONDS = 3.0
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
figure { margin: 1.2rem 0; } img { max-width: 100%; } figcaption, .note { color: #52606d; font-size: .88rem; }
summary { cursor: pointer; color: #2563a8; margin-top: .6rem; }
"""


def write_report(job: Job, record: Record, sections: Mapping[str, Sequence[Block]], path: Path) -> None:
    """`sections` has each answer in words, with its headline first."""
    source = record["input"]
    parts = [f"<h1>{escaped(source['file'])}</h1>", f"<p>Read as {escaped(source['summary'])}.</p>"]
    parts += [f'<p class="note">{escaped(line)}</p>' for notice in source["notices"] for line in notice.split("\n")]
    links = (
        f'<li><a href="#{name}">{escaped(blocks[0].text)}</a></li>'
        for name, blocks in sections.items()
        if name in record and name != "skipped"
    )
    parts.append(f"<nav><ul>{''.join(links)}</ul></nav>")
    for name, blocks in sections.items():
        parts += [f'<section id="{name}">', *map(_html, blocks)]
        try:
            parts += _EXTRAS[name](job, record[name]) if name in _EXTRAS else ()
        except LimitError as error:
            parts.append(f'<p class="note">There is no picture. {escaped(error)}</p>')
        parts.append("</section>")
    parts.append(f'<p class="note">Made by prefopt. The input has the SHA-256 hash {source["sha256"]}.</p>')
    head = (
        '<meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">'
        f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">'
        f"<title>{escaped(source['file'])} · prefopt</title><style>{_STYLE}</style>"
    )
    body = "\n".join(parts)
    with replacing(path) as draft:
        draft.write_text(
            f'<!doctype html>\n<html lang="en"><head>{head}</head><body>\n{body}\n</body></html>\n', "utf-8"
        )


def _html(block: Block) -> str:
    if block.rows:
        return f'<div class="scroll">{html_table(block.rows[0], block.rows[1:], block.left)}</div>'
    if block.style == "bold":
        return f"<h2>{escaped(block.text)}</h2>"
    kind = ' class="listed"' if block.text.startswith("    ") else ""
    return f"<p{kind}>{escaped(block.text.strip())}</p>" if block.text else ""


def _picture(figure: Figure, caption: str) -> str:
    save(figure, data := io.BytesIO(), "svg")
    address = "data:image/svg+xml;base64," + base64.b64encode(data.getvalue()).decode()
    return f'<figure><img alt="{escaped(caption)}" src="{address}"><figcaption>{escaped(caption)}</figcaption></figure>'


def _details(title: str, header: list[str], rows: list[list[object]], left: int) -> str:
    title += f" (the first {_MOST_ROWS:,} of {len(rows):,} rows)" * (len(rows) > _MOST_ROWS)
    table = _html(Block(rows=[header, *rows[:_MOST_ROWS]], left=left))
    return f"<details><summary>{title}</summary>{table}</details>"


def _order(job: Job, record: Record) -> Iterator[str]:
    yield _picture(
        hasse_diagram(job.reading.order), "The Hasse diagram. A line joins each class to those just below it."
    )


def _dimension(job: Job, record: Record) -> Iterator[str]:
    result = job.dimension
    if result.upper == 1:
        return
    yield _picture(
        plots.utility_plot(result.utility), "The utility. Two items are ordered exactly when their lines never cross."
    )
    compared: dict[str, DimensionResult | int] = {"the paper's chain cover": record["width"]}
    if record["stopped"] != "interrupted":
        seconds = min(_SIDE_SECONDS, _SIDE_SECONDS if job.time_limit is None else job.time_limit)
        compared["greedy"] = order_dimension(result.order, method="greedy", time_limit=seconds, seed=job.seed)
    compared["exact search"] = result
    yield _picture(plots.bounds_plot(compared), "Heuristics against the optimum.")


def _dominance(job: Job, record: Record) -> Iterator[str]:
    yield _picture(plots.dominance_plot(job.dominance), "How far each row is from dominating each column.")
    rows: list[list[object]] = []
    for (one, other), result in itertools.islice(job.dominance.pairs.items(), _MOST_ROWS):
        if result.transport is None:
            rows.append(
                [one, other, "no", f"{other} is ahead by {float(result.deficit):.3g} on {listing(result.upset)}"]
            )
        else:
            moves = [
                f"{float(mass):.3g} from {low} to {high}"
                for (low, high), mass in result.transport.items()
                if low != high
            ]
            more = f", and {len(moves) - 8:,} more" * (len(moves) > 8)
            rows.append(
                [
                    one,
                    other,
                    "strictly" if result.strict else "weakly",
                    f"move {', '.join(moves[:8]) or 'nothing'}{more}",
                ]
            )
    yield _details("The witness for each pair", ["first", "second", "dominates", "witness"], rows, 4)


def _optimality(job: Job, record: Record) -> Iterator[str]:
    for name, verdict in record["policies"].items():
        titles = {
            "distribution": "probability",
            "utility": "the utility that it maximises",
            "better_distribution": "under the better policy",
        }
        tables = {title: verdict[key] for key, title in titles.items() if verdict[key]}
        items = [item for item in verdict["distribution"] if any(table.get(item) for table in tables.values())]
        rows = [[item, *(f"{table.get(item, 0):.4g}" for table in tables.values())] for item in items]
        yield _details(f"The evidence for {escaped(name)}", ["", *tables], rows, 1)


def _reward(job: Job, record: Record) -> Iterator[str]:
    fit, instance = job.reward, job.instance
    yield _picture(plots.reward_plot(fit, instance.mdp), "The reward. Grey entries are visited by no named trajectory.")
    if fit.objectives == 2 and not instance.unnamed:
        tables = {"the utility": fit.utility, "the reward's returns": fit.returns}
        frontiers = {name: pareto_frontier(instance, table, time_limit=_SIDE_SECONDS) for name, table in tables.items()}
        points = {name: list(map(float, instance.expected_utility(name, fit.utility))) for name in instance.policies}
        caption = "The Pareto frontiers over all policies. Crosses mark the named policies, under the utility."
        yield _picture(plots.frontier_plot(frontiers, points), caption)


_EXTRAS = {
    "order": _order,
    "dimension": _dimension,
    "dominance": _dominance,
    "optimality": _optimality,
    "reward": _reward,
}
