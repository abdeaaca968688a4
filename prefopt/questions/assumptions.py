"""How an answer read the open pairs, in words."""

from prefopt.errors import counted
from prefopt.records import Record


def open_count(record: Record) -> int:
    return record.get("unasked", 0) + record.get("undecided", 0)


def assumed(record: Record, sentence: str) -> str:
    """The sentence, led by its assumption if some pairs are open.

    >>> assumed({"unasked": 3, "undecided": 0, "unknown": "free"}, "A reward fits.")
    'With the 3 open pairs left free, a reward fits.'
    """
    if not (count := open_count(record)):
        return sentence
    pairs = counted(count, "open pair")
    lead = f"With the {pairs} left free" if record.get("unknown") == "free" else f"Taking the {pairs} as incomparable"
    return f"{lead}, {sentence[0].lower()}{sentence[1:]}"
