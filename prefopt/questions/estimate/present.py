"""Bradley-Terry estimates in words."""

from collections.abc import Iterator

from prefopt.display import SHOWN_ROWS, Block, headline, line, table
from prefopt.records import Record


def present(record: Record, most: int = SHOWN_ROWS) -> Iterator[Block]:
    if record["version"] > 1:
        yield from _weights(record, most)
        return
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


def _weights(record: Record, most: int) -> Iterator[Block]:
    prior, weights = record["prior"], record["weights"]
    basis = "by maximum likelihood" if prior is None else f"under a Gaussian prior of standard deviation {prior:.3g}"
    yield headline(f"The likeliest {record['form']}, {basis}.")
    if (accuracy := record["held_out_accuracy"]) is not None:
        yield line(f"  In cross-validation it predicts {accuracy:.1%} of the answers that it did not see.")
    labels = [key for key in ("feature", "stage", "state", "action", "next_state") if key in weights[0]]
    # A table that is cut short should show the weights that the answers speak to most.
    listed = sorted(weights, key=lambda row: -abs(row["weight"])) if len(weights) > most else weights
    rows = [
        [
            *(row[key] for key in labels),
            *(f"{row[key]:z.3g}" for key in ("weight", "from", "to")),
            "" if row["determined"] else "*",
        ]
        for row in listed[:most]
    ]
    yield table([*(label.replace("_", " ") for label in labels), "estimate", "from", "to", ""], rows, left=len(labels))
    if len(weights) > most:
        yield line(f"  and {len(weights) - most:,} smaller ones; --json lists them all.")
    if left_open := sum(not row["determined"] for row in weights):
        yield line(f"  * The answers do not determine {left_open:,} of the {len(weights):,} weights.")
    yield line(
        f"  Each interval is approximate, at {100 * record['confidence']:g}%, and takes the answers to be independent."
    )
