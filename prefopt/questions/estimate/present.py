"""Bradley-Terry estimates in words."""

from collections.abc import Iterator

from prefopt.display import SHOWN_ROWS, Block, headline, line, table
from prefopt.records import Record


def present(record: Record, most: int = SHOWN_ROWS) -> Iterator[Block]:
    if not record["identified"]:
        yield headline("There is no maximum-likelihood estimate.")
        yield line(f"  {record['reason']}")
        return
    if "strengths" in record:
        yield headline("Bradley-Terry log-strengths, with mean 0. A tie counts as half a win each.")
        label, ranked = "item", sorted(record["strengths"].items(), key=lambda row: -row[1])
        rows = [(item, value, *record["intervals"][item]) for item, value in ranked]
    else:
        yield headline("The maximum-likelihood reward, with mean 0 in each stage.")
        label = "stage: state/action"
        rows = [
            (f"{h + 1}: {state}/{action}", record["reward"][h][s][a], *record["intervals"][h][s][a])
            for h in range(record["horizon"])
            for s, state in enumerate(record["states"])
            for a, action in enumerate(record["actions"])
        ]
    shown = [(name, *(f"{number:z.3f}" for number in numbers)) for name, *numbers in rows[:most]]
    yield table([label, "estimate", "from", "to"], shown)
    if len(rows) > most:
        yield line(f"  and {len(rows) - most:,} more; --json lists them all.")
    yield line(
        f"  Each interval is approximate, at {100 * record['confidence']:g}%, and takes the votes to be independent."
    )
