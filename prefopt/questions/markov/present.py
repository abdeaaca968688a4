"""The Markov dimension in words."""

from collections.abc import Iterator

from prefopt.display import SHOWN_ROWS, Block, headline, line
from prefopt.errors import counted
from prefopt.questions.assumptions import assumed
from prefopt.questions.reward_words import kind_of
from prefopt.records import Record


def present(record: Record, most: int = SHOWN_ROWS) -> Iterator[Block]:
    yield headline(assumed(record, _verdict(record)))
    if record["representable"] is None:
        fine = record["stopped"] == "finished"
        yield line("  The margins are too fine for floating point." if fine else "  The run stopped first.")
    if not record.get("exact", True):
        yield line("  This was checked in floating point, to 1e-9 of the features' range, and not exactly.")
    if record["consistent"]:
        yield line(f"  One component can keep every preference by a margin of {record['margin']:.3g} of its range.")
    for sentence in (record["explanation"] or "").splitlines():
        yield line("  " + sentence)


def _verdict(record: Record) -> str:
    kind, lower, upper = kind_of(record), record["lower"], record["upper"]
    if record["representable"]:
        fewest = "the fewest, proved" if record.get("exact", True) else "the fewest, in floating point"
        size = f"{counted(upper, 'component')} ({fewest})" if lower == upper else f"{lower} to {upper} components"
        return f"A {kind} expresses these preferences exactly, with {size}."
    if record["consistent"] is False:
        return f"No {kind} can respect these preferences."
    if record["representable"] is False:
        return f"A {kind} can respect these preferences, but not without adding some of its own."
    return f"It is undecided whether a {kind} expresses these preferences."
