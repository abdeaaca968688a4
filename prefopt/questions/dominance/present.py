"""Dominance in words."""

from collections.abc import Iterator

from prefopt.display import SHOWN_ROWS, Block, headline, line, names, table
from prefopt.errors import counted
from prefopt.records import Record

_SHOWN_COLUMNS = 12
_SHOWN_REASONS = 3


def present(record: Record, most: int = SHOWN_ROWS) -> Iterator[Block]:
    everyone, pairs = record["names"], {(pair["first"], pair["second"]): pair for pair in record["pairs"]}
    if record["undominated"] is None:
        yield headline(f"Only {counted(len(pairs), 'pair')} were compared before the run stopped.")
    else:
        yield headline(f"Not dominated by the others: {names(record['undominated'], 12)}.")
    for one in everyone[:SHOWN_ROWS]:
        if beaten := [other for other in everyone if pairs.get((one, other), {}).get("strict")]:
            yield line(f"  {one} beats {names(beaten)} under every utility that fits the preferences.")

    yield line()
    rows, columns = everyone[:SHOWN_ROWS], everyone[:_SHOWN_COLUMNS]
    cells = ([one, *("" if one == other else _cell(pairs.get((one, other))) for other in columns)] for one in rows)
    yield table(["", *columns], cells)
    if len(columns) < len(everyone):
        yield line(f"  These are {len(columns)} of {len(everyone)} columns; --json has them all.")
    yield line("  A number is the deficit: the probability by which the row falls short of dominating the column.")
    open_pairs = [pair for key, pair in pairs.items() if not pair["weak"] and not pairs.get(key[::-1], {}).get("weak")]
    for pair in sorted(open_pairs, key=lambda pair: pair["deficit"])[:_SHOWN_REASONS]:
        yield line(
            f"  {pair['first']} does not beat {pair['second']}, which is likelier to give: {names(pair['upset'], 4)}."
        )
    if unnamed := [f"{name} {mass:.3g}" for name, mass in record["unnamed_mass"].items() if mass]:
        yield line(f"  Probability on what the preferences do not mention: {names(unnamed)}.")


def _cell(pair: Record | None) -> str:
    if pair is None:
        return "?"
    return "beats" if pair["strict"] else "equals" if pair["weak"] else f"{pair['deficit']:.3g}"
