"""The Markov dimension in words."""

from collections.abc import Iterator

from prefopt.display import SHOWN_ROWS, Block, headline, line
from prefopt.errors import counted
from prefopt.records import Record


def present(record: Record, most: int = SHOWN_ROWS) -> Iterator[Block]:
    kind = "stationary Markov reward" if record["stationary"] else "Markov reward"
    lower, upper = record["lower"], record["upper"]
    if record["representable"]:
        size = (
            f"{counted(upper, 'component')} (the fewest, proved)"
            if lower == upper
            else f"{lower} to {upper} components"
        )
        yield headline(f"A {kind} expresses these preferences exactly, with {size}.")
    elif record["consistent"] is False:
        yield headline(f"No {kind} can respect these preferences.")
    elif record["representable"] is False:
        yield headline(f"A {kind} can respect these preferences, but not without adding some of its own.")
    else:
        yield headline(f"It is undecided whether a {kind} expresses these preferences.")
        yield line(
            "  The margins are too fine for floating point."
            if record["stopped"] == "finished"
            else "  The run stopped first."
        )
    if record["consistent"]:
        yield line(f"  One component can keep every preference by a margin of {record['margin']:.3g} of its range.")
    for sentence in (record["explanation"] or "").splitlines():
        yield line("  " + sentence)
