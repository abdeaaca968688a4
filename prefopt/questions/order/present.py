"""An order in words."""

from collections.abc import Iterator

from prefopt.display import SHOWN_ROWS, Block, headline, line, names
from prefopt.errors import counted
from prefopt.records import Record


def present(record: Record, most: int = SHOWN_ROWS) -> Iterator[Block]:
    shape = "A total order" if record["width"] == 1 else "A partial order"
    yield headline(
        f"{shape} of {counted(record['items'], 'item')} in {counted(record['classes'], 'class', 'classes')}."
    )
    yield line(f"  {counted(record['covers'], 'cover')}, width {record['width']:,}, height {record['height']:,}.")
    yield line(f"  Nothing is better than: {names(record['maximal'])}.")
    if record["ties"]:
        ties = [" = ".join(map(str, tied[:4])) + " = ..." * (len(tied) > 4) for tied in record["ties"]]
        yield line(f"  Tied: {names(ties, 3)}.")
    if record["undecided"]:
        yield line(f"  Voted on, with too little evidence: {counted(record['undecided'], 'pair')}.")
    if record["unasked"]:
        yield line(f"  Never asked, and not implied: {counted(record['unasked'], 'pair')}.")
